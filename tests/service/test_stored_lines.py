"""What a job shows and rebuilds depends on no reader or limit of a later day."""

import json

import pytest

from purify.pipelines.formats import fields
from purify.workers.operations.audit import Audit
from purify.workers.settings import ServiceSettings
from tests.release.job_snapshot import PAGE


class Job:
    def __init__(self, bench, name, content, **settings):
        self.bench, self.api = bench, bench.api()
        sent = bench.add(name, content, judge="rules", **settings)
        self.file, self.path = f"/api/files/{sent.file_id}", f"/api/jobs/{sent.job_id}"

    def rows(self, what):
        reply = self.api.get(f"{self.path}/{what}").raise_for_status()
        return list(map(json.loads, reply.content.splitlines()))

    def correct(self, **edit):
        self.api.post(f"{self.path}/corrections", json=edit).raise_for_status()
        self.bench.drain()

    def download(self):
        return self.api.get(self.api.post(f"{self.file}/token").json()["url"]).text


def test_a_lower_limit_takes_no_row_from_a_job_that_is_done(bench, monkeypatch):
    deep = json.loads("[" * 20 + "]" * 20)
    rows = [{"text": f"row {n}\nad\n", "more": deep if n % 2 else 0} for n in range(10)]
    job = Job(bench, "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.setenv("PURIFY_MAX_DEPTH", "10")
    bench.service.settings = ServiceSettings.from_env()
    assert bench.service.settings.limits.depth == 10
    job.correct(row=1, delete=[[2, 2]])
    rows[0]["text"] = "row 0\n"
    assert list(map(json.loads, job.download().splitlines())) == rows
    assert [row["text"] for row in job.rows("results")] == [row["text"] for row in rows]
    assert list(Audit(bench.service).problems()) == []


def test_several_fields_are_stored_and_corrected(bench):
    record = {"ask": "why?\nad", "html": "<p>ad 2</p><p>so</p>", "note": "\nad 3\nend"}
    fields = ["ask", "html", "note"]
    job = Job(bench, "a.jsonl", json.dumps(record) + "\n", text_field=fields, drop="^ad")
    assert json.loads(job.download()) == {"ask": "why?\n", "text": "so\n", "note": "\nend"}
    job.correct(row=1, restore=[[2, 3]], delete=[[7, 7]])
    assert json.loads(job.download()) == {"ask": "why?\nad", "text": "ad 2\nso\n", "note": "\n"}
    assert "ad 3" in job.api.get(f"{job.path}/labels").text


@pytest.mark.parametrize("settings", [{}, {"markdown": True, "metadata": True}])
def test_a_page_keeps_its_lines_when_the_reader_changes(bench, change_reader, settings):
    def seen(job):
        job.correct(restore=[[2, 2]], delete=[[9, 9]])
        return job.rows("results"), job.rows("labels"), job.download()

    early, late = (Job(bench, "a.html", PAGE, drop="^(Home|News)", **settings) for _ in "ab")
    before = seen(early)
    change_reader()
    assert seen(late) == before
    assert "News" in before[2]
    assert "How to book" not in before[2]
    assert seen(Job(bench, "a.html", PAGE, drop="^(Home|News)", **settings)) != before


def test_corrections_follow_their_lines_into_a_run_by_another_reader(bench, change_reader):
    job = Job(bench, "a.html", PAGE, drop="^(Home|News)")
    job.correct(restore=[[2, 2]], delete=[[3, 3]])
    first = job.path
    change_reader()
    job.path = (
        "/api/jobs/" + job.api.post(f"{job.file}/jobs?inherit=true", json={}).json()["job_id"]
    )
    bench.drain()
    assert job.download().startswith("A line that no earlier reader saw\nNews\nThe night ferry\n")

    job.correct(restore=[[2, 2]], reset=[[4, 4]])
    assert job.download().startswith("A line that no earlier reader saw\nHome\nNews\nLog in\n")
    job.path = first
    assert job.rows("results")[0]["text"].startswith("Home\nNews\nLog in\n")


def test_a_text_that_reads_differently_is_refused_by_name(bench, monkeypatch):
    job = Job(bench, "a.jsonl", '{"text": "a\\nb\\n", "content": "c\\nd\\n"}\n')
    job.api.post(f"{job.path}/corrections", json={"row": 1, "delete": [[1, 1]]})
    monkeypatch.setattr(fields, "TEXT_FIELDS", ("content", "text"))
    bench.drain()
    for reply in (
        job.api.post(f"{job.file}/token"),
        job.api.get(f"{job.path}/results"),
        job.api.post(f"{job.path}/corrections", json={"row": 1, "delete": [[2, 2]]}),
    ):
        assert reply.status_code == 409
        assert "a.jsonl, row 1 no longer reads as it did" in reply.text

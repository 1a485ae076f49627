"""The jobs of each release are brought over, whatever the HTML reader has become by then."""

import json
import subprocess
import tarfile
from itertools import product
from pathlib import Path

import pytest

from purify.workers.files.housekeeping import tidy
from purify.workers.operations.audit import Audit
from purify.workers.upgrade.jobs import upgrade_jobs
from tests.support.servers import server_programs


class OldJobs:
    def __init__(self, archive, make_bench, folder, database_url):
        with tarfile.open(archive) as file:
            file.extractall(folder, filter="data")
        restore = [server_programs() / "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", "database.sql"]
        subprocess.run([*restore, database_url], cwd=folder, check=True, capture_output=True)
        self.facts = json.loads((folder / "facts.json").read_text())
        self.bench = make_bench()
        self.bench.key = self.facts["key"]
        self.api = self.bench.api()

    def upgrade(self):
        said = []
        upgrade_jobs(self.bench.service, said.append)
        return said[1:]

    def rows(self, job, what):
        reply = self.api.get(f"/api/jobs/{job['job_id']}/{what}").raise_for_status()
        return list(map(json.loads, reply.content.splitlines()))

    def correct(self, job, edit):
        self.api.post(f"/api/jobs/{job['job_id']}/corrections", json=edit).raise_for_status()

    def download(self, job):
        while True:
            token = self.api.post(f"/api/files/{job['file_id']}/token", json={"wait": False})
            if token.raise_for_status().status_code != 202:
                return self.api.get(token.json()["url"]).content
            self.bench.drain("kind = 'rebuild'")


@pytest.fixture
def open_jobs(make_bench, tmp_path, database_url):
    return lambda release: OldJobs(
        Path(__file__).with_name(f"{release}-jobs.tar.xz"), make_bench, tmp_path, database_url
    )


def content(data):
    from tests.formats.samples import CODECS, members_of, read

    if data.startswith(b"\x1f\x8b"):
        return CODECS[".gz"][1](data)
    if data.startswith(b"PAR1"):
        return read("parquet", data)
    return members_of(data) if data.startswith(b"PK") else data


@pytest.mark.parametrize(
    ("release", "is_changed"), [*product(["0.1.0", "0.2.0"], [False, True]), ("0.3.0", True)]
)
def test_they_show_and_rebuild_what_their_release_did(
    release, is_changed, open_jobs, change_reader
):
    old = open_jobs(release)
    if is_changed:
        change_reader()
    assert old.upgrade() == []
    for name, job in old.facts["done"].items():
        assert old.download(job) == bytes.fromhex(job["output"]), name
        for now, then in zip(old.rows(job, "results"), job["results"], strict=True):
            assert {key: now[key] for key in then} == then, name

        old.correct(job, job["later"])
        # Since 0.1, notes have gained fields, and a page's stated encoding is believed.
        if release != "0.1.0" or name not in ("odd.jsonl", "crawl.warc"):
            assert content(old.download(job)) == content(bytes.fromhex(job["later_output"])), name

        results = [each for each in job["results"] if each["lines_in"]]
        for result in results:
            old.correct(job, {"name": result["name"], "row": result["row"], "delete": [[1, 1]]})
        for label, text, result in zip(old.rows(job, "labels"), job["texts"], results, strict=True):
            # Every line has its number. A deleted one may be spelt as today's reader spells it.
            deleted = {n for a, b, by in result["deleted"] if by != "user" for n in range(a, b + 1)}
            pairs = enumerate(zip(label["text"].split("\n"), text.split("\n"), strict=True), 1)
            assert [(n, now) for n, (now, then) in pairs if now != then and n not in deleted] == []
            assert "Log in" in label["text"] or "Log in" not in text


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_those_that_had_work_left_are_finished(release, open_jobs):
    old = open_jobs(release)
    failed_row = old.facts["done"]["failed-row.jsonl.gz"]
    early = old.api.get(f"/api/jobs/{failed_row['job_id']}/results")
    assert (early.status_code, "purify migrate" in early.text) == (409, True)
    assert old.upgrade() == []
    for job in (failed_row, old.facts["cancelled"]):
        old.api.post(f"/api/jobs/{job['job_id']}/retry").raise_for_status()
    old.bench.drain()
    for job in (failed_row, old.facts["cancelled"], old.facts["unfinished"]):
        assert ["sail six days" in row["text"] for row in old.rows(job, "results")] == [True] * 2
    assert [row["record"] for row in old.rows(failed_row, "failures")] == ["{broken"]
    tidy(old.bench.service)
    assert list(Audit(old.bench.service).problems()) == []
    assert not list(old.bench.folder.glob("storage/jobs/*/parts"))


def test_a_field_that_0_1_passed_over_is_still_copied(open_jobs):
    old = open_jobs("0.1.0")
    old.upgrade()
    job = old.facts["done"]["odd.jsonl"]
    old.correct(job, job["later"])
    now, then = old.download(job), bytes.fromhex(job["later_output"])
    for new, was in zip(*(map(json.loads, each.splitlines()) for each in (now, then)), strict=True):
        assert new | {"purify": {"deleted": new["purify"]["deleted"]}} == was


def test_a_job_whose_files_are_away_waits_for_the_next_time(open_jobs):
    old = open_jobs("0.2.0")
    job = old.facts["done"]["markdown.jsonl"]
    folder = old.bench.folder / "storage" / "jobs" / job["job_id"]
    folder.rename(away := folder.with_name("away"))
    (said,) = old.upgrade()
    assert job["job_id"] in said
    away.rename(folder)
    assert [problem.kind for problem in Audit(old.bench.service).problems()] == ["stuck"]
    assert old.upgrade() == []
    assert [row["text"] for row in old.rows(job, "results")] == [r["text"] for r in job["results"]]

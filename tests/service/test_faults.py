"""Anything may be killed at any time."""

import asyncio
import json

import pytest

from purify.pipelines.judges.llm.judge import LlmJudge
from tests.support.corpora import jsonl, page, without_junk
from tests.support.faults import WEIGHTS, run_under_faults
from tests.support.model_server import junk_lines
from tests.support.service import until


def texts(content):
    return [json.loads(row)["text"] for row in content.splitlines()]


@pytest.mark.slow
def test_a_short_run_under_every_kind_of_fault(tmp_path):
    found = run_under_faults(tmp_path, jobs=20, faults=12, seed=1, lease_seconds=3, pause=0.3)
    assert set(found.faults) == set(WEIGHTS)
    assert (found.lost, found.stuck, found.different, found.audit) == ([], [], [], "")
    assert found.accepted == 20
    assert found.doubled > 0


def test_a_worker_killed_in_mid_job_loses_nothing_and_a_stopped_one_drains(
    own_cluster, model_server, tmp_path
):
    answering = False

    async def held(request):
        while not answering:
            await asyncio.sleep(0.02)
        return junk_lines(request)

    model_server.rule = held
    cluster = own_cluster(model_server.env | {"PURIFY_LEASE_SECONDS": "3"})
    client, (worker,) = cluster.client(), cluster.workers
    text = "".join(page(n) for n in range(200))
    (tmp_path / "a.txt").write_text(text)
    upload = client.upload_file(tmp_path / "a.txt", "No ads.", index=False)  # Read unabridged.
    until(lambda: model_server.in_flight)
    worker.start()
    until(lambda: cluster.sql("SELECT 1 FROM steps WHERE crashes = 1 AND lease IS NOT NULL"))

    worker.ask_to_stop()
    answering = True
    until(lambda: not worker.running)
    assert worker.ending == "exited with status 0"
    assert cluster.sql("SELECT 1 FROM parts")
    assert not cluster.sql("SELECT 1 FROM steps WHERE crashes = 1 AND lease IS NOT NULL")

    worker.start()
    assert client.wait(upload.job_id).status == "done"
    assert client.download(upload.file_id, tmp_path / "out").read_text() == without_junk(text)


class Killed(BaseException):
    """Ends a step as a kill does: nothing is recorded."""


def drain_through_kills(bench):
    kills = 0
    while True:
        try:
            bench.drain()
        except Killed:
            kills += 1
            bench.sql("UPDATE steps SET lease = NULL, crashes = crashes + 1 WHERE lease NOTNULL")
        else:
            return kills


def kill_in(monkeypatch, method, is_deadly):
    usual = getattr(LlmJudge, method)

    def deadly(judge, documents):
        if any(is_deadly(document.text) for document in documents):
            raise Killed
        return usual(judge, documents)

    monkeypatch.setattr(LlmJudge, method, deadly)


def test_a_document_that_kills_its_worker_is_set_aside(make_bench, model_server, monkeypatch):
    bench = make_bench(model_server.env)
    for method in ("estimate", "judge"):
        kill_in(monkeypatch, method, lambda text: "POISON" in text)
    poison = b'{"id": "bad", "text": "POISON\\n"}\n'
    sent = bench.upload("c.jsonl", jsonl(3) + poison + jsonl(2, seed=1), index=False)
    assert drain_through_kills(bench) <= 6

    api = bench.api()
    failure = api.get(f"/api/jobs/{sent.job_id}/failures").json()
    assert (failure["row"], failure["record"].strip()) == (4, poison.decode().strip())
    assert "set aside" in failure["reason"]
    output = api.get(api.post(f"/api/files/{sent.file_id}/token").json()["url"]).content
    assert texts(output) == list(map(without_junk, texts(jsonl(3) + jsonl(2, seed=1))))


@pytest.mark.parametrize(("deaths", "status"), [(12, "done"), (99, "failed")])
def test_no_document_is_blamed_for_deaths_at_the_model(
    make_bench, model_server, monkeypatch, deaths, status
):
    bench, left = make_bench(model_server.env), iter(range(deaths, 0, -1))
    kill_in(monkeypatch, "judge", lambda _text: next(left, 0))
    sent = bench.upload("c.jsonl", jsonl(1), index=False)
    drain_through_kills(bench)
    job = bench.api().get(f"/api/jobs/{sent.job_id}").json()
    assert (job["status"], job["failures"]) == (status, [])
    assert status == "done" or "while it waited on the model" in job["error"]

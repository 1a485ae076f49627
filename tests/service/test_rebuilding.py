"""A worker applies corrections to the outputs, and a download waits for it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from purify.workers.files.housekeeping import tidy
from purify.workers.operations.audit import Audit
from purify.workers.results import outputs
from purify.workers.scheduler.attempts import attempt
from purify.workers.scheduler.stand_in import rebuild_unattended
from purify.workers.scheduler.wakeups import announce_worker
from purify.workers.scheduler.worker import Worker
from tests.support.service import until


@pytest.fixture
def job(bench):
    """A file of four lines that is done, and what a test does to it."""
    sent, api = bench.add("a.txt", "1\n2\n3\n4\n", judge="rules", index=False), bench.api()

    class Job:
        file_id = sent.file_id

        def delete(self, line):
            edit = {"delete": [[line, line]]}
            api.post(f"/api/jobs/{sent.job_id}/corrections", json=edit).raise_for_status()

        def ask(self, **body):
            return api.post(f"/api/files/{sent.file_id}/token", json=body)

        def get(self, token, **headers):
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            return api.get(token.json()["url"], headers=named)

        def reset(self, line):
            edit = {"reset": [[line, line]]}
            api.post(f"/api/jobs/{sent.job_id}/corrections", json=edit).raise_for_status()

        def read(self, token):
            return api.get(token.json()["url"]).text

    return Job()


def test_saving_a_correction_starts_the_rebuild_and_no_request_does_it(bench, job):
    job.delete(1)
    assert bench.sql("SELECT kind FROM steps") == [("rebuild",)]
    early = job.ask(wait=False)
    assert (early.status_code, early.headers["Retry-After"]) == (202, "1")
    bench.drain()
    assert job.read(job.ask(wait=False)) == "2\n3\n4\n"


def test_a_request_waits_for_its_own_corrections_and_not_for_later_ones(bench, job):
    job.delete(1)
    bench.sql("UPDATE steps SET due_at = now() + interval '1 hour'")
    with ThreadPoolExecutor() as threads:
        asking = threads.submit(job.ask)
        until(lambda: bench.sql("SELECT 1 FROM steps WHERE due_at <= now()"))
        running = bench.take()
        job.delete(2)
        attempt(running)
        first = asking.result()
    assert first.json()["size"] in (4, 6)
    assert job.ask(wait=False).status_code == 202
    bench.drain()
    assert job.read(job.ask()) == "3\n4\n"


def test_a_link_gives_the_corrected_output_and_a_resumed_download_never_mixes(bench, job):
    link = job.ask()
    start = job.get(link, range="bytes=0-1")
    assert (start.status_code, start.text) == (206, "1\n")
    job.delete(1)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(job.get, link)
        until(lambda: bench.sql("SELECT 1 FROM steps WHERE due_at <= now()") or waiting.done())
        bench.drain()
        whole = waiting.result()
    assert whole.text == "2\n3\n4\n"

    old, new, rest = start.headers["etag"], whole.headers["etag"], {"range": "bytes=2-"}
    assert job.get(link, **rest).status_code == 412
    assert job.get(link, **rest, if_match=old).status_code == 412
    assert job.get(link, **rest, if_range=old).text == "2\n3\n4\n"
    assert job.get(link, **rest, if_range=new).text == "3\n4\n"
    job.reset(1)
    assert job.get(link, **rest).status_code == 412


def test_outputs_that_nobody_fetched_take_no_room(bench, job):
    for line in (1, 2, 3):
        job.delete(line)
        bench.drain()
    tidy(bench.service)
    assert len(list(bench.folder.glob("storage/jobs/*/output.*"))) == 2
    assert list(Audit(bench.service).problems()) == []


def test_a_new_job_of_a_corrected_file_is_rebuilt_before_anyone_asks(bench, job):
    job.delete(1)
    bench.api().post(f"/api/files/{job.file_id}/jobs?inherit=true", json={"drop": "4"})
    bench.drain()
    assert job.read(job.ask(wait=False)) == "2\n3\n"


def test_the_api_applies_corrections_when_the_last_worker_has_died_on_them(bench, job):
    job.delete(1)
    bench.take()
    bench.sql("UPDATE steps SET lease_until = now()")
    bench.start_api()
    assert job.read(job.ask()) == "2\n3\n4\n"


def test_the_api_leaves_corrections_to_a_live_worker(bench, job):
    job.delete(1)
    announce_worker(bench.service.redis, "purify", "purify-1@host", 600)
    assert job.ask(wait=False).status_code == 202
    rebuild_unattended(Worker(bench.service, queues=()))
    assert bench.sql("SELECT kind FROM steps") == [("rebuild",)]


def test_a_rebuild_that_cannot_run_is_told_and_leaves_the_job_done(bench, job, monkeypatch):
    job.delete(1)
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write", lambda *_: 1 / 0)
        bench.drain()
    assert "ZeroDivisionError" in job.ask().json()["detail"]
    assert job.ask(wait=False).status_code == 202
    bench.drain()
    assert job.read(job.ask()) == "2\n3\n4\n"

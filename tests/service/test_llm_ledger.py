"""The job ledger on real Postgres and Redis, without the processes around it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from purify.db.models.jobs import Job
from purify.db.spending import spent, spent_in_all
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.llm.ledger.base import Bill, Reservation
from purify.pipelines.options.llm import LlmSettings
from purify.workers.judging.ledger import job_ledger
from tests.llm.texts import assert_right, pages
from tests.support.service import Cluster


@pytest.fixture
def idle(database_url, redis_url, tmp_path):
    with Cluster(database_url, redis_url, tmp_path, {"PURIFY_LEASE_SECONDS": "5"}) as cluster:
        yield cluster


def new_job(cluster, owner="ann"):
    from purify.db.models.files import File

    with cluster.service.transaction() as session:
        file = File(owner=owner, filename="a.txt", path="a.txt", key="uploads/a.txt", size=0)
        session.add(job := Job(file=file, owner=owner, request={}))
    return job


def test_verdicts_belong_to_their_owner_and_go_with_their_job(idle):
    first, second, foreign = new_job(idle), new_job(idle), new_job(idle, "bob")
    usage = Usage(1, 100, 5, 0.25)
    job_ledger(idle.service, first).record({"key": {"delete": [1]}}, [Bill(usage), Bill(usage)])
    assert job_ledger(idle.service, second).cache.recall(["key", "x"]) == {"key": {"delete": [1]}}
    assert job_ledger(idle.service, foreign).cache.recall(["key"]) == {}
    with idle.service.transaction() as session:
        assert spent(session, [first.id, second.id]) == {first.id: usage + usage}

    idle.sql("DELETE FROM jobs WHERE id = :id", id=first.id)
    job_ledger(idle.service, first).record({"late": {"delete": []}}, [Bill(usage)])
    assert job_ledger(idle.service, second).cache.recall(["key", "late"]) == {}
    with idle.service.transaction() as session:
        assert spent_in_all(session) == usage + usage + usage


def test_racing_workers_never_reserve_more_than_the_budget(idle):
    job = new_job(idle)

    def reserve(number):
        return job_ledger(idle.service, job).budget.reserve(
            Reservation(str(number), 1, 0.25, 600), 10
        )

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(reserve, range(30))) == ["granted"] * 10 + ["later"] * 20


def test_the_reservations_of_a_dead_worker_run_out_and_count_as_spent(idle):
    ledger = job_ledger(idle.service, new_job(idle))
    reservation = Reservation("dead", 8, 3, 600)
    assert ledger.budget.reserve(reservation, 10) == "granted"
    assert ledger.budget.reserve(Reservation("next", 7, 1, 600), 10) == "later"
    idle.sql("UPDATE holds SET until = now()")
    assert ledger.budget.reserve(replace(reservation, id="next"), 10) == "never"
    assert ledger.budget.reserve(Reservation("next", 7, 1, 600), 10) == "granted"


def test_jobs_take_turns_under_one_limit(idle):
    ledgers = [job_ledger(idle.service, new_job(idle, owner)) for owner in ("ann", "bob", "cy")]
    assert [x.limiter.turn("model", 1000) for x in ledgers] == pytest.approx(
        [0, 1000, 2000], abs=100
    )


def test_a_claim_ends_with_its_holder(idle):
    job = new_job(idle)
    dying, other = job_ledger(idle.service, job).cache, job_ledger(idle.service, job).cache
    assert dying.claim(["a"]) == ["a"]
    assert other.claim(["a", "b"]) == ["b"]
    dying.close()
    idle.service.redis.delete(dying._holder)
    assert other.claim(["a"]) == ["a"]
    other.close()


def test_two_workers_ask_about_the_same_windows_once(idle, model_server):
    job, model_server.latency = new_job(idle), 0.1
    settings = LlmSettings(model="stand-in", base_url=model_server.url)

    async def worker():
        judge = LlmJudge(settings, ledger=job_ledger(idle.service, job))
        try:
            return await judge.ajudge([Document(text) for text in pages(50)])
        finally:
            await judge.aclose()

    async def both():
        return await asyncio.gather(worker(), worker())

    for verdicts in asyncio.run(both()):
        assert_right(verdicts, pages(50))
    assert sum(len(request.lines) for request in model_server.requests) == 500

"""No job waits behind another's model, and owners take turns."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from purify.workers.scheduler import leases
from purify.workers.scheduler.attempts import attempt
from purify.workers.scheduler.lanes import COMPUTE, MODEL, THREADS
from purify.workers.scheduler.slots import Slots
from tests.support.corpora import jsonl
from tests.support.service import until

OUT = "NOT held AND sent_at IS NOT NULL"


async def hang(request):
    await asyncio.sleep(3600)


def test_an_owner_with_a_backlog_has_only_a_share_out(bench):
    for number in range(20):
        bench.upload(f"{number}.txt", "One\n", judge="rules", index=False)
    assert bench.service.redis.llen("purify") == COMPUTE.slots // 2
    late = bench.upload("late.txt", "One\n", bench.new_key(), judge="rules", index=False)

    def run_the_oldest_message():
        return bench.step(f"id = (SELECT id FROM steps WHERE {OUT} ORDER BY sent_at, id LIMIT 1)")

    while bench.sql("SELECT FROM steps WHERE job_id = :id", id=late.job_id):
        assert run_the_oldest_message()
    assert bench.sql("SELECT id FROM jobs WHERE status = 'done'") == [(late.job_id,)]
    # With no sweeper at all, each step that ends sends the next.
    list(iter(run_the_oldest_message, None))
    assert bench.sql("SELECT DISTINCT status FROM jobs") == [("done",)]


def test_a_hung_model_holds_up_no_other_job(make_bench, model_server):
    model_server.rule = hang
    bench = make_bench(model_server.env)
    keys = [bench.new_key() for _ in range(2)]
    for number in range(THREADS["purify"] + 4):
        bench.upload(f"{number}.txt", f"Line {number}\n", keys[0], judge="llm", index=False)
    bench.drain("kind = 'plan'")
    bench.start_worker("--queue", "purify")
    until(lambda: model_server.in_flight >= MODEL.slots // 2)

    for key in keys:
        bench.upload("quick.txt", "One\n", key, judge="rules", index=False)
    until(lambda: len(bench.sql("SELECT 1 FROM jobs WHERE status = 'done'")) == 2)
    bench.upload("other.txt", "Another owner asks\n", keys[1], judge="llm", index=False)
    until(lambda: any("Another owner" in request.text for request in model_server.requests))


def test_steps_that_wait_never_take_the_seats_of_those_that_compute():
    slots = Slots()
    with ExitStack() as running:
        taken = [running.enter_context(slots.take(MODEL)) for _ in range(MODEL.slots + 1)]
        assert taken == [True] * MODEL.slots + [False]
        with slots.take(COMPUTE, alone=True) as suspect, slots.take(COMPUTE) as beside_it:
            assert (suspect, beside_it) == (True, False)
    with slots.take(MODEL, alone=True) as suspect, slots.take(COMPUTE) as in_another_lane:
        assert (suspect, in_another_lane) == (True, True)
        with slots.take(MODEL) as beside_it:
            assert not beside_it


def test_a_cancelled_job_pays_for_the_requests_that_were_in_flight(make_bench, model_server):
    model_server.rule = hang
    bench = make_bench(model_server.env | {"PURIFY_PRICE": "1,2"})
    api, sent = bench.api(), bench.upload("a.jsonl", jsonl(60), judge="llm", index=False)
    bench.step()
    lease = bench.take()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(attempt, lease)
        until(lambda: model_server.in_flight > 1)
        api.post(f"/api/jobs/{sent.job_id}/cancel")
        leases.renew(bench.service, [lease])
        assert running.result().startswith("gave way")
    cost = api.get(f"/api/jobs/{sent.job_id}").json()["cost"]
    assert cost["requests"] >= len(model_server.requests) > 1
    sent = (message["content"] for each in model_server.requests for message in each.messages)
    assert cost["prompt_tokens"] >= 0.7 * model_server.count("".join(sent))
    assert cost["dollars"] == pytest.approx(cost["prompt_tokens"] / 1e6)

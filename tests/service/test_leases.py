"""Only the holder of a lease can commit. These run the steps in this process."""

import gzip
from dataclasses import replace

import psycopg
import pytest

from purify.workers.errors.refusals import Forbidden
from purify.workers.files.uploads import Incoming
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.scheduler import leases, sweeper
from purify.workers.scheduler.attempts import attempt
from purify.workers.scheduler.leases import LeaseLost
from purify.workers.tasks import plan
from tests.support.corpora import jsonl
from tests.support.service import Cluster


@pytest.fixture
def idle(bench):
    return bench


def accept(cluster, content):
    with Incoming(cluster.service, cluster.caller(), "c.jsonl") as incoming:
        incoming.write(content)
        return incoming.accept()


def take(cluster, kind):
    step = cluster.sql("SELECT min(id) FROM steps WHERE kind = :kind", kind=kind)[0][0]
    return leases.take(cluster.service, step)


@pytest.mark.parametrize("late", ["plan", "part", "merge"])
def test_a_worker_that_wakes_after_its_lease_changes_nothing(idle, late):
    accept(idle, jsonl(4))
    for kind in ("plan", "part", "merge"):
        lease = take(idle, kind)
        assert take(idle, kind) is None
        if kind == late:
            idle.sql("UPDATE steps SET lease_until = now() - interval '1 second'")
            sweeper.sweep(idle.service)
            frozen, lease = lease, take(idle, kind)
            assert attempt(frozen).startswith("gave way")
        assert not attempt(lease).startswith("gave way")
    before = idle.sql("SELECT status, parts_done, counts, outputs FROM jobs")
    assert attempt(frozen).startswith("gave way")
    assert idle.sql("SELECT status, parts_done, counts, outputs FROM jobs") == before
    assert before[0][:2] == ("done", 1)
    assert idle.sql("SELECT count(*) FROM results") == [(4,)]


def test_the_sweeper_sends_what_redis_lost_and_nothing_that_is_only_waiting(idle):
    for _ in range(3):
        accept(idle, jsonl(1))
    redis = idle.service.redis
    idle.sql("UPDATE steps SET sent_at = now() - interval '1 hour'")
    sweeper.sweep(idle.service)
    assert redis.llen("purify") == 3
    redis.flushdb()
    sweeper.sweep(idle.service)
    assert redis.llen("purify") == 3


def test_a_huge_job_has_only_a_few_parts_out_and_messages_hold_no_text(idle):
    accept(idle, jsonl(1, paragraphs=4000) * 8)
    attempt(take(idle, "plan"))
    assert idle.sql("SELECT held, count(*) FROM steps GROUP BY held ORDER BY held") == [
        (False, 3),
        (True, 5),
    ]
    assert max(map(len, idle.service.redis.lrange("purify", 0, -1))) < 1500


def test_a_plan_goes_on_after_parts_of_another_size(bench, monkeypatch):
    content, commit = jsonl(1, paragraphs=4000) * 8, plan._commit

    def commit_and_die(*args, **named):
        commit(*args, **named)
        raise LeaseLost

    sent = bench.upload("a.jsonl", content, judge="rules", index=False)
    with monkeypatch.context() as earlier:
        earlier.setattr(plan, "_PARTS_A_COMMIT", 2)
        earlier.setattr(plan, "_commit", commit_and_die)
        bench.step()
    assert bench.sql("SELECT parts_planned, planned FROM jobs") == [(2, False)]
    bench.sql("UPDATE steps SET lease = NULL, lease_until = NULL")
    monkeypatch.setattr(plan, "_TAIL_BYTES", 0)
    bench.drain()
    job = bench.api().get(f"/api/jobs/{sent.job_id}").json()
    assert (job["status"], job["counts"]["documents"]) == ("done", 8)
    assert bench.sql("SELECT parts_planned < 8 FROM jobs") == [(True,)]
    assert bench.sql("SELECT row FROM results ORDER BY row") == [(n,) for n in range(1, 9)]


def test_retention_deletes_only_files_whose_jobs_ended_long_ago(database_url, redis_url, tmp_path):
    from purify.workers.files.housekeeping import tidy

    with Cluster(database_url, redis_url, tmp_path, {"PURIFY_RETENTION_DAYS": "7"}) as cluster:
        old, recent, unfinished = (accept(cluster, jsonl(1)) for _ in range(3))
        cluster.sql("UPDATE files SET created_at = now() - interval '30 days'")
        for sent, days in ((old, 8), (recent, 6)):
            ended = "UPDATE jobs SET finished_at = now() - :days * interval '1 day' WHERE id = :id"
            cluster.sql(ended, days=days, id=sent.job_id)
        tidy(cluster.service)
        cluster.sql("UPDATE trash SET after = now()")
        tidy(cluster.service)
        kept = {recent.file_id, unfinished.file_id}
        assert {id for (id,) in cluster.sql("SELECT id FROM files")} == kept
        assert {path.name for path in tmp_path.glob("storage/uploads/*")} == set(map(str, kept))


def test_only_an_admin_may_ask_for_more_than_the_operators_budget(
    database_url, redis_url, tmp_path
):
    with Cluster(database_url, redis_url, tmp_path, {"PURIFY_BUDGET": "2"}) as cluster:
        service, sent = cluster.service, accept(cluster, jsonl(1))
        user = cluster.caller(cluster.new_key("default", "write"))
        with pytest.raises(Forbidden, match="admin"):
            lifecycle.resume(service, user, sent.job_id, 2.5)
        with pytest.raises(Forbidden, match="admin"):
            lifecycle.purify_again(service, user, sent.file_id, JobRequest(budget=2.5))
        assert cluster.sql("SELECT budget FROM jobs") == [(2,)]
        lifecycle.resume(service, cluster.caller(), sent.job_id, 2.5)
        assert cluster.sql("SELECT budget FROM jobs") == [(2.5,)]


def test_a_model_that_is_away_fails_a_job_early_only_if_it_has_never_answered(
    database_url, redis_url, tmp_path, model_server
):
    with Cluster(database_url, redis_url, tmp_path, model_server.env) as cluster:
        settings = cluster.service.settings
        nowhere = replace(settings.llm, base_url="http://127.0.0.1:9/v1")
        down = settings.model_copy(update={"llm": nowhere})
        for seed, cluster.service.settings in enumerate([down, settings, down]):
            accept(cluster, jsonl(1, seed))
            attempt(take(cluster, "plan"))
            attempt(take(cluster, "part"))
        never, up, now = cluster.sql("SELECT status, error FROM jobs ORDER BY created_at")
        assert (never.status, tuple(up), now.status) == ("failed", ("running", None), "running")
        assert "cannot be reached" in never.error
        assert now.error.endswith("not answering; trying again")


def test_a_part_that_was_only_there_at_two_kills_is_still_judged_in_one_go(
    database_url, redis_url, tmp_path, model_server
):
    with Cluster(
        database_url, redis_url, tmp_path, model_server.env | {"PURIFY_SHARE": "1"}
    ) as cluster:
        accept(cluster, jsonl(6, paragraphs=1))
        attempt(take(cluster, "plan"))
        cluster.sql("UPDATE steps SET crashes = 2")
        assert "6 documents" in attempt(take(cluster, "part"))
        assert len(model_server.requests) == 1


@pytest.mark.parametrize("output_format", [None, "json", "csv", "parquet"])
def test_a_part_that_had_to_be_cleaned_in_shares_gives_the_same_bytes(bench, output_format):
    content, outputs = gzip.compress(jsonl(9, paragraphs=1)), []
    for notes in ("{}", '{"deaths": {"all": 2}}'):
        sent = bench.upload("a.jsonl.gz", content, index=False, output_format=output_format)
        bench.step()
        bench.sql("UPDATE steps SET notes = notes || CAST(:notes AS jsonb)", notes=notes)
        bench.drain()
        (job,) = bench.sql("SELECT outputs, counts FROM jobs WHERE id = :id", id=sent.job_id)
        outputs.append(({name: each["sha256"] for name, each in job.outputs.items()}, job.counts))
    assert outputs[0] == outputs[1]
    assert outputs[1][1]["documents"] == 9


def test_no_step_or_correction_sends_rows_in_a_way_that_a_freeze_could_leave_open(
    bench, monkeypatch
):
    """Postgres's time-outs do not end a COPY or a pipeline that waits for its client."""
    used = []
    for name in ("copy", "executemany"):
        monkeypatch.setattr(psycopg.Cursor, name, lambda _, query, *more: used.append(query))
    sent = bench.add("a.jsonl", jsonl(3) + b"{\n{\n", judge="rules")
    edit = {"row": 1, "delete": [[1, 5]]}
    bench.api().post(f"/api/jobs/{sent.job_id}/corrections", json=edit).raise_for_status()
    bench.drain()
    assert used == []
    assert (bench.count("corrections"), bench.count("failures")) == (5, 2)
    assert bench.count("passages") > 3

"""Nothing stays in the store or the database without an owner."""

import errno
from uuid import uuid4

import pytest

from purify.db import spending
from purify.workers.assistant import conversations
from purify.workers.files import retention
from purify.workers.files.housekeeping import tidy
from purify.workers.operations.audit import Audit
from purify.workers.scheduler import sweeper
from purify.workers.scheduler.attempts import attempt
from purify.workers.storage import layout
from purify.workers.tasks import merge

RULES = {"judge": "rules", "index": False}


def problems(bench):
    return [(problem.kind, problem.what) for problem in Audit(bench.service).problems()]


def outputs_in(bench):
    return list(bench.folder.glob("storage/jobs/*/output.*/purified"))


def test_a_merge_that_is_killed_before_its_commit_leaves_no_output(bench, monkeypatch):
    def kill(*_arguments):
        raise SystemExit

    sent = bench.upload("a.txt", "One\n", **RULES)
    bench.drain("kind <> 'merge'")
    with monkeypatch.context() as patch:
        patch.setattr(merge, "_end", kill)
        with pytest.raises(SystemExit):
            bench.step()
    tidy(bench.service)
    assert len(outputs_in(bench)) == 1, "its lease is live, so it may yet commit"

    bench.sql("UPDATE steps SET lease_until = now()")
    sweeper.sweep(bench.service)
    bench.drain()
    tidy(bench.service)
    assert (len(outputs_in(bench)), problems(bench)) == (1, [])

    leaked = [f"{layout.output_folder(sent.job_id, uuid4())}/purified"]
    leaked.append(layout.cleaned(sent.job_id, 0, uuid4()))
    for key in leaked:
        bench.service.store.put(key, b"One\n")
    assert set(problems(bench)) == {("orphan", key) for key in leaked}


@pytest.mark.parametrize("deleted", [False, True])
def test_what_a_frozen_worker_writes_on_waking_is_removed(bench, monkeypatch, deleted):
    sent, store = bench.upload("a.txt", "One\n", **RULES), bench.service.store
    bench.step()

    def frozen_put(key, data):
        monkeypatch.delattr(store, "put")
        bench.sql("UPDATE steps SET lease = NULL")
        bench.drain()
        if deleted:
            retention.delete_file(bench.service, bench.caller(), sent.file_id)
        bench.sql("UPDATE trash SET after = now()")
        tidy(bench.service)
        store.put(key, data)

    store.put = frozen_put
    assert attempt(bench.take()).startswith("gave way")
    tidy(bench.service)
    assert problems(bench) == []
    assert not [key for key in store.keys() if "cleaned" in key]  # noqa: SIM118
    assert len(outputs_in(bench)) == (0 if deleted else 1)


def test_a_folder_that_cannot_be_removed_holds_up_nothing_and_is_reported(bench, monkeypatch):
    store, remove = bench.service.store, bench.service.store.delete_folder
    for name in "abc":
        store.put(f"jobs/{name}/x", b"")
        bench.sql("INSERT INTO trash VALUES (:folder, now())", folder=f"jobs/{name}")

    def all_but_the_first(folder):
        if folder == "jobs/a":
            raise PermissionError(errno.EACCES, "Permission denied")
        remove(folder)

    monkeypatch.setattr(store, "delete_folder", all_but_the_first)
    monkeypatch.setattr(retention, "delete_old_files", lambda service: 1 / 0)
    tidy(bench.service)
    assert list(store.keys()) == ["jobs/a/x"]
    assert problems(bench) == [("orphan", "jobs/a")]


def test_budgets_go_with_their_jobs(make_bench, model_server):
    bench = make_bench(model_server.env | {"PURIFY_PRICE": "1,1"})
    gone, kept = (bench.add(f"{n}.txt", f"Line {n}\n", budget=1, index=False) for n in range(2))
    samples = spending.sample_budget("default")
    bench.sql("INSERT INTO purses VALUES (:id, 1)", id=samples)
    for job in (gone, kept):
        reserve = "INSERT INTO holds VALUES ('default', :name, :id, 1, 1, now())"
        bench.sql(reserve, name=job.filename, id=job.job_id)
    retention.delete_file(bench.service, bench.caller(), gone.file_id)
    tidy(bench.service)
    assert {id for (id,) in bench.sql("SELECT id FROM purses")} == {kept.job_id, samples}
    assert bench.sql("SELECT purse_id FROM holds") == [(kept.job_id,)]


def test_old_conversations_and_empty_batches_go(make_bench):
    bench = make_bench({"PURIFY_RETENTION_DAYS": "7"})
    api, older = bench.api(), "now() - interval '8 days'"
    conversations.create(bench.service, bench.caller(), None)
    api.post("/api/batches", json={"name": "refused"})
    full = api.post("/api/batches", json={"name": "full"}).json()["batch_id"]
    bench.upload("a.txt", "One\n", batch_id=full, **RULES)
    bench.sql(f"UPDATE conversations SET updated_at = {older}")
    bench.sql(f"UPDATE batches SET created_at = {older}")
    recent = conversations.create(bench.service, bench.caller(), None)
    api.post("/api/batches", json={"name": "new"})
    tidy(bench.service)
    assert bench.sql("SELECT id FROM conversations") == [(recent.conversation_id,)]
    assert bench.sql("SELECT name FROM batches ORDER BY name") == [("full",), ("new",)]

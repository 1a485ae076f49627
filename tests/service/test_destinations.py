"""From bucket to bucket: only what changed, with nothing stored, and then how well it went."""

import gzip
import json
import os

import pytest

import purify
from purify.pipelines.core.errors import StoreAway
from purify.pipelines.runner import remote
from purify.workers.scheduler.attempts import attempt
from purify.workers.web import sessions
from tests.clean.corpus import files_in, jsonl
from tests.support.command import run_purify
from tests.support.sites import bare_page

RULES = {"judge": "rules", "drop": ["JUNK"]}


class Buckets:
    """A service that may read `in` and write to `out/OWNER`."""

    def __init__(self, make_bench, server, bucket, env=None):
        self.url, self.files = bucket.url, bucket.filesystem()
        self.folder = server.folder / bucket.url.removeprefix("s3://")
        allowed = {"SOURCES": f"{self.url}/in", "DESTINATIONS": f"{self.url}/out/{{owner}}"}
        allowed = {f"PURIFY_ALLOWED_{name}": value for name, value in allowed.items()}
        self.bench = make_bench(allowed | (env or {}))
        self.api, self.out = self.bench.api(), f"{self.url}/out/default"

    def put(self, files):
        for name, data in files.items():
            self.files.pipe_file(f"{self.url}/{name}", data)

    def submit(self, source="in/**/*.jsonl*", **fields):
        body = RULES | {"source": f"{self.url}/{source}", "destination": self.out} | fields
        return self.api.post("/api/batches", json=body)

    def run(self, **fields):
        return self.ended(self.submit(**fields).raise_for_status().json())

    def ended(self, batch):
        self.bench.drain()
        return self.api.get(f"/api/batches/{batch['batch_id']}").json()

    def outputs(self):
        found = files_in(self.folder / "out/default")
        return {name: data for name, data in found.items() if not name.startswith(".")}

    def lines(self, url):
        return list(map(json.loads, self.files.cat_file(url).splitlines()))


@pytest.fixture
def buckets(make_bench, s3_server, s3_bucket):
    return Buckets(make_bench, s3_server, s3_bucket)


@pytest.fixture
def opened(monkeypatch):
    names, real = [], remote.open_url
    monkeypatch.setattr(remote, "open_url", lambda url: (names.append(url[-7:]), real(url))[1])
    return names


@pytest.mark.parametrize("more", [{}, {"store": True, "index": False}, {"drop_repeated": 2}])
def test_outputs_have_the_bytes_of_the_command(buckets, tmp_path, more):
    page = b"<p>A page</p><p>JUNK</p><p>Shared</p>"
    shards = {"a.jsonl.gz": gzip.compress(jsonl("a\nJUNK\nShared") + b"{\n"), "x/b.txt": b"b\n"}
    buckets.put({f"in/{name}": data for name, data in (shards | {"x/b.html": page}).items()})
    buckets.put({"in/cut.jsonl.gz": shards["a.jsonl.gz"][:-9]})
    options = RULES | {"output_format": "jsonl"} | more
    own = {name: value for name, value in options.items() if name not in ("store", "index")}
    with pytest.raises(purify.InputError):
        purify.clean_file(f"{buckets.url}/in", tmp_path / "command", **own)

    batch = buckets.run(source="in", **options)
    assert buckets.outputs() == files_in(tmp_path / "command")
    assert (batch["status"], batch["changes"]) == ("incomplete", {"added": 3, "failed": 1})
    failed = buckets.lines(batch["manifest"].replace(".jsonl", ".failed.jsonl"))
    assert failed == list(
        map(json.loads, (tmp_path / "command.failed.jsonl").read_text().splitlines())
    )
    jobs = {job["path"]: job for job in buckets.api.get("/api/feed").json()["jobs"]}
    assert jobs["a.jsonl.gz"]["output_url"] == f"{buckets.out}/a.jsonl.gz"
    link = buckets.api.post(f"/api/files/{jobs['x/b.txt']['file_id']}/token", json={})
    assert (link.status_code, buckets.bench.count("results")) == (
        (200, 3) if "store" in more else (409, 0)
    )
    if not more:
        assert list(buckets.bench.service.store.keys()) == []


def test_only_what_changed_is_read_and_only_what_purify_wrote_is_removed(buckets, opened):
    buckets.put({f"in/{name}.jsonl": jsonl(f"{name}\nJUNK") for name in "abcdef"})
    first = buckets.run()
    assert buckets.api.delete(f"/api/batches/{first['batch_id']}").status_code == 204
    opened.clear()
    second = buckets.run(sync=True)
    assert (second["status"], second["changes"], opened) == ("done", {"unchanged": 6}, [])

    buckets.put({"in/a.jsonl": jsonl("longer\nJUNK"), "in/g.jsonl": jsonl("g")})
    buckets.put({"out/default/mine.jsonl": b"mine", "out/default/c.jsonl": b"edited"})
    for gone in ("in/b.jsonl", "in/c.jsonl", "out/default/d.jsonl"):
        buckets.files.rm_file(f"{buckets.url}/{gone}")
    # As a copy that was uploaded in parts has: another ETag for the same bytes.
    buckets.bench.sql("UPDATE outputs SET input_stamp = 'old' WHERE input LIKE '%/e.jsonl'")
    written = os.stat(buckets.folder / "out/default/e.jsonl").st_mtime_ns
    third = buckets.run(sync=True)
    statuses = {line["output"][-7]: line["status"] for line in buckets.lines(third["manifest"])}
    assert statuses == {
        "a": "changed",
        "b": "removed",
        "c": "stale",
        "d": "unchanged",
        "e": "unchanged",
        "f": "unchanged",
        "g": "added",
    }
    assert {name[0] for name in opened} == set("adeg")
    assert os.stat(buckets.folder / "out/default/e.jsonl").st_mtime_ns == written
    assert [name[0] for name in buckets.outputs()] == list("acdefgm")

    # Another glob filters the listing, and other settings make all the outputs old.
    assert buckets.run(source="in/a*", sync=True, drop=["longer"])["changes"] == {"changed": 1}
    assert [name[0] for name in buckets.outputs()] == list("acdefgm")


def test_an_owner_writes_only_where_the_operator_allows(buckets):
    buckets.put({"in/a.jsonl": jsonl("a")})
    for place in ("out", "out/other", "out/default-2", "out/default/../other", "in"):
        assert buckets.submit(destination=f"{buckets.url}/{place}").status_code in (400, 403)
    assert buckets.submit(source="i*/a.jsonl").status_code == 403
    upload = {"files": {"file": ("a.txt", b"a\n")}, "data": {"destination": f"{buckets.url}/out/x"}}
    assert buckets.api.post("/api/files/upload", **upload).status_code == 403
    assert buckets.bench.count("jobs") == 0


def test_a_store_that_is_away_or_a_lost_lease_writes_nothing(buckets, monkeypatch):
    buckets.put({"in/a.jsonl": jsonl("a\nJUNK")})
    batch = buckets.submit().json()
    lease = buckets.bench.take()
    buckets.bench.sql("UPDATE steps SET lease = NULL")
    assert "gave way" in attempt(lease)

    def away(*_):
        raise StoreAway("down")

    with monkeypatch.context() as patch:
        patch.setattr(remote, "upload", away)
        assert "trying again" in buckets.bench.step()
    assert buckets.outputs() == {}
    buckets.bench.sql("UPDATE steps SET crashes = 2")  # So it runs in a process of its own.
    assert buckets.ended(batch)["status"] == "done"
    assert buckets.outputs() == {"a.jsonl": jsonl("a\n")}


def test_a_correction_and_a_rerun_reach_the_destination(buckets):
    sent = buckets.bench.add(
        "a.txt", "a\nb\nJUNK\n", destination=buckets.out, store=True, index=False, **RULES
    )
    buckets.api.post(f"/api/jobs/{sent.job_id}/corrections", json={"delete": [[1, 1]]})
    buckets.bench.drain()
    assert buckets.outputs() == {"a.txt": b"b\n"}
    again = {"judge": "rules", "index": False}
    buckets.api.post(f"/api/files/{sent.file_id}/jobs?inherit=false", json=again).raise_for_status()
    buckets.bench.drain()
    assert buckets.outputs() == {"a.txt": b"b\nJUNK\n"}


def test_a_model_is_priced_kept_to_its_budget_and_checks_a_run(
    make_bench, s3_server, s3_bucket, model_server
):
    env = model_server.env | {"PURIFY_PRICE": "1,1"}
    buckets = Buckets(make_bench, s3_server, s3_bucket, env)
    buckets.put({f"in/{n}.jsonl": jsonl(f"one two {n}\nLOSE\nJUNK", f"four {n}") for n in range(3)})
    api, llm = buckets.api, {"judge": "llm", "drop": []}
    priced = api.post("/api/estimates", json={"source": f"{buckets.url}/in"}).json()
    assert (priced["documents"], priced["cost"]["requests"], model_server.requests) == (6, 6, [])

    for store in (False, True):
        batch = buckets.run(drop=["LOSE"], store=store, index=False)
        check = api.post("/api/checks", json={"batch_id": batch["batch_id"]}).json()
        buckets.bench.drain()
        report = api.get(f"/api/checks/{check['check_id']}").json()["report"]
        assert (report["content_lost"]["estimate"], report["junk_left"]["estimate"]) == (3 / 18, 1)
    api.delete(f"/api/batches/{batch['batch_id']}")
    assert api.get(f"/api/checks/{check['check_id']}").status_code == 404

    buckets.run(drop=["LOSE"])
    buckets.put({"in/3.jsonl": jsonl("five")})
    check = api.post("/api/checks", json={"batch_id": buckets.run(drop=["LOSE"])["batch_id"]})
    buckets.bench.drain()
    assert "as unchanged (3)" in api.get(f"/api/checks/{check.json()['check_id']}").text

    batch = buckets.run(criteria="No ads.", budget=0, **llm)
    assert (batch["status"], batch["manifest"]) == ("paused", None)
    api.post(f"/api/batches/{batch['batch_id']}/resume", json={"budget": 1})
    assert buckets.ended(batch)["changes"] == {"changed": 3, "unchanged": 1}
    assert buckets.outputs()["0.jsonl"] == jsonl("one two 0\nLOSE\n", "four 0")


def test_a_change_is_listed_though_its_batch_is_submitted_again_half_way(buckets, opened):
    buckets.put({f"in/{name}.jsonl": jsonl(name) for name in "abc"})
    buckets.submit()
    buckets.bench.step()
    assert buckets.run()["changes"] == {"added": 3}
    assert len(opened) == 3
    # Named in another way, the source still owns its outputs.
    assert buckets.run(source="in")["changes"] == {"unchanged": 3}
    buckets.files.rm_file(f"{buckets.url}/in/a.jsonl")
    assert buckets.run(source="in", sync=True)["changes"] == {"unchanged": 2, "removed": 1}


def test_no_output_is_replaced_by_another_source_or_an_older_run(buckets):
    buckets.put({"in/x/0.jsonl": jsonl("x\nJUNK"), "in/y/0.jsonl": jsonl("y")})
    old = buckets.submit(source="in/x", drop=[]).json()
    slow = buckets.bench.take()
    assert buckets.submit(source="in/y").status_code == 409
    buckets.run(source="in/x")
    attempt(slow)
    assert (buckets.ended(old)["status"], buckets.outputs()) == (
        "failed",
        {"0.jsonl": jsonl("x\n")},
    )
    assert "a destination of its own" in buckets.submit(source="in/y").json()["detail"]
    buckets.files.rm_file(f"{buckets.url}/in/x/0.jsonl")
    assert buckets.run(source="in/y")["changes"] == {"changed": 1}


def test_a_corpus_that_fails_is_not_copied_into_postgres(buckets):
    rows = b'{"text": {"body": "a"}}\n' * 300
    buckets.put({"in/none.jsonl": rows, "in/one.jsonl": jsonl("a") + rows})
    assert buckets.run()["counts"]["failed"] == 600
    assert buckets.bench.sql("SELECT count(*), count(record) FROM failures") == [(400, 200)]


def test_a_file_that_is_done_again_counts_repeated_lines_with_the_rest(buckets):
    buckets.put({f"in/{name}.jsonl": jsonl(f"{name}\nShared") for name in "ab"})
    buckets.run(drop_repeated=2)
    buckets.files.rm_file(f"{buckets.out}/a.jsonl")
    buckets.run(drop_repeated=2)
    assert buckets.outputs() == {"a.jsonl": jsonl("a\n"), "b.jsonl": jsonl("b\n")}
    buckets.put({"in/cut.jsonl.gz": gzip.compress(jsonl("c"))[:-9]})
    assert [buckets.run()["status"] for _ in "12"] == ["incomplete"] * 2


def test_the_assistant_asks_before_it_replaces_an_output(buckets):
    buckets.put({"in/a.jsonl": jsonl("a\nb\nJUNK")})
    buckets.run()

    def call(tool="purify", **body):
        return buckets.api.post(f"/api/tools/{tool}", json={"wait": 0} | body).json()

    asked = call(arguments={"file_path": "in/a.jsonl", "drop": ["b"]})["approval"]
    assert (f"{buckets.out}/a.jsonl" in asked["question"], buckets.bench.drain()) == (True, [])
    job_id = call(arguments=asked["arguments"], approved=True)["job_id"]
    buckets.bench.drain()
    assert "deleted 1 of 3 lines" in call(arguments=asked["arguments"], job_id=job_id)["remark"]
    assert call("file_manager", arguments={"action": "info", "file_path": "a.jsonl"})["success"]


def test_an_input_keeps_its_output_name_as_a_namesake_comes_and_goes(buckets):
    buckets.put({"in/a.html": b"<p>page"})
    buckets.run(source="in")
    buckets.put({"in/a.txt": b"text\n"})
    assert buckets.run(source="in")["changes"] == {"unchanged": 1, "added": 1}
    buckets.files.rm_file(f"{buckets.url}/in/a.html")
    buckets.run(source="in", sync=True)
    assert buckets.outputs() == {"a-2.txt": b"text\n"}


CRASHING = """
import os
from purify.pipelines.core.document import Document

def init(self, text, *more, real=Document.__init__, **named):
    if text == "CRASH":
        os._exit(1)
    real(self, text, *more, **named)

Document.__init__ = init
"""


def test_a_file_that_crashes_its_reader_is_priced_without_the_api(buckets, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(CRASHING)
    monkeypatch.syspath_prepend(tmp_path)
    buckets.put({"in/a.txt": b"CRASH", "in/b.html": b"<p>A page"})
    priced = buckets.api.post("/api/estimates", json={"source": f"{buckets.url}/in"}).json()
    assert (priced["documents"], "its worker died" in priced["problems"][0]) == (1, True)


def test_a_check_judges_pages_with_their_site_as_the_run_did(
    make_bench, s3_server, s3_bucket, model_server
):
    buckets = Buckets(make_bench, s3_server, s3_bucket, model_server.env)
    buckets.put({f"in/manual/{n}.html": bare_page(n).encode() for n in range(6)})

    def lost(**settings):
        batch = buckets.run(source="in", judge="local", drop=[], index=False, **settings)
        check = buckets.api.post("/api/checks", json={"batch_id": batch["batch_id"]}).json()
        buckets.bench.drain()
        return buckets.api.get(f"/api/checks/{check['check_id']}").json()["report"]["content_lost"]

    here = run_purify("check", f"{buckets.url}/in", "--json", env=model_server.env, check=True)
    assert (
        json.loads(here.stdout)["content_lost"] == lost(store=True) == lost() != lost(no_sites=True)
    )


def test_only_runs_that_kept_their_verdicts_are_compared(buckets):
    buckets.put({"in/a.jsonl": jsonl("a\nJUNK")})
    batch, bench, offered = buckets.run()["batch_id"], buckets.bench, []
    session = {"Purify-Session": sessions.begin(bench.service, bench.caller())}
    for _ in range(2):
        buckets.api.post(f"/api/batches/{batch}/jobs", json={"store": True})
        bench.drain()
        page = buckets.api.get(f"/ui/batches/{batch}", headers=session).text
        offered.append("What changed since" in page)
    assert offered == [False, True]


def test_search_forgets_earlier_versions_and_inputs_that_a_sync_removed(buckets):
    def found():
        words = ("walrus", "heron", "otter", "marten", "badger", "pelican")
        hits = {x: buckets.api.get("/api/search", params={"q": x}).json()["results"] for x in words}
        return [word for word, own in hits.items() if own]

    animals = zip(("a", "pelican", "c", "d"), ("walrus", "heron", "otter", "marten"), strict=True)
    buckets.put({f"in/{name}.jsonl": jsonl(text) for name, text in animals})
    first = buckets.run(store=True)
    buckets.put({"in/a.jsonl": jsonl("badger"), "out/default/c.jsonl": b"edited"})
    for name in ("in/pelican", "in/c", "in/d", "out/default/d"):
        buckets.files.rm_file(f"{buckets.url}/{name}.jsonl")
    buckets.run(store=True)
    assert found() == ["heron", "otter", "marten", "badger", "pelican"]
    assert buckets.run(store=True, sync=True)["changes"] == {
        "unchanged": 1,
        "removed": 2,
        "stale": 1,
    }
    assert found() == ["badger"]
    assert buckets.ended(first)["status"] == "done"

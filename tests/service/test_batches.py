"""A batch is its files and the newest job of each, whichever way it is looked at."""

import io
import json
import zipfile

import pytest
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.workers.scheduler import wakeups
from tests.support.corpora import jsonl

RULES = {"judge": "rules", "index": False}


def new_batch(bench, files, **settings):
    api = bench.api()
    batch_id = api.post("/api/batches", json={"name": "crawl"}).json()["batch_id"]
    sent = {
        name: bench.upload(name, content, batch_id=batch_id, **RULES | settings)
        for name, content in files.items()
    }
    return api, f"/api/batches/{batch_id}", sent


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(response.raise_for_status().content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def rows(response):
    return list(map(json.loads, response.raise_for_status().content.splitlines()))


def test_a_file_that_is_run_again_counts_by_its_new_job(bench):
    files = {"a.html": "<p>Page</p>", "a.txt": "One\nTwo\n", "b.jsonl": '{"body": "Three\\n"}\n'}
    api, batch, sent = new_batch(bench, files, text_field="text")
    bench.drain()
    assert api.get(batch).json()["jobs"] == {"done": 2, "failed": 1}

    for name, settings in {"a.txt": {"drop": "Two"}, "b.jsonl": {"text_field": "body"}}.items():
        api.post(f"/api/files/{sent[name].file_id}/jobs", json=settings)
    assert api.get(batch).json()["status"] == "running"
    assert api.get(f"{batch}/zip").status_code == 409
    bench.drain()

    view = api.get(batch).json()
    assert (view["status"], view["jobs"], view["files_with_failures"]) == ("done", {"done": 3}, 0)
    assert (view["counts"]["documents"], view["counts"]["lines_out"]) == (3, 3)
    outputs = {"a-2.txt": "Page\n", "a.txt": "One\n", "b.jsonl": files["b.jsonl"]}
    assert unzipped(api.get(f"{batch}/zip")) == outputs
    assert [job["output_path"] for job in rows(api.get(f"{batch}/jobs"))] == list(outputs)


def test_a_cancelled_batch_says_so_and_counts_what_it_can_deliver(bench):
    api, batch, sent = new_batch(bench, {"a.jsonl": jsonl(3), "b.jsonl": jsonl(5) + b"{\n"})
    bench.drain(f"(kind <> 'merge' OR job_id = '{sent['a.jsonl'].job_id}')")
    view = api.post(f"{batch}/cancel").json()
    assert (view["status"], view["counts"]["documents"]) == ("cancelled", 3)
    assert unzipped(api.get(f"{batch}/zip")) == {
        "INCOMPLETE.txt": "b.jsonl is left out, as it was cancelled\n",
        "a.jsonl": jsonl(3).decode(),
    }

    api.post(f"{batch}/retry")
    bench.drain()
    view = api.get(batch).json()
    assert (view["status"], view["files_with_failures"]) == ("done", 1)
    assert (view["counts"]["documents"], view["counts"]["failed"]) == (8, 1)
    lacks = unzipped(api.get(f"{batch}/zip"))["INCOMPLETE.txt"]
    assert lacks.startswith("b.jsonl lacks the documents that failed (1)")


def test_a_batch_is_done_only_when_all_its_files_are(bench):
    api = bench.api()
    opened = api.post("/api/batches", json={"name": "crawl", "files": 3}).json()
    batch, into = f"/api/batches/{opened['batch_id']}", {"batch_id": opened["batch_id"]} | RULES
    assert opened["status"] == "incomplete"
    bench.add("a.txt", "One\n", **into)
    assert api.get(batch).json()["status"] == "incomplete"
    bench.add("b.jsonl", "{\n", **into)
    zipped = api.get(f"{batch}/zip")
    assert "crawl_purified_incomplete.zip" in zipped.headers["content-disposition"]
    missing, failed = unzipped(zipped)["INCOMPLETE.txt"].splitlines()
    assert missing == "1 of the batch's 3 files never arrived."
    assert failed.startswith("b.jsonl is left out, as it failed: ")
    bench.add("c.txt", "Three\n", **into)
    assert api.get(batch).json()["status"] == "incomplete"


def test_the_earlier_outputs_stay_within_reach_after_a_rerun_in_vain(bench):
    api, batch, sent = new_batch(bench, {"a.txt": "One\nTwo\n", "b.txt": "Two\nThree\n"})
    bench.drain()
    api.post(f"{batch}/jobs", json={"drop": "Two"})
    bench.drain(f"job_id IN (SELECT id FROM jobs WHERE file_id = '{sent['a.txt'].file_id}')")
    assert api.post(f"{batch}/cancel").json()["earlier"] == 1
    assert "?earlier=true" in unzipped(api.get(f"{batch}/zip"))["INCOMPLETE.txt"]
    assert unzipped(api.get(f"{batch}/zip?earlier=true")) == {
        "INCOMPLETE.txt": "b.txt is from an earlier run: its last failed or was cancelled.\n",
        "a.txt": "One\n",
        "b.txt": "Two\nThree\n",
    }
    first = str(sent["b.txt"].job_id)
    assert [job["earlier_job_id"] for job in rows(api.get(f"{batch}/jobs"))] == [None, first]
    assert first in api.post(f"/api/files/{sent['b.txt'].file_id}/token").json()["detail"]


def test_a_rerun_inherits_and_a_job_shows_its_settings(make_bench, model_server):
    bench = make_bench(model_server.env)
    own = {"judge": "local", "drop": ["^SSN"], "index": False, "budget": 1}
    api, batch, sent = new_batch(bench, {"a.txt": "One\nSSN 1\n"}, **own)
    file = f"/api/files/{sent['a.txt'].file_id}"
    api.post(f"{file}/jobs")
    api.post(f"{batch}/jobs", json={"kind": "document"})
    bench.drain()
    assert unzipped(api.get(f"{batch}/zip")) == {"a.txt": "One\n"}
    assert (model_server.requests, bench.count("passages")) == ([], 0)
    (job,) = rows(api.get(f"{batch}/jobs"))
    assert (own | {"kind": "document", "keep": []}).items() <= job["settings"].items()
    assert "webhook_secret" not in job["settings"]
    assert api.post(f"{file}/jobs?inherit=false").json()["settings"]["drop"] == []


def test_a_paused_batch_gives_no_zip_that_would_pass_for_the_whole(bench):
    api, batch, sent = new_batch(bench, {"a.txt": "One\n", "b.txt": "Two\n"})
    bench.drain(f"job_id = '{sent['a.txt'].job_id}'")
    bench.sql("UPDATE jobs SET status = 'paused' WHERE finished_at IS NULL")
    refused = api.get(f"{batch}/zip")
    assert refused.status_code == 409
    assert "1 paused" in refused.json()["detail"]


def test_a_retried_batch_counts_repeated_lines_over_all_its_files(bench, monkeypatch):
    api = bench.api()
    batch_id = api.post("/api/batches", json={"files": 3}).json()["batch_id"]
    batch = f"/api/batches/{batch_id}"
    for name in "abc":
        text = f"Our footer\nStory {name}\n"
        bench.upload(f"{name}.txt", text, batch_id=batch_id, drop_repeated=3, **RULES)
    api.post(f"{batch}/cancel")
    with monkeypatch.context() as patch:
        # Workers that are done with each step as soon as they hear of it.
        patch.setattr(wakeups, "send", lambda *_: bench.drain("due_at <= now()"))
        api.post(f"{batch}/retry").raise_for_status()
    bench.drain()
    assert unzipped(api.get(f"{batch}/zip")) == {f"{n}.txt": f"Story {n}\n" for n in "abc"}


def test_a_batch_that_is_run_again_shares_a_new_budget(make_bench, model_server):
    bench = make_bench(model_server.env | {"PURIFY_PRICE": "1,1"})
    files = {"a.jsonl": jsonl(1, 1), "b.jsonl": jsonl(1, 2)}
    api, batch, _ = new_batch(bench, files, judge="llm", budget=1)
    bench.drain()
    first = api.get(batch).json()["cost"]["dollars"]
    bench.sql("UPDATE purses SET spent = 1")

    again = api.post(f"{batch}/jobs", json={"criteria": "Drop the menus."})
    assert again.json()["jobs"] == {"queued": 2}
    bench.drain()
    view = api.get(batch).json()
    assert view["jobs"] == {"done": 2}
    budgets = sorted(spent for (spent,) in bench.sql("SELECT spent FROM purses"))
    assert budgets == [pytest.approx(view["cost"]["dollars"] - first), 1]

    api.post(f"{batch}/jobs", json={"criteria": "Drop the dates.", "budget": 0})
    bench.drain()
    assert api.get(batch).json()["status"] == "paused"
    api.post(f"{batch}/resume", json={"budget": 1})
    bench.drain()
    assert api.get(batch).json()["jobs"] == {"done": 2}


def test_the_command_runs_again_labels_and_deletes_a_whole_batch(cluster, tmp_path):
    key, folder = cluster.new_key(), tmp_path / "corpus"
    client, env = cluster.client(key), {"PURIFY_URL": cluster.url, "PURIFY_API_KEY": key}

    def run(*arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)), env=env, catch_exceptions=False)

    folder.mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text(f"Menu\nStory {name}\nAdvert\n")
    with pytest.raises(purify.ServiceError, match="need a model") as refused:
        client.upload_folder(folder, "Drop the menus.")
    assert "--batch-id" not in str(refused.value)
    assert not cluster.sql("SELECT FROM batches WHERE owner = :it", it=cluster.caller(key).owner)

    batch_id = client.upload_folder(folder, keep=["Story"], drop=["Menu"], **RULES).batch_id
    assert run("again", batch_id, "--drop", ".", "--wait").exit_code == 0
    assert client.download_batch(batch_id, tmp_path / "back") == []
    assert [path.read_text() for path in sorted(tmp_path.glob("back/*"))] == [
        "Story a\n",
        "Story b\n",
    ]

    jobs = client.batch_jobs(batch_id)
    assert client.wait(client.purify_again(jobs[0].file_id).job_id).settings["keep"] == ["Story"]
    assert 'keep=["Story"], drop=["."], index=false' in run("jobs", jobs[0].job_id).stdout
    jobs = client.batch_jobs(batch_id)
    for job in jobs:
        cluster.http(key).post(f"/api/jobs/{job.job_id}/corrections", json={"restore": [[3, 3]]})
    labels = map(json.loads, run("jobs", batch_id, "--labels").stdout.splitlines())
    assert [(label["id"], label["junk"]) for label in labels] == [("a.txt", [1]), ("b.txt", [1])]

    assert jobs[0].file_id in run("jobs", jobs[0].job_id, "--delete").stderr
    assert run("jobs", batch_id, "--delete").exit_code == 0
    assert list(client.jobs()) == []
    assert not any((cluster.folder / "storage/uploads" / job.file_id).exists() for job in jobs)
    with pytest.raises(purify.ServiceError, match="no such batch"):
        client.batch(batch_id)


def test_a_batch_without_files_is_not_waited_for(cluster):
    batch_id = cluster.http().post("/api/batches", json={"files": 2}).json()["batch_id"]
    batch = cluster.client().wait_batch(batch_id, timeout=0)
    assert (batch.status, batch.jobs, batch.missing) == ("incomplete", {}, 2)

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
        api.post(f"/api/files/{sent[name].file_id}/jobs?inherit=true", json=settings)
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
    assert list(unzipped(api.get(f"{batch}/zip"))) == ["a.jsonl"]

    api.post(f"{batch}/retry")
    bench.drain()
    view = api.get(batch).json()
    assert (view["status"], view["files_with_failures"]) == ("done", 1)
    assert (view["counts"]["documents"], view["counts"]["failed"]) == (8, 1)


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

    again = api.post(f"{batch}/jobs?inherit=true", json={"criteria": "Drop the menus."})
    assert again.json()["jobs"] == {"queued": 2}
    bench.drain()
    view = api.get(batch).json()
    assert view["jobs"] == {"done": 2}
    budgets = sorted(spent for (spent,) in bench.sql("SELECT spent FROM purses"))
    assert budgets == [pytest.approx(view["cost"]["dollars"] - first), 1]

    api.post(f"{batch}/jobs", json={"criteria": "Drop the dates.", "budget": 0, "index": False})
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
    assert (batch.jobs, batch.missing) == ({}, 2)

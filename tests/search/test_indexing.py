import json
import socket

import numpy as np
import pytest
from aiohttp import web

from purify.workers.files import retention
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.scheduler.leases import lock_job
from purify.workers.search.embedding.base import NoVectors
from purify.workers.search.embedding.endpoint import EndpointEmbedder
from purify.workers.search.index import vectors
from purify.workers.search.settings import SearchSettings
from purify.workers.tasks import index, plan
from tests.search.texts import CAT, HARBOUR, chronicle
from tests.support.command import run_purify
from tests.support.service import until

CLEANING = "kind != 'index'"


def test_every_keyword_comes_before_any_vector(bench, endpoint, monkeypatch):
    monkeypatch.setattr(plan, "_MOST_PIECES", 1)
    bench.upload("many.jsonl", (json.dumps({"text": CAT, "pad": "x" * 300_000}) + "\n") * 8)
    bench.drain(CLEANING)
    ((parts,),) = bench.sql("SELECT parts_planned FROM jobs")
    assert parts > 1
    kinds = [remark.split()[1] for remark in bench.drain()]
    assert kinds == ["passages"] * parts + ["vectors"] * parts


def test_a_long_part_gives_way_and_embeds_each_passage_once(bench, endpoint, monkeypatch):
    monkeypatch.setattr(index, "_TURN_SECONDS", 0)
    bench.upload("long.txt", chronicle(300))
    bench.drain(CLEANING)
    bench.step()
    assert bench.names("marker300", 1) == ["long.txt"]
    assert "no vectors yet" in bench.search("marker300").notice
    endpoint.texts.clear()
    assert bench.step() == "32 vectors; giving way"
    bench.drain()
    assert len(endpoint.texts) == len(set(endpoint.texts)) == bench.count("passages") > 96
    assert bench.search("marker300").notice is None


def test_a_newer_job_replaces_passages_and_deleting_removes_them(bench, endpoint):
    record = json.dumps({"text": CAT, "summary": HARBOUR}) + "\n"
    first = bench.add("a.jsonl", record)

    def index_first_again():
        with bench.service.transaction() as session:
            lifecycle.index(bench.service, session, lock_job(session, first.job_id))
        bench.drain()

    index_first_again()
    assert (bench.count("passages"), bench.count("vectors"), len(endpoint.texts)) == (2, 2, 2)

    lifecycle.purify_again(
        bench.service, bench.caller(), first.file_id, JobRequest(text_field="summary")
    )
    bench.drain()
    index_first_again()
    assert [hit.text for hit in bench.search("cat harbour", 5).results] == [HARBOUR.strip()]

    retention.delete_file(bench.service, bench.caller(), first.file_id)
    assert [bench.count(table) for table in ("sources", "passages", "vectors")] == [0, 0, 0]


def test_a_file_deleted_while_it_is_embedded(bench, endpoint):
    upload = bench.upload("a.txt", CAT)
    bench.drain("NOT (kind = 'index' AND number > 0)")

    class Deleting:
        name, revision, batch_size = "wide", None, 8

        def embed(self, texts):
            retention.delete_file(bench.service, bench.caller(), upload.file_id)
            return np.ones((len(texts), 4))

    assert vectors.embed_batch(bench.service, Deleting(), bench.sql("SELECT id FROM sources")[0][0])
    assert bench.count("vectors") == 0


def test_an_endpoint_that_takes_few_texts_gets_few(endpoint):
    texts = [f"word{number}" for number in range(32)]
    model = EndpointEmbedder(SearchSettings.read())
    at_once = model.embed(texts)
    endpoint.most_texts = 10
    assert (model.embed(texts) == at_once).all()
    assert model.batch_size == 8
    endpoint.most_texts = 0
    with pytest.raises(NoVectors, match="HTTP 400") as caught:
        model.embed(texts)
    assert "key" not in str(caught.value).lower()
    assert model.batch_size == 8


def test_a_long_passage_is_halved_and_the_batches_stay_large(endpoint):
    def refusal():
        message = "input (900 tokens) is too large to process"
        return web.json_response({"error": {"message": message}}, status=500)

    model = EndpointEmbedder(SearchSettings.read())
    endpoint.answers = [refusal(), refusal()]
    assert len(model.embed(["cat " * 20 + "dog " * 20, "fox"])) == 2
    assert endpoint.texts == [("cat " * 20).strip(), ("dog " * 20).strip(), "fox"]
    assert model.batch_size > 2


def test_an_endpoint_that_fails_costs_only_vectors_and_is_caught_up(bench, endpoint, monkeypatch):
    monkeypatch.setenv("PURIFY_EMBEDDING_API_KEY", "own")
    endpoint.answers += [web.Response(status=503), web.Response(status=401)]
    bench.upload("a.txt", CAT)
    waited, gave_up = bench.drain()[-2:]
    assert "waiting" in waited
    assert "HTTP 401" in gave_up
    assert bench.sql("SELECT status, index_error FROM jobs") == [("done", None)]

    for answer in [web.Response(text="<html>"), web.json_response({"data": [{"embedding": []}]})]:
        endpoint.answers.append(answer)
        found = bench.search("windowsill")
        assert found.results[0].filename == "a.txt"
        assert "did not answer with a vector" in found.notice

    bench.add("b.txt", HARBOUR)
    assert bench.names("kitten", 1) == ["a.txt"]
    assert bench.names("船", 1) == ["b.txt"]
    assert endpoint.keys == {"Bearer own"}


def test_a_silent_endpoint_is_waited_for_once(bench, monkeypatch):
    bench.add("a.txt", CAT)
    monkeypatch.setattr("purify.workers.search.embedding.endpoint._URGENT_SECONDS", 0.2)
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "wide")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("PURIFY_EMBEDDING_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        until(lambda: "does not answer" in bench.search("windowsill").notice)
        assert bench.names("windowsill") == ["a.txt"]
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_another_model_is_refused_until_reindex(bench, endpoint, monkeypatch):
    bench.add("a.txt", CAT)
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "narrow")
    bench.add("b.txt", HARBOUR)
    found = bench.search("harbour")
    assert [hit.filename for hit in found.results] == ["b.txt"]
    assert "wide (256 dimensions), not narrow: run `purify reindex`" in found.notice

    unnamed = run_purify("reindex", env={"PURIFY_EMBEDDING_MODEL": ""})
    assert (unnamed.returncode, "made with the model wide" in unnamed.stderr) == (2, True)
    endpoint.answers.append(web.Response(status=404))
    assert run_purify("reindex").returncode == 2
    assert bench.count("vectors") == 2

    assert "It replaces wide" in run_purify("reindex", check=True).stderr
    assert bench.sql("SELECT name, dimensions FROM embedding_model") == [("narrow", 32)]
    assert bench.count("vectors") == bench.count("passages")
    found = bench.search("猫", 1)
    assert (found.results[0].filename, found.results[0].found_by) == ("a.txt", "meaning")
    assert found.notice.startswith("No text has these words")
    assert bench.search("windowsill", 1).notice is None


def test_an_older_jobs_late_steps_do_not_undo_a_newer_job_without_an_index(bench):
    sent = bench.upload("a.txt", "The ferry leaves at noon.\n")
    bench.drain("kind <> 'index'")
    bench.api().post(f"/api/files/{sent.file_id}/jobs", json={"index": False})
    bench.drain("kind <> 'index'")
    assert bench.drain() == ["the file has a newer output"]
    assert bench.count("passages") == 0


def test_a_correction_made_in_an_older_job_reaches_search(bench):
    sent, api = bench.add("a.txt", "The ferry leaves at noon.\nA walrus sleeps.\n"), bench.api()
    api.post(f"/api/files/{sent.file_id}/jobs?inherit=true", json={})
    bench.drain()
    assert bench.names("walrus") == ["a.txt"]
    api.post(f"/api/jobs/{sent.job_id}/corrections", json={"delete": [[2, 2]]})
    bench.drain()
    assert (bench.names("walrus"), bench.names("ferry")) == ([], ["a.txt"])

"""LLM jobs through the API and real workers."""

import json

import pytest

from tests.llm.texts import pages
from tests.support.service import until


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in pages(900)))
    return path


def assert_cleaned(client, upload, folder):
    assert client.wait(upload.job_id).status == "done"
    client.download(upload.file_id, folder / "out.jsonl")
    texts = [json.loads(row)["text"] for row in (folder / "out.jsonl").read_text().splitlines()]
    assert texts == ["".join(x for x in t.splitlines(True) if "JUNK" not in x) for t in pages(900)]


def test_a_job_pauses_at_its_budget_resumes_and_is_paid_once(own_cluster, model_server, corpus):
    def billed():
        return (model_server.prompt_tokens + 2 * model_server.completion_tokens) / 1e6

    model_server.latency = 0.05
    client = own_cluster(model_server.env | {"PURIFY_PRICE": "1,2"}, workers=2).client()
    upload = client.upload_file(corpus, budget=0.04, index=False)
    until(lambda: client.job(upload.job_id).status == "paused")
    assert 0.02 < billed() <= 0.04
    client.resume(upload.job_id, budget=1)
    assert_cleaned(client, upload, corpus.parent)
    assert client.job(upload.job_id).cost["dollars"] == pytest.approx(billed())
    assert_cleaned(client, client.upload_file(corpus, index=False), corpus.parent)
    assert sum(len(request.lines) for request in model_server.requests) == 9000


def test_a_batch_outlives_the_worker_that_sent_it(own_cluster, model_server, corpus):
    model_server.batches_finish = False
    cluster = own_cluster(model_server.env | {"PURIFY_BATCH": "1", "PURIFY_LEASE_SECONDS": "3"})
    client = cluster.client()
    upload = client.upload_file(corpus, index=False)
    waiting = "SELECT count(*) FROM verdicts WHERE note ? 'batch'"
    until(lambda: cluster.sql(waiting) == [(900,)] and model_server.batches)
    cluster.workers[0].kill()
    cluster.start_worker()
    model_server.batches_finish = True
    assert_cleaned(client, upload, corpus.parent)
    sent = [model_server.files[batch["input_file_id"]] for batch in model_server.batches.values()]
    assert sum(file.count(b"Sentence 1 of") for file in sent) == 900

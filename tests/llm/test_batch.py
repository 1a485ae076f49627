import asyncio

import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import ModelError, Paused
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.provider_batch import queue
from purify.pipelines.judges.llm.provider_batch.api import ProviderBatchApi
from tests.llm.texts import assert_right, page, pages
from tests.support.model_server import Refusal, junk_lines


@pytest.mark.parametrize(("limit", "value"), [("MOST_ROWS", 4), ("MOST_BYTES", 6200)])
def test_batches_are_split_at_the_limits_and_matched_by_id(
    ask, model_server, monkeypatch, limit, value
):
    monkeypatch.setattr(queue, limit, value)
    texts = [page(f"subject {n}", n + 1) for n in range(10)]
    assert_right(ask(*texts, batch=True, share=False), texts)
    files = [model_server.files[batch["input_file_id"]] for batch in model_server.batches.values()]
    assert len(files) == 3
    assert all(
        (file.count(b"\n") if limit == "MOST_ROWS" else len(file)) <= value for file in files
    )
    assert [request.batched for request in model_server.requests] == [True] * 10


def test_missing_expired_and_useless_rows_are_asked_again(ask, model_server):
    model_server.batch_losses = ["missing", "expired"]
    model_server.script = ["cut", "prose", "500", "cut"]
    texts = [page("whales", 300), *pages(40), "JUNK\n"]
    verdicts = ask(*texts, batch=True, window_tokens=1200)
    assert_right(verdicts, texts)
    usage = sum((verdict.usage for verdict in verdicts), Usage())
    assert usage.prompt_tokens == model_server.prompt_tokens
    assert model_server.requests[-1].batched
    assert "1:JUNK" in [request.text.partition("\n(")[0] for request in model_server.requests]


def test_a_row_that_never_gets_a_verdict_fails_alone(ask, model_server):
    model_server.rule = lambda request: "Hm." if "poison" in request.text else junk_lines(request)
    failed, *others = ask("poison", *pages(3), batch=True)
    assert "'Hm.'" in failed.reason
    assert_right(others, pages(3))


@pytest.mark.parametrize("id_was_stored", [True, False])
def test_a_restart_picks_the_batch_up(ask, with_judge, model_server, monkeypatch, id_was_stored):
    async def submit_and_die(judge):
        call = asyncio.create_task(judge.ajudge([Document(text) for text in pages(50)]))
        await polled.wait()
        call.cancel()

    async def never(*_):
        polled.set()
        await asyncio.Event().wait()

    async def start_and_forget(api, file):
        await api._server.client.batches.create(
            input_file_id=file, endpoint="/v1/chat/completions", completion_window="24h"
        )

    polled = asyncio.Event()
    with monkeypatch.context() as patch:
        patch.setattr(ProviderBatchApi, "results", never)
        if not id_was_stored:
            patch.setattr(ProviderBatchApi, "start", start_and_forget)
        with_judge(submit_and_die, batch=True)
    assert_right(ask(*pages(50)[::-1], batch=True), pages(50)[::-1])
    assert len(model_server.batches) == 1


def test_a_batch_keeps_to_the_budget(ask, model_server):
    with pytest.raises(Paused):
        ask(*pages(60), batch=True, share=False, budget=0.01, price=(1, 1))
    assert 0.007 < (model_server.prompt_tokens + model_server.completion_tokens) / 1e6 <= 0.01
    assert_right(ask(*pages(60), batch=True, share=False), pages(60))
    assert len(model_server.requests) == 60


def test_a_batch_over_the_queue_limit_is_sent_in_smaller_ones(ask, model_server):
    model_server.batch_limit = 12
    assert_right(ask(*pages(40), batch=True, share=False), pages(40))
    assert len(model_server.requests) == 40


def test_azure_gets_files_that_expire_and_a_full_queue_is_waited_for(
    ask, model_server, monkeypatch
):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", model_server.url)
    full = Refusal(400, "The limit has been surpassed.", "token_limit_exceeded")
    model_server.batch_refusals = [full] * 6 + [Refusal(429, "Slow down.")]
    assert_right(ask(*pages(8), batch=True), pages(8))
    (batch,) = model_server.batches.values()
    assert batch["output_expires_after"] == {"anchor": "created_at", "seconds": 2592000}
    assert model_server.file_seconds == ["2592000"] * 8
    assert model_server.files.keys() == {batch["input_file_id"], batch["output_file_id"]}


def test_an_empty_balance_never_uses_up_a_documents_rounds(ask, model_server):
    model_server.script = [Refusal(400, "Your credit balance is too low.")] * 5
    for _ in range(5):
        with pytest.raises(Paused, match="quota"):
            ask(page("owls"), batch=True)
    assert_right(ask(page("owls"), batch=True), [page("owls")])


def test_a_server_without_the_batch_api_says_so(ask, model_server):
    with pytest.raises(ModelError, match="leave out --batch"):
        ask("a", batch=True, base_url=model_server.url + "/elsewhere")

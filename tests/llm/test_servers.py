"""The habits of real servers, as their sources and manuals describe them."""

import pytest

from purify.pipelines.core.errors import ModelError
from purify.pipelines.judges.llm.provider.truncation import TruncationCheck
from tests.llm.texts import assert_right, page, pages
from tests.support.model_server import Refusal, Reply, junk_lines


@pytest.mark.parametrize("truncates", [False, True])
def test_a_window_over_the_context_is_halved_and_remembered(ask, model_server, truncates):
    model_server.context, model_server.truncates = 900, truncates
    texts = [page("whales", 900), *pages(60)]
    assert_right(ask(*texts, concurrency=1), texts)
    model_server.requests.clear()
    assert_right(ask(*texts), texts)
    assert not model_server.requests


def test_a_small_silent_loss_is_caught_at_a_usual_context(ask, model_server):
    model_server.context, model_server.truncates = 2048, True
    model_server.script = ["none"]
    answer = model_server.answer

    async def exact(request):
        status, body, headers = await answer(request)
        if len(model_server.requests) == 1:
            body["usage"]["prompt_tokens"] = 2048
        return status, body, headers

    model_server.answer = exact
    assert_right(ask(page("whales", 190)), [page("whales", 190)])


def test_an_honest_count_that_is_round_is_not_taken_for_a_cut():
    def was_cut(read, share=0.75):
        return check.was_cut(read, round(read / share), round(0.6 * read / share))

    check = TruncationCheck()
    assert not any(map(was_cut, [700, 2000, 2048, 1990, 4096]))
    check = TruncationCheck()
    assert was_cut(2000)  # A first reply leaves it open. Its halves show how the server counts.
    assert not any(map(was_cut, [1100, 1150, 1990, 2000]))
    assert was_cut(2048, share=0.65)
    assert was_cut(2030, share=0.74)
    assert not was_cut(3001)


def test_a_line_over_the_context_loses_its_middle_and_is_counted(ask, model_server):
    model_server.context = 700
    for _ in ("asked", "stored"):
        (verdict,) = ask("fine\n" + "word " * 2000 + "JUNK\n", abridge=False)
        assert (verdict.deleted, verdict.oversized) == ({2: "llm"}, 1)


def test_a_context_smaller_than_the_instructions_stops_the_run(ask, model_server):
    model_server.context = 100
    with pytest.raises(ModelError, match="larger context"):
        ask(*pages(20))


@pytest.mark.parametrize(
    "habit",
    [
        {"usage": False},
        {"count": lambda text: len(text.split())},
        {"count": lambda text: len(text)},
    ],
)
def test_a_server_may_count_tokens_differently_or_not_at_all(ask, model_server, habit):
    vars(model_server).update(habit)
    (verdict,) = ask(page("whales", 150), price=(1, 1))
    assert_right([verdict], [page("whales", 150)])
    assert len(model_server.requests) == 1
    assert verdict.usage.dollars > 0.001


def test_a_reasoning_model_under_any_name_gets_the_fields_it_takes(ask, model_server):
    def reasoner(request):
        if "max_tokens" in request.body:
            return Refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if "temperature" in request.body:
            return Refusal(400, "Unsupported value: 'temperature' does not support 0.")
        if request.body["max_completion_tokens"] < 6000:
            return Reply("", "length", {"reasoning_content": "Let me see"})
        return junk_lines(request)

    model_server.rule = reasoner
    assert_right(ask(*pages(3), share=False), pages(3))
    assert {len(request.lines) for request in model_server.requests} == {10}


def test_a_known_reasoning_model_gets_them_at_once(ask, model_server):
    ask("a", model="gpt-5-mini")
    assert model_server.requests[0].body.keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("sign", "field"),
    [
        ({"timings": {}}, "grammar"),
        ({"prompt_logprobs": None}, "structured_outputs"),
        ({"system_fingerprint": "fp_ollama"}, "response_format"),
    ],
)
def test_replies_are_constrained_where_they_can_be_until_it_is_refused(
    ask, model_server, sign, field
):
    model_server.extra, model_server.script = sign, [None, None, Refusal(400, f"Bad {field}.")]
    assert_right(ask(*pages(3), share=False, concurrency=1), pages(3))
    assert [field in request.body for request in model_server.requests] == [
        False,
        True,
        True,
        False,
    ]


def test_extra_fields_are_passed_on_and_null_removes_one_of_ours(ask, model_server):
    ask("a", extra_body={"enable_thinking": False, "temperature": None, "max_completion_tokens": 9})
    body = model_server.requests[0].body
    assert body.keys() == {"model", "messages", "enable_thinking", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("", "/openai/v1/chat/completions"),
        ("2024-10-21", "/openai/deployments/stand-in/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azure(ask, model_server, monkeypatch, version, path):
    model_server.key = "azure-key"
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", model_server.url.removesuffix("v1"))
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    model_server.script = ['{"delete": "3,6,9"}']
    assert_right(ask(page("owls"), base_url=None), [page("owls")])
    assert model_server.requests[0].path == path
    assert model_server.requests[0].body["response_format"]["json_schema"]["strict"]

"""Each provider's replies and way of billing, through the judge and the assistant."""

import asyncio
from dataclasses import replace

import pytest

from purify.db.spending import spent_in_all
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import PurifyError
from purify.pipelines.judges.llm.chat import model as chat_model
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.llm.live import sender
from purify.pipelines.judges.llm.provider import prices
from purify.pipelines.options.llm import LlmSettings
from purify.workers.assistant import chat, conversations
from purify.workers.assistant.events import EntryPoint
from tests.assistant.conftest import Turn
from tests.llm.texts import assert_right, pages
from tests.support.model_server import Refusal, Reply
from tests.support.providers import HABITS, PRICE, PlayedProvider
from tests.support.scripted_model import call, script, teach

ERRAND = script(call("file_manager", action="list"), "There are none.")


@pytest.fixture(scope="module")
def provider():
    with PlayedProvider() as server:
        yield server


@pytest.fixture(scope="module")
def caller(new_user):
    return new_user().caller


@pytest.fixture(autouse=True)
def afresh(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(chat_model, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(chat_model, "_dialects", {})
    prices._listing.cache_clear()


def settings_for(provider, **more):
    usual = {"model": provider.habits.model, "base_url": provider.url, "cache": False}
    return LlmSettings(**usual | {"price": None if provider.habits.price_list else PRICE} | more)


def judge(provider, texts, **settings):
    """The verdicts, or the error that stopped it; and what it says it spent."""

    async def main():
        chosen = LlmJudge(settings_for(provider, share=False, **settings))
        try:
            return await chosen.ajudge([Document(text) for text in texts]), chosen.spent
        except PurifyError as error:
            return error, chosen.spent
        finally:
            await chosen.aclose()

    return asyncio.run(main())


@pytest.fixture
def converse(provider, chat_cluster, caller, monkeypatch):
    """Starts a conversation, and gives a function that says something in it."""
    service = chat_cluster.service

    def start(**settings):
        update = {"llm": settings_for(provider, **settings)}
        monkeypatch.setattr(service, "settings", service.settings.model_copy(update=update))
        conversation = conversations.create(service, caller).conversation_id

        async def say(message):
            events = chat.say(service, caller, conversation, message, EntryPoint())
            return Turn([event.model_dump() async for event in events])

        return lambda message: asyncio.run(say(message))

    return start


OUTCOMES = {
    **dict.fromkeys(["success", "thinking", "throttle", "overload"], "answers"),
    **dict.fromkeys(["empty balance", "spending cap"], "pauses"),
    "too long": "shortens",
    "bad key": "stops",
}
REPLIES = [
    (name, reply)
    for name, habits in HABITS.items()
    for reply in ["success", "thinking", *habits.refusals]
]


@pytest.mark.parametrize(("name", "reply"), REPLIES)
def test_each_reply_has_the_right_outcome(provider, converse, name, reply):
    """At an address that says nothing of the provider, as behind a proxy."""
    provider.play(name, thinks=600 * (reply == "thinking"))
    refusal, outcome, texts = provider.habits.refusals.get(reply), OUTCOMES[reply], pages(3, 40)

    provider.script = [refusal]
    verdicts, _ = judge(provider, texts, concurrency=1)
    lines = [len(request.lines) for request in provider.requests]
    say = converse()
    say(teach("Some more words. " * 500 if outcome == "shortens" else "Hello.", "Noted."))
    if outcome == "shortens":
        say("Go on.")
    provider.script = [refusal]
    turn = say(ERRAND)

    if outcome in ("answers", "shortens"):
        assert_right(verdicts, texts)
        assert set(lines) == ({40} if outcome == "answers" else {40, 20})
        assert len(lines) <= (4 if outcome == "answers" else 7)
        assert (turn.text, turn.all("error")) == ("There are none.", [])
        assert turn.one("tool_result")["success"]
        assert bool(turn.all("notice")) == (outcome == "shortens")
    else:
        error, words = {"pauses": ("Paused", "quota"), "stops": ("ModelError", "API_KEY")}[outcome]
        assert (type(verdicts).__name__, lines) == (error, [40])
        assert words in str(verdicts)
        assert words in turn.one("error")["message"]


@pytest.mark.parametrize("name", list(HABITS)[:7])
def test_the_dollars_are_the_providers_and_stay_in_the_budget(
    provider, converse, monkeypatch, name
):
    provider.play(name, thinks=50_000 if name == "DashScope" else 3000)
    provider.be_known_by_address(monkeypatch)
    budget = prices.dollars(settings_for(provider), 10_000, 40_000)
    error, spent = judge(provider, pages(40, 60), budget=budget)
    assert "stopped at the budget" in str(error)
    assert spent.dollars == pytest.approx(provider.bill, rel=1e-6)
    assert 0.8 * budget < provider.bill <= budget

    provider.bill, budget = 0, budget / 2
    turn = converse(budget=budget)(script(*[call("file_manager", action="list")] * 12))
    assert turn.one("meter")["dollars"] == pytest.approx(provider.bill, rel=1e-6)
    assert 0.7 * budget < provider.bill <= budget
    assert "budget" in turn.one("error")["message"]


@pytest.mark.parametrize(
    ("name", "model"), [("Gemini", "my-alias"), ("OpenAI", "my-alias"), ("Anthropic", "my-alias")]
)
def test_thinking_and_cache_writes_are_counted_under_any_name(provider, name, model):
    provider.play(name, thinks=5000)
    verdicts, spent = judge(provider, pages(4), model=model, price=(1, 4))
    assert_right(verdicts, pages(4))
    prompt = provider.prompt_tokens * (1.25 if name == "OpenAI" else 1)
    assert spent.dollars == pytest.approx((prompt + 4 * provider.completion_tokens) / 1e6)


@pytest.mark.parametrize("cap", [None, {"max_tokens": 100}])
def test_a_model_that_never_ends_its_thinking_stops_the_run_early(provider, cap):
    provider.play("Gemini", thinks=30_000)
    error, _ = judge(provider, pages(20, 40), concurrency=2, extra_body=cap)
    assert "lower its reasoning_effort" in str(error)
    assert len(provider.requests) <= 45


def test_a_server_that_passes_the_cap_has_more_set_aside_for_it(provider):
    provider.play("DashScope", thinks=20_000)
    error, _ = judge(provider, pages(40), budget=0.5, concurrency=4)
    assert "stopped at the budget" in str(error)
    assert provider.bill <= 0.5


def test_openai_is_told_not_to_cache_the_judges_prompts(provider, monkeypatch):
    provider.play("OpenAI")
    provider.be_known_by_address(monkeypatch)
    provider.script = [None, Refusal(400, "Unknown parameter: 'prompt_cache_options'.")]
    assert_right(judge(provider, pages(2), concurrency=1)[0], pages(2))
    assert ["prompt_cache_options" in r.body for r in provider.requests] == [True, True, False]


def test_dashscopes_throttle_is_known_by_its_address_too(provider, monkeypatch):
    provider.play("DashScope")
    provider.be_known_by_address(monkeypatch)
    provider.script = [HABITS["OpenAI"].refusals["empty balance"]]
    assert_right(judge(provider, pages(1))[0], pages(1))


def test_a_context_that_stays_crowded_halves_that_window_alone(provider):
    provider.play("llama.cpp")
    provider.script = [HABITS["llama.cpp"].refusals["overload"]] * sender.ATTEMPTS
    assert_right(judge(provider, pages(1))[0], pages(1))
    assert [len(request.lines) for request in provider.requests[-3:]] == [10, 5, 5]


@pytest.mark.parametrize(
    ("need", "effort", "route", "sent"),
    [
        ("none", None, "/v1/chat/completions", {"reasoning_effort": "none"}),
        ("none", "low", "/v1/responses", {"reasoning": {"effort": "low"}}),
        ("responses", None, "/v1/responses", {"max_output_tokens": 8192}),
    ],
)
def test_tools_go_the_way_that_the_model_takes_them(provider, converse, need, effort, route, sent):
    provider.play("OpenAI", thinks=100)
    provider.tools_need = need
    say = converse(extra_body=effort and {"reasoning_effort": effort}, budget=0.05)
    assert say(ERRAND).text == "There are none."
    before = len(provider.requests)
    turn = say(script([call("file_manager", action="list")] * 2, "Still none."))
    assert (turn.text, len(turn.all("tool_result"))) == ("Still none.", 2)
    assert [request.path for request in provider.requests[before:]] == [route] * 2
    assert sent.items() <= provider.requests[-1].body.items()
    assert turn.one("meter")["dollars"] == pytest.approx(provider.bill)


def test_reasoning_goes_back_as_the_server_wants_it(provider, converse):
    def sent_back():
        said = [each for each in provider.requests[-1].messages if each["role"] == "assistant"]
        return [each.get("reasoning_content") for each in said]

    provider.play("DeepSeek")
    say = converse()
    say("one")
    provider.thinks = 10
    say("two")
    assert say("three").text == "You said: three"
    assert sent_back() == [" ", "Let me see."]
    provider.play("vLLM")
    provider.script = [Refusal(400, "property 'reasoning_content' is unsupported")]
    assert say("four").text == "You said: four"
    assert sent_back() == [None] * 3


def test_openrouters_signed_thinking_goes_back_whole_within_its_turn(provider, converse):
    text = {"type": "reasoning.text", "index": 0}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "ab"]
    pieces = [text | {"text": "Let "}, text | {"text": "me see."}, text | {"signature": "s"}]
    function = {"name": "file_manager", "arguments": '{"action": "list"}'}
    message = {"tool_calls": [{"id": "c", "function": function}]}
    provider.play("OpenRouter")
    provider.script = [Reply(None, "tool_calls", message | {"reasoning_details": pieces + sealed})]
    say = converse()
    say("one")
    whole = text | {"text": "Let me see.", "signature": "s"}
    assert provider.requests[-1].messages[2]["reasoning_details"] == [whole, *sealed]
    say("two")
    assert provider.requests[-1].messages[2].keys() == {"role", "content", "tool_calls"}


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "Unrecognized request argument supplied: stream_options"),
        Refusal(400, "System role not supported"),
        Refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."),
    ],
)
def test_the_assistant_changes_a_field_that_is_refused(provider, converse, refusal):
    provider.play("vLLM")
    provider.script = [refusal]
    assert converse(budget=0.1)("hi").text == "You said: hi"
    first, second = provider.requests
    assert first.body != second.body


def test_a_conversation_keeps_the_rate_limit_and_is_in_the_totals(provider, converse, chat_cluster):
    def totals():
        with chat_cluster.service.transaction() as session:
            return spent_in_all(session)

    provider.play("vLLM")
    before, say = totals(), converse(rpm=120)
    say("hi")
    say(ERRAND)
    after = totals()
    assert provider.requests[-1].at - provider.requests[0].at > 0.5
    assert after.requests - before.requests == 3
    assert after.prompt_tokens - before.prompt_tokens == provider.prompt_tokens
    assert after.dollars - before.dollars == pytest.approx(provider.bill, abs=1e-8)


def test_a_budget_needs_a_price(provider, converse):
    provider.play("vLLM")
    assert "--price" in converse(budget=1, price=None)("hi").one("error")["message"]
    assert not provider.requests


@pytest.mark.parametrize(
    ("name", "model", "by_address", "context"),
    [
        ("OpenRouter", "anthropic/claude-haiku-4.5", True, 200_000),
        ("OpenRouter", "anthropic/claude-haiku-4.5", False, 200_000),
        ("Gemini", "models/gemini-3.5-flash-lite", True, 1_000_000),
        ("DeepSeek", "deepseek-flash", False, 1_000_000),
        ("DashScope", "deepseek-flash", True, None),
        ("Ollama", "deepseek-r1", True, None),
        ("Ollama", "deepseek-r1:8b", False, None),
        ("vLLM", "deepseek-r1-distill-qwen-7b", False, None),
        ("vLLM", "Qwen/Qwen3-Coder", False, None),
    ],
)
def test_context_and_price_are_the_providers_own(
    provider, monkeypatch, name, model, by_address, context
):
    provider.play(name)
    if by_address:
        provider.be_known_by_address(monkeypatch)
    settings = replace(settings_for(provider), model=model, price=None)
    assert prices.published_context(settings) == context
    assert (prices.dollars(settings, 1, 1) is None) == (context is None)

"""A server with a small context, a model that thinks, and one thought that does not end."""

import pytest
from aiohttp import web

from purify.pipelines.core.verdict import NoVerdict
from tests.llm.texts import assert_right, pages
from tests.support.model_server import ModelServer, Refusal, Reply, junk_lines

THOUGHT = {"reasoning": "Let me see."}


@pytest.fixture
def model_server():
    async def listing(_http):
        return web.json_response({"data": [{"id": "stand-in", "max_model_len": server.limit}]})

    def think(request):
        cap, limit = request.body.get("max_tokens"), server.limit
        room = limit - server._prompt_tokens(request)
        if cap and cap > room:
            return Refusal(400, server.refusal.format(cap=cap, limit=limit))
        if server.thinks(request) > (cap or room):
            return Reply(None, "length", THOUGHT)
        return Reply(",".join(map(str, junk_lines(request))) or "none", message=THOUGHT)

    with ModelServer(rule=think, routes={("GET", "/v1/models"): listing}) as server:
        server.refusal = "max_tokens={cap} cannot be greater than max_model_len={limit}."
        yield server


@pytest.mark.parametrize(("limit", "failures"), [(4096, 1), (8192, 1), (16384, 0), (32768, 0)])
def test_one_long_thought_fails_at_most_its_own_document(ask, model_server, limit, failures):
    texts = pages(100, 3)
    texts[17] = "A riddle.\nJUNK\n"
    model_server.limit = limit
    model_server.thinks = lambda request: 10_000 if "riddle" in request.text else 300
    verdicts = ask(*texts, concurrency=4)
    failed = [n for n, verdict in enumerate(verdicts) if isinstance(verdict, NoVerdict)]
    assert failed == [17] * failures
    assert_right(verdicts[18:], texts[18:])
    assert len(model_server.requests) < 120
    others = (r for r in model_server.requests if "riddle" not in r.text)
    assert max(request.body.get("max_tokens", 0) for request in others) < 5000


def test_a_refusal_that_names_no_size_has_the_server_asked(ask, model_server):
    model_server.limit, model_server.thinks = 4096, lambda request: 300
    model_server.refusal = "Input length ({cap} tokens) exceeds the maximum allowed length"
    assert_right(ask(*pages(8, 3), concurrency=1), pages(8, 3))
    assert [request.status for request in model_server.requests].count(400) <= 2


def test_a_model_that_always_thinks_long_is_soon_given_room_at_once(ask, model_server):
    model_server.limit, model_server.thinks = 10**6, lambda request: 6000

    assert_right(ask(*pages(40, 3), concurrency=1), pages(40, 3))
    assert len(model_server.requests) <= 50


def test_a_prompt_that_is_too_long_for_sglang_is_halved(ask, model_server):
    def rule(request):
        if len(request.lines) > 30:
            return Refusal(400, "Input length (900 tokens) exceeds the maximum allowed length")
        return junk_lines(request)

    model_server.limit, model_server.rule = 10**6, rule
    assert_right(ask(*pages(2, 100)), pages(2, 100))

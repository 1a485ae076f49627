"""Stands in for the paid model: an HTTP server on loopback that speaks the OpenAI API.

    def test_it(model_server):
        model_server.rule = lambda request: [n for n, x in request.lines.items() if "ad" in x]
        run_purify("clean", path, env=model_server.env)
        assert len(model_server.requests) == 1

As a process, `python -m tests.support.model_server '{"latency": 1}'` prints its URL, and
`GET /stats` gives what it has seen.
"""

import asyncio
import json
import random
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field

import pytest

FAULTS = ("429", "500", "hang", "cut", "prose", "drop")


def count_tokens(text):
    return (len(text.encode(errors="replace")) + 3) // 4


@dataclass
class Request:
    body: dict
    headers: dict = field(default_factory=dict)
    path: str = ""
    at: float = field(default_factory=time.monotonic)
    batched: bool = False
    status: int | None = None
    fault: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return self.messages[-1].get("content") or ""

    @property
    def lines(self):
        """The numbered lines of the last message."""
        rows = (re.match(r"(\d+):(.*)", row) for row in self.text.splitlines())
        return {int(row[1]): row[2] for row in rows if row}


@dataclass
class Reply:
    content: str | None
    finish_reason: str = "stop"
    message: dict = field(default_factory=dict)
    """More fields of the message, such as `tool_calls`."""


@dataclass
class Refusal:
    status: int
    message: str = "refused"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    body: object = None
    """In place of the usual one."""


def junk_lines(request):
    return [number for number, text in request.lines.items() if "JUNK" in text]


@dataclass
class ModelServer:
    """Any field may be changed while it runs."""

    rule: object = junk_lines
    """From a Request to line numbers, a str, a Reply or a Refusal. It may be async."""
    latency: float = 0
    script: list = field(default_factory=list)
    """Used up first, one a request: a name in FAULTS, a Reply, a Refusal, or None for the rule."""
    fault_rate: float = 0
    retry_after: float | None = 0.05
    rpm: int | None = None
    tpm: int | None = None
    period: float = 60
    """The limits hold over any span of this many seconds, in proportion."""
    max_in_flight: int | None = None
    context: int | None = None
    truncates: bool = False
    """Over the context, drop the prompt's first lines in silence instead of refusing."""
    usage: bool = True
    count: object = count_tokens
    key: str | None = None
    model: str | None = None
    """If set, any other model is unknown."""
    extra: dict = field(default_factory=dict)
    """More fields for every completion."""
    routes: dict = field(default_factory=dict)
    """More aiohttp handlers, given before the start: {("POST", "/v1/embeddings"): handler}."""
    batches_finish: bool = True
    batch_limit: int = 50_000
    batch_losses: list = field(default_factory=list)
    """Used up one a batch row: "missing", "expired" or None."""
    batch_refusals: list = field(default_factory=list)
    """Used up one a batch that is to be made."""
    file_seconds: list = field(default_factory=list)
    """The life that each uploaded file was given."""

    def __post_init__(self):
        self.requests, self.files, self.batches = [], {}, {}
        self.in_flight = self.most_in_flight = 0
        self._admitted, self._admitted_tokens = deque(), 0
        self._random = random.Random(0)

    @property
    def env(self):
        """What points Purify at this server."""
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key or "test",
            "PURIFY_MODEL": self.model or "stand-in",
            "PURIFY_TOKENIZER": "estimate",
        }

    @property
    def prompt_tokens(self):
        return sum(request.prompt_tokens for request in self.requests)

    @property
    def completion_tokens(self):
        return sum(request.completion_tokens for request in self.requests)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._runner = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        from aiohttp import web

        from tests.support.model_batches import batch_routes

        app = web.Application(client_max_size=1 << 28)
        routes = {
            ("POST", "/{prefix:.*}chat/completions"): self._chat,
            ("GET", "/stats"): self._log,
        }
        for (method, path), handler in (routes | batch_routes(self) | self.routes).items():
            app.router.add_route(method, path, handler)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        return runner

    async def _log(self, http):
        from aiohttp import web

        names = ("at", "status", "fault", "prompt_tokens", "completion_tokens")
        log = [{name: getattr(request, name) for name in names} for request in self.requests]
        return web.json_response({"requests": log, "most_in_flight": self.most_in_flight})

    async def _chat(self, http):
        from aiohttp import web

        assert http.content_type == "application/json"
        request = Request(await http.json(), dict(http.headers), http.path_qs)
        self.requests.append(request)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            status, body, headers = await self.answer(request)
        finally:
            self.in_flight -= 1
        if request.fault == "drop":
            http.transport.abort()
        if status == 200 and request.body.get("stream"):
            return web.Response(text=_events(body), content_type="text/event-stream")
        return web.json_response(body, status=status, headers=headers)

    async def answer(self, request):
        """The status, body and headers for one request, live or in a batch."""
        tokens = self._prompt_tokens(request)
        while self.truncates and tokens > self.context and request.text:
            request.messages[-1]["content"] = request.text.partition("\n")[2]
            tokens = min(self._prompt_tokens(request), tokens)
        reply = self._refusal(request, tokens) or await self._reply(request)
        if isinstance(reply, Refusal):
            request.status = reply.status
            error = {"message": reply.message, "type": reply.code, "code": reply.code}
            return reply.status, reply.body or {"error": error}, reply.headers
        request.status, request.prompt_tokens = 200, tokens
        request.completion_tokens = self.count(reply.content or "")
        message = {"role": "assistant", "content": reply.content} | reply.message
        body = {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": request.body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        }
        if self.usage:
            body["usage"] = {
                "prompt_tokens": tokens,
                "completion_tokens": request.completion_tokens,
                "total_tokens": tokens + request.completion_tokens,
            }
        return 200, body | self.extra, {}

    def _prompt_tokens(self, request):
        return 3 + sum(4 + self.count(m.get("content") or "") for m in request.messages)

    def _refusal(self, request, tokens):
        sent = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if (
            self.key
            and not request.batched
            and self.key not in (sent, request.headers.get("api-key"))
        ):
            return Refusal(401, "Incorrect API key provided.", "invalid_api_key")
        if self.model and request.body["model"] != self.model:
            return Refusal(404, "The model does not exist.", "model_not_found")
        if self.context and tokens > self.context:
            message = f"This model's maximum context length is {self.context} tokens."
            return Refusal(400, message, "context_length_exceeded")
        while self._admitted and self._admitted[0][0] <= request.at - self.period:
            self._admitted_tokens -= self._admitted.popleft()[1]
        share = self.period / 60
        if (
            (self.max_in_flight and self.in_flight > self.max_in_flight)
            or (self.rpm and len(self._admitted) + 1 > self.rpm * share)
            or (self.tpm and self._admitted_tokens + tokens > self.tpm * share)
        ):
            return self._too_many()
        self._admitted.append((request.at, tokens))
        self._admitted_tokens += tokens
        return None

    def _too_many(self):
        headers = {"Retry-After": str(self.retry_after)} if self.retry_after else {}
        return Refusal(429, "Rate limit reached.", "rate_limit_exceeded", headers)

    async def _reply(self, request):
        reply = self.script.pop(0) if self.script else None
        if reply is None and self._random.random() < self.fault_rate:
            reply = self._random.choice(FAULTS)
        if reply in FAULTS:
            request.fault = reply
            if reply == "hang":
                await asyncio.Event().wait()
            reply = {
                "429": self._too_many(),
                "cut": Reply("1,2,3,1", "length"),
                "prose": Reply("Delete 1 and 2 but keep 3."),
            }.get(reply, Refusal(500, "The server had an error."))
        if reply is None:
            reply = self.rule(request)
            reply = await reply if asyncio.iscoroutine(reply) else reply
        if not isinstance(reply, Reply | Refusal | str):
            reply = ",".join(map(str, reply)) or "none"
        if self.latency and not isinstance(reply, Refusal):
            await asyncio.sleep(self.latency)
        return Reply(reply) if isinstance(reply, str) else reply


def _events(completion):
    """The completion as a stream, a word a chunk."""
    (choice,) = completion["choices"]
    words = re.findall(r"\S+\s*|\s+", choice["message"]["content"] or "")
    calls = enumerate(choice["message"].get("tool_calls", []))
    thought = {k: v for k, v in choice["message"].items() if k.startswith("reasoning")}
    details = [{"reasoning_details": [piece]} for piece in thought.pop("reasoning_details", [])]
    deltas = [{"role": "assistant"} | thought, *details, *({"content": word} for word in words)]
    deltas += [{"tool_calls": [call | {"index": index}]} for index, call in calls]
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    chunks += [{"choices": [last]}, {"choices": [], "usage": completion.get("usage")}]
    head = completion | {"object": "chat.completion.chunk", "usage": None}
    return "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


if __name__ == "__main__":
    with ModelServer(**json.loads(sys.argv[1] if sys.argv[1:] else "{}")) as running:
        print(running.url, flush=True)
        threading.Event().wait()

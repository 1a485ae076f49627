"""Gets one streamed reply, within the rate limits, in whichever form the server takes."""

import asyncio
import random
import time
from collections.abc import Callable
from typing import Any

import orjson

from purify.pipelines.core.errors import ModelError, PurifyError
from purify.pipelines.judges.llm.chat import responses
from purify.pipelines.judges.llm.chat.dialect import ChatDialect, Message, Way
from purify.pipelines.judges.llm.live.rate_limit import BookTurn, RateLimit
from purify.pipelines.judges.llm.prompting.token_estimate import TokenEstimate
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.judges.llm.provider.server import Server
from purify.pipelines.options.llm import LlmSettings

FIRST_BACKOFF = 0.5
PATIENCE_SECONDS = 75
"""Long enough for a per-minute limit to reset, and no longer, since a user is waiting."""
_LONGEST_BACKOFF = 10
_MOST_FAILURES = 3
_MOST_FORMS = 8

_dialects: dict[bytes, ChatDialect] = {}
"""What one turn has learnt of a model serves the process's later turns."""


class Listener:
    """Is told what happens while a reply is awaited."""

    def heard(self, thought: str, text: str) -> None:
        pass

    def waiting(self, fault: Fault, seconds: float) -> None:
        pass


class ChatModel:
    def __init__(self, settings: LlmSettings, book: BookTurn | None = None) -> None:
        """Without `book`, no rate limit is kept. The first one made in a process imports much."""
        self._server = Server(settings)
        self._server.client  # noqa: B018
        self._rate_limit = (
            RateLimit(settings, book) if book and (settings.rpm or settings.tpm) else None
        )
        key = orjson.dumps([self._server.url, settings.model, settings.extra_body])
        self._dialect = _dialects.setdefault(key, ChatDialect(settings))

    async def ask(
        self,
        messages: list[Message],
        tools: list[dict[str, Any]],
        reply: Completion,
        listener: Listener | None = None,
        cap: int | None = None,
    ) -> None:
        """Fill `reply`, with at most `cap` tokens. Raises Fault."""
        listener = listener or Listener()
        forms = waits = failures = 0
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            body, way = self._dialect.body(messages, tools, cap), self._dialect.way
            try:
                return await self._send(body, way, reply, listener.heard)
            except Fault as fault:
                # With no answer, it may have been billed, and a cap leaves no room to pay twice.
                if reply.started or (fault.unanswered and cap is not None):
                    raise
                if forms < _MOST_FORMS and self._dialect.learn(body, way, fault):
                    forms += 1
                    continue
                failures += fault.kind not in ("throttled", "crowded")
                backoff = min(FIRST_BACKOFF * 2 ** min(waits, 10), _LONGEST_BACKOFF)
                seconds = fault.retry_after or backoff * random.uniform(0.5, 1)
                hopeless = not (fault.may_pass or fault.kind == "unreachable")
                if hopeless or failures >= _MOST_FAILURES or time.monotonic() + seconds > deadline:
                    raise
                listener.waiting(fault, seconds)
            waits += 1
            await asyncio.sleep(seconds)

    def explain(self, fault: Fault) -> PurifyError:
        """The error for the user, with what to do next."""
        url = self._server.url
        if fault.kind in ("key", "model", "unreachable", "quota"):
            return self._server.stop_for(fault)
        if fault.may_pass and fault.kind != "crowded":
            return ModelError(f"{url} did not answer ({fault.reason}): try again")
        advice = {
            "filtered": "its content filter stopped it",
            "rejected": "the assistant needs a model and a server that support tool calls",
        }.get(fault.kind, "send a shorter message, or give the model a larger context")
        return ModelError(f"{url} refused the request ({fault.reason}): {advice}")

    async def aclose(self) -> None:
        await self._server.aclose()

    async def _send(
        self, body: dict[str, Any], way: Way, reply: Completion, heard: Callable[[str, str], None]
    ) -> None:
        if self._rate_limit:
            tokens = TokenEstimate().count([orjson.dumps(body).decode()])[1][0]
            await self._rate_limit.wait(tokens)
        if way == "responses":
            await self._server.stream(
                "/responses",
                responses.request_of(body),
                lambda event: heard(*reply.add(responses.chunk_of(event))),
            )
        else:
            await self._server.stream("/chat/completions", body, lambda c: heard(*reply.add(c)))
        if reply.finish_reason is None:
            raise Fault("dropped", "its reply broke off")
        if self._rate_limit and reply.prompt_tokens:
            self._rate_limit.learn(tokens, reply.prompt_tokens + (reply.completion_tokens or 0))

"""The model's context during a turn: how full it is, what it costs, and its compression."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from purify.db.engine import storable
from purify.pipelines.core.errors import Paused
from purify.pipelines.core.money import in_dollars
from purify.pipelines.judges.llm.chat.model import ChatModel, Listener
from purify.pipelines.judges.llm.provider import prices
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.workers.assistant import events, history, prompt
from purify.workers.assistant.history import Message, message_of
from purify.workers.assistant.lease import ConversationLease
from purify.workers.assistant.tools import definitions

_COMPRESS_AT = 0.8
_COMPRESS_TO = 0.5
_LONGEST_SUMMARY = 1500
_SHORTEST_CAP, _LONGEST_CAP = 256, 8192
"""Many models refuse a longer cap."""
_LONGEST_REPLY = 128_000
"""What a model writes at most when it is given no cap."""
_TEMPLATE_TOKENS = 512
"""What a chat template says about tools, at most."""
_DROPPED = "[removed to make room: call the tool again if you need it]"


@cache
def fixed_tokens() -> int:
    return history.size([prompt.SYSTEM]) + history.tokens_in(json.dumps(definitions()))


class _Teller(Listener):
    def __init__(self, tell: Callable[[events.Event], None]) -> None:
        self._tell = tell

    def heard(self, thought: str, text: str) -> None:
        if thought:
            self._tell(events.Thinking(text=storable(thought)))
        if text:
            self._tell(events.Text(text=storable(text)))

    def waiting(self, fault: Fault, seconds: float) -> None:
        if seconds >= 2:
            self._tell(events.Progress(text=f"The model is busy: asking again in {seconds:.0f} s"))


class Context:
    def __init__(self, lease: ConversationLease, model: ChatModel, limit: int) -> None:
        self.limit = limit
        self._lease, self.model = lease, model
        self._overhead = fixed_tokens()
        """The server's count, less our estimate of the messages: tools, template and our error."""
        if lease.tokens:
            self._overhead = lease.tokens - history.size(lease.messages)

    @property
    def tokens(self) -> int:
        return max(self._overhead + history.size(self._lease.messages), 1)

    @property
    def is_full(self) -> bool:
        return self.tokens >= _COMPRESS_AT * self.limit

    async def ask(self, reply: Completion, tell: Callable[[events.Event], None]) -> None:
        sent = self._lease.messages
        await self._ask([prompt.SYSTEM, *sent], definitions(), self.tokens, reply, _Teller(tell))
        if reply.prompt_tokens:
            self._overhead = reply.prompt_tokens - history.size(sent)

    async def compress(self) -> bool:
        """Summarise the oldest messages, and if need be drop this turn's results. False if none."""
        before = list(self._lease.messages)
        excess = self.tokens - _COMPRESS_TO * self.limit
        places: list[int] = []
        for group in history.croppable(before):
            if excess > 0:
                places += group
                excess -= history.size([before[at] for at in group])
        old, room = [before[at] for at in places], min(self.limit // 12, _LONGEST_SUMMARY)
        if history.size(old) > room:
            summary = await self._summarise(old, room)
            self._lease.messages = history.without(before, places, summary)
        messages = self._lease.messages
        for at, message in enumerate(messages[:-1]):
            if message["role"] == "tool" and self.is_full:
                messages[at] = message | {"content": min(message["content"], _DROPPED, key=len)}
        return history.size(messages) < history.size(before)

    async def _summarise(self, old: list[Message], room: int) -> str:
        told = [f"{each['role']}: {history.clipped(history.words(each), room * 2)}" for each in old]
        request: list[Message] = [
            {"role": "system", "content": prompt.SUMMARISE.format(words=room // 2)},
            {"role": "user", "content": history.clipped("\n".join(told), self.limit * 2 // 3)},
        ]
        reply = Completion()
        try:
            await self._ask(request, [], history.size(request), reply)
        except Fault:
            reply.text = ""
        # With no summary to be had, the start and the end of what goes must serve as one.
        return history.clipped(storable(reply.text).strip() or request[1]["content"], room)

    async def _ask(
        self,
        messages: list[Message],
        tools: list[dict[str, Any]],
        tokens: int,
        reply: Completion,
        listener: Listener | None = None,
    ) -> None:
        """Within the budget, and paid for. `tokens` is our estimate of the prompt."""
        cap, unanswered = self._cap([*messages, *tools], tokens), False
        try:
            await self.model.ask(messages, tools, reply, listener, cap)
        except Fault as fault:
            unanswered = fault.unanswered and cap is not None
            raise
        finally:
            if reply.started or unanswered:
                written = history.size([message_of(reply)]) + history.tokens_in(
                    reply.reasoning_content
                )
                self._lease.pay(prices.billed(self._lease.llm, reply, tokens, written))

    def _cap(self, prompt: list[dict[str, Any]], tokens: int) -> int | None:
        """The longest reply that the budget allows, or None if it allows any."""
        llm = self._lease.llm
        if (budget := prices.cap(llm)) is None:
            return None
        # A byte is never more than one token, so the size in bytes bounds the tokens.
        most = len(json.dumps(prompt, ensure_ascii=False).encode()) + _TEMPLATE_TOKENS
        affordable = prices.affordable_reply(llm, most, budget - (self._lease.dollars or 0))
        if affordable < _SHORTEST_CAP:
            raise Paused(
                f"stopped at this conversation's budget of {in_dollars(budget)} (--budget): "
                "the next request could cost more than is left"
            )
        if affordable >= _LONGEST_REPLY:
            return None
        # Some servers refuse a cap that would not fit the context.
        return int(min(affordable, _LONGEST_CAP, max((self.limit - tokens) * 0.9, _SHORTEST_CAP)))

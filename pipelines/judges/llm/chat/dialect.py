"""The fields of a request with tools, and the way that a model takes them."""

import re
from typing import Any, Literal

from purify.pipelines.judges.llm.provider.dialect import CAPS, Dialect
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.options.llm import LlmSettings

Message = dict[str, Any]
Way = Literal["plain", "without reasoning", "responses"]

_ANOTHER_WAY = re.compile(r"reasoning_effort|v1/responses|responses api", re.I)
_REASONING = "reasoning_content"
_REASONING_WANTED = re.compile(r"passed back|missing|required", re.I)


class ChatDialect(Dialect):
    def __init__(self, settings: LlmSettings) -> None:
        super().__init__(settings)
        # Some OpenAI models take tools in chat completions only without reasoning, and some never.
        self._ways: tuple[Way, ...] = ("plain", "without reasoning", "responses")
        if self._extra.get("reasoning_effort"):
            self._ways = ("plain", "responses", "without reasoning")
        self.way: Way = "plain"
        self._wants_reasoning = False

    def body(
        self, messages: list[Message], tools: list[dict[str, Any]], cap: int | None
    ) -> dict[str, Any]:
        """As chat completions take it. `cap` limits thinking and words together."""
        fields = {"tools": tools or None, "stream": True, "stream_options": {"include_usage": True}}
        body = self._body([self._with_reasoning(message) for message in messages], fields)
        if self.way == "without reasoning":
            body["reasoning_effort"] = "none"
        if cap is not None:
            names = [name for name in CAPS if name in body] or [self._cap]
            if self.provider.thinking_cap and self.provider.thinking_cap not in self._refused:
                names, cap = [*names, self.provider.thinking_cap], cap // 2
            body |= {name: min(cap, body.get(name, cap)) for name in names}
        return body

    def learn(self, sent: dict[str, Any], way: Way, fault: Fault) -> bool:
        """Whether the request that was refused can be sent in another form."""
        if fault.kind not in ("rejected", "model"):
            return False
        if way != self.way:
            return True  # Another turn has learnt it meanwhile.
        if _REASONING in fault.reason:
            return self._learn_reasoning(sent, fault.reason)
        if _ANOTHER_WAY.search(fault.reason) or (way == "responses" and fault.kind == "model"):
            # Try the next way of sending tools. After the last, the next turn starts from the
            # first.
            self.way = self._ways[(self._ways.index(way) + 1) % len(self._ways)]
            return self.way != "plain"
        return fault.kind == "rejected" and self.adapt(sent, fault.reason)

    def _learn_reasoning(self, sent: dict[str, Any], complaint: str) -> bool:
        carried = [_REASONING in each for each in sent["messages"] if each["role"] == "assistant"]
        self._wants_reasoning = bool(_REASONING_WANTED.search(complaint))
        if self._wants_reasoning:
            self._refused.discard(_REASONING)
            return not all(carried)
        self._refused.add(_REASONING)
        return any(carried)

    def _with_reasoning(self, message: Message) -> Message:
        if _REASONING in self._refused:
            return {name: value for name, value in message.items() if name != _REASONING}
        if self._wants_reasoning and message["role"] == "assistant":
            # The server insists on reasoning, which a summary or another model's reply lacks.
            return {_REASONING: " "} | message
        return message

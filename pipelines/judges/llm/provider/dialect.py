"""The fields of a request, which differ from server to server and are learnt from its answers."""

import re
from typing import Any

from purify.pipelines.judges.llm.provider import providers
from purify.pipelines.judges.llm.provider.client import server_url
from purify.pipelines.judges.llm.provider.prices import cap
from purify.pipelines.judges.llm.provider.shapes import shape_fields
from purify.pipelines.judges.llm.provider.truncation import TruncationCheck
from purify.pipelines.options.llm import LlmSettings

CAPS = ("max_tokens", "max_completion_tokens")
_THINKING_TOKENS, _LONG_THINKING_TOKENS = 4096, 16384
_USUALLY = 8
"""After so many more long thoughts than short ones, every request allows for a long one."""
_DISPENSABLE = {
    *("temperature", "response_format", "grammar", "structured_outputs"),
    *("stream_options", "prompt_cache_options", "thinking_budget"),
}


class Dialect:
    """What the judge's and the assistant's requests share."""

    def __init__(self, settings: LlmSettings) -> None:
        self._model, self._extra = settings.model or "", settings.extra_body or {}
        self.provider = providers.provider_at(server_url(settings.base_url))
        strict = providers.STRICT_REASONER.search(self._model)
        self._cap = "max_completion_tokens" if strict else self.provider.cap
        self._refused = {"temperature"} if strict else set()

    def _body(self, messages: list[dict[str, Any]], fields: dict[str, Any]) -> dict[str, Any]:
        if "system" in self._refused and messages[0]["role"] == "system":
            messages = [messages[0] | {"role": "user"}, *messages[1:]]
        fields = {name: value for name, value in fields.items() if name not in self._refused}
        body = {"model": self._model, "messages": messages} | fields | self._extra
        return {name: value for name, value in body.items() if value is not None}

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        """Stop sending a field of ours that the server refused. False if there is none."""
        complaint = complaint.lower().replace("json_schema", "response_format")
        ours = {name for name in sent if name not in self._extra and name in complaint}
        if "max_tokens" in ours and "max_completion_tokens" in complaint:
            if "max_completion_tokens" in self._refused:
                return False
            self._cap = "max_completion_tokens"
        elif "max_completion_tokens" in ours and re.search(
            "unrecog|unknown|extra|unsupp", complaint
        ):
            self._refused.add("max_completion_tokens")
            self._cap = "max_tokens"
        elif dropped := _DISPENSABLE & ours:
            self._refused |= dropped
        elif sent["messages"][0]["role"] == "system" and re.search(
            "role.*system|system.*role", complaint
        ):
            self._refused.add("system")
        else:
            return False
        return True


class JudgeDialect(Dialect):
    def __init__(self, settings: LlmSettings) -> None:
        super().__init__(settings)
        self._settings = settings
        self.thinking_tokens = _THINKING_TOKENS if providers.REASONER.search(self._model) else 0
        self.context: int | None = None
        """The most tokens of prompt and reply together, once the server has said."""
        self._long_lead = 0
        self.truncation = TruncationCheck()
        self._shape: str = settings.reply_shape
        if self._shape == "auto" and not self.provider.sign:  # Else its first reply tells.
            self._shape = "free" if self._model.startswith("ft:") else self.provider.shape
        self._fields: dict[str, Any] = {}
        self.writes_cache = bool(providers.CACHE_WRITER.search(self._model))
        if self.writes_cache and self.provider.no_cache_write:
            # No window is sent twice, so nothing would ever read what was written.
            self._fields |= self.provider.no_cache_write
            self.writes_cache = False
        if self.provider.thinking_cap and cap(settings) is not None:
            self._fields[self.provider.thinking_cap] = _THINKING_TOKENS

    def reply_tokens(self, lines: int, *, long: bool = False) -> int:
        """The longest reply allowed: enough to name every line, a token a character."""
        own = [self._extra[name] for name in CAPS if isinstance(self._extra.get(name), int)]
        thinking = (
            _LONG_THINKING_TOKENS if long or self._long_lead >= _USUALLY else self.thinking_tokens
        )
        return max(own) if own else thinking + 64 + lines * (len(str(lines)) + 1)

    def ends_at_context(self, reply_tokens: int, prompt_tokens: float) -> bool:
        """Whether the context, and no cap of ours, should limit this reply.

        vLLM and SGLang refuse a cap that does not fit, and only they know the prompt's size.
        """
        is_ours = self.thinking_tokens and self._extra.keys().isdisjoint(CAPS)
        return bool(is_ours and self.context and reply_tokens + 2 * prompt_tokens > self.context)

    def body(
        self, messages: list[dict[str, str]], lines: int, *, reply_tokens: int | None, vary: bool
    ) -> dict[str, Any]:
        """`vary` is for a request whose reply was useless, and would be the same again."""
        fields = {"temperature": 0.5 if vary else 0, **shape_fields(self._shape, lines)}
        if self._extra.keys().isdisjoint(CAPS):
            fields[self._cap] = reply_tokens
        return self._body(messages, fields | self._fields)

    def recognise(self, answer: dict[str, Any], *, thought: bool) -> None:
        """Learn from a completion which server this is, and so how it constrains replies."""
        if thought:
            self.thinking_tokens = self.thinking_tokens or _THINKING_TOKENS
        if self._settings.reply_shape != "auto":
            return
        if self.thinking_tokens and self._shape in ("auto", "grammar", "regex"):
            self._shape = "free"  # A grammar or regex would forbid the thinking too.
        elif self._shape == "auto":
            self._shape = providers.provider_of(answer).shape

    def allow_more_thought(self, lines: int, cut_at: int) -> bool:
        """Whether a reply that was cut off at `cut_at` tokens of reasoning could be longer."""
        self.thinking_tokens = _THINKING_TOKENS
        longest = self.reply_tokens(lines, long=True)
        return min(longest, self.context or longest) > cut_at

    def count_thought(self, *, long: bool) -> None:
        """Trying the short cap first is a waste if the model always needs the long one."""
        if self._long_lead < _USUALLY:
            self._long_lead = max(self._long_lead + (1 if long else -1), 0)

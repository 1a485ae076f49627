"""A request that failed, and what the failure calls for."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from purify.pipelines.judges.llm.provider.providers import PROVIDERS, UNKNOWN, FaultKind, Provider

# The words that many servers share. Those of one provider are in its record.
_QUOTA = re.compile(r"insufficient.(quota|balance)|billing.(hard.limit|not.active)")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|request too large|too many tokens"
    r"|(prompt|input) is too (long|large)|reduce the length"
)
_CONTEXT = re.compile(
    r"(?:max_model_len|context length)(?:=max_total_tokens)?\W*(?:is |of )?([0-9]{3,9})"
)
_FILTERED = re.compile(r"content.(filter|management|policy|exists risk)|flagged")
_NO_MODEL = re.compile(
    r"model.not.(found|exist)|(invalid|unknown|not a valid) model|deploymentnotf"
)
_RETRY_IN = re.compile(r"retry in ([0-9]+(?:\.[0-9]+)?)s\b")


class Fault(Exception):
    def __init__(
        self, kind: FaultKind, reason: str, retry_after: float | None = None, code: str = ""
    ) -> None:
        super().__init__(reason)
        self.kind, self.reason, self.retry_after, self.code = kind, reason, retry_after, code

    @property
    def unanswered(self) -> bool:
        return self.kind in ("timeout", "dropped")

    @property
    def may_pass(self) -> bool:
        return self.unanswered or self.kind in ("throttled", "busy", "passing", "crowded")


def read_fault(
    status: int | None,
    body: Any,
    headers: Mapping[str, str] | None = None,
    provider: Provider = UNKNOWN,
) -> Fault:
    """`status` is None for an error that came within a stream or under a 200."""
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps it.
    error = field_at(body, "error") or body
    code = field_at(error, "code")
    status = status or (code if isinstance(code, int) else 500)
    # OpenRouter has the words of the provider behind it in `raw`.
    words = (field_at(error, "message") or error, field_at(error, "metadata", "raw"))
    message = " ".join(" ".join(map(str, filter(None, words))).split())[:300]
    message = "".join(filter(str.isprintable, message))
    # Only a 429 is read whole: the rest of another error may quote the document.
    whole = str(error)[:8000] if status == 429 else ""
    clues = f"{status} {code} {field_at(error, 'type')} {message} {whole}".lower()
    kind = _kind(status, clues)
    if status == 429 and code and code == provider.throttle_code and "free" not in clues:
        kind = "throttled"
    reason = f"HTTP {status}: {message.rstrip('.')}" if message else f"HTTP {status}"
    return Fault(kind, reason, _retry_after(headers or {}, clues), str(code or ""))


def context_in(reason: str) -> int | None:
    """The size of the model's context, if a refusal names it."""
    found = _CONTEXT.search(reason)
    return int(found[1]) if found else None


def _kind(status: int, clues: str) -> FaultKind:
    for provider in PROVIDERS.values():
        for kind, pattern in provider.faults.items():
            if re.search(pattern, clues):
                return kind
    if status == 402 or _QUOTA.search(clues):
        return "quota"
    if status == 429 and "request too large" not in clues:
        return "throttled"
    if status == 413 or _TOO_LONG.search(clues):
        return "too long"
    if status in (400, 403, 422) and _FILTERED.search(clues):
        return "filtered"
    if status in (401, 403):
        return "key"
    if status in (404, 405, 501) or _NO_MODEL.search(clues):
        return "model"
    if status in (408, 503, 504, 529):
        return "busy"
    return "passing" if status == 409 or status >= 500 else "rejected"


def _retry_after(headers: Mapping[str, str], clues: str) -> float | None:
    for name, unit in [("retry-after-ms", 0.001), ("retry-after", 1)]:
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) * unit
    if said := _RETRY_IN.search(clues):
        return float(said[1])
    try:
        return max(
            parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0
        )
    except ValueError:
        return None


def field_at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value

"""Spaces requests evenly, so that --rpm and --tpm hold over any minute and any part of one."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

from purify.pipelines.judges.llm.provider.client import server_url
from purify.pipelines.options.llm import USED_SHARE, LlmSettings

BookTurn = Callable[[str, float], Awaitable[float]]
"""As `RateLimiter.turn`."""


class RateLimit:
    def __init__(self, settings: LlmSettings, book: BookTurn) -> None:
        self._rpm, self._tpm, self._book = settings.rpm, settings.tpm, book
        name = f"{server_url(settings.base_url)} {settings.model}"
        self._limit = hashlib.sha256(name.encode()).hexdigest()[:32]
        self._counted = self._billed = 0.0

    async def wait(self, likely_tokens: float) -> None:
        """Book one turn at a time. Jobs then alternate, and a small one never waits for a large."""
        seconds = 60 / self._rpm if self._rpm else 0
        if self._tpm:
            ratio = self._billed / self._counted if self._counted else 1.3
            tokens = likely_tokens * ratio
            # A minute holds a whole number of requests.
            seconds = max(seconds, 60 / max(self._tpm // tokens, 1))
        if seconds:
            await asyncio.sleep(await self._book(self._limit, seconds / USED_SHARE))

    def learn(self, likely_tokens: float, billed_tokens: int) -> None:
        """Follow the server's own count, reply included."""
        self._counted = 0.95 * self._counted + likely_tokens
        self._billed = 0.95 * self._billed + billed_tokens

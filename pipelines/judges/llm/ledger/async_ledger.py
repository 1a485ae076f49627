"""The ledger as the event loop uses it. A remote one is called in threads, with few commits."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from uuid import uuid4

from purify.pipelines.core.errors import Paused
from purify.pipelines.core.money import in_dollars
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.exchange import Request
from purify.pipelines.judges.llm.ledger.base import Bill, Ledger, Reservation
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.provider.prices import cap, dollars, most_dollars
from purify.pipelines.options.llm import LlmSettings

T = TypeVar("T")


class OverBudget(Paused):
    """This request cannot be paid for. A smaller one might be."""

    reservation = 0.0
    """The most that any refused request has needed to be set aside."""


class AsyncLedger:
    def __init__(self, ledger: Ledger, settings: LlmSettings) -> None:
        self._ledger, self._settings = ledger, settings
        self._cap = cap(settings)
        self.waits = ledger.waits
        self.spent = Usage()
        self._most_refused = 0.0
        self._margin = 1.0
        self._threads = ThreadPoolExecutor(3, "ledger")
        self._notes: dict[str, Note] = {}
        self._bills: list[Bill] = []
        self._next_commit: asyncio.Task[None] | None = None
        self._committing = asyncio.Lock()

    async def _run(self, method: Callable[..., T], *arguments: object) -> T:
        if not self._ledger.remote:
            return method(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._threads, method, *arguments)

    async def recall(self, keys: Collection[str]) -> dict[str, Note]:
        return await self._run(self._ledger.cache.recall, keys)

    async def claim(self, keys: Collection[str]) -> Collection[str]:
        return await self._run(self._ledger.cache.claim, keys)

    async def release(self, keys: Collection[str]) -> None:
        await self._run(self._ledger.cache.release, keys)

    async def turn(self, limit: str, seconds: float) -> float:
        return await self._run(self._ledger.limiter.turn, limit, seconds)

    def record(self, notes: Mapping[str, Note], *bills: Bill) -> Awaitable[None]:
        """It is stored whatever becomes of the caller, who may await the result to know when."""
        self.spent = sum((bill.usage for bill in bills), self.spent)
        if not self._ledger.remote:
            if notes or bills:
                self._ledger.record(notes, bills)
            stored = asyncio.get_running_loop().create_future()
            stored.set_result(None)
            return stored
        self._notes.update(notes)
        self._bills += bills
        if self._next_commit is None or self._next_commit.done():
            self._next_commit = asyncio.create_task(self._commit())
        return asyncio.shield(self._next_commit)

    async def _commit(self) -> None:
        async with self._committing:
            notes, bills = self._notes, self._bills
            self._notes, self._bills, self._next_commit = {}, [], None
            if notes or bills:
                await self._run(self._ledger.record, notes, bills)

    def reservation_for(
        self, request: Request, seconds: float, name: str | None = None
    ) -> Reservation | None:
        if self._cap is None:
            return None
        most = most_dollars(self._settings, request.most_tokens, request.most_reply_tokens)
        likely = dollars(self._settings, request.size.likely_tokens, request.size.reply_tokens) or 0
        return Reservation(name or uuid4().hex, most * self._margin, likely, seconds)

    def check_reservation(self, request: Request, usage: Usage) -> None:
        """If a server bills more than the worst case, set more aside from now on."""
        most = most_dollars(self._settings, request.most_tokens, request.most_reply_tokens)
        if usage.dollars and 0 < most < usage.dollars:
            self._margin = max(self._margin, 2 * usage.dollars / most)

    async def reserve(self, reservation: Reservation) -> bool:
        """False if other requests must be settled first."""
        budget = self._cap
        reserving = asyncio.ensure_future(
            self._run(self._ledger.budget.reserve, reservation, budget)
        )
        try:
            answer = await asyncio.shield(reserving)
        except asyncio.CancelledError:
            await asyncio.wait([reserving])
            await self.record({}, Bill(Usage(), reservation.id))
            raise
        if answer == "never":
            stop = OverBudget(
                f"stopped at the budget of {in_dollars(budget or 0)}: the next request could cost "
                f"up to ${math.ceil(reservation.most * 100) / 100:,.2f}, "
                "which is more than is left. "
                "Raise the budget to go on, or give the budget none"
                + ("; nothing is paid for twice" if self._settings.cache else "")
            )
            stop.reservation = self._most_refused = max(self._most_refused, reservation.most)
            raise stop
        return answer == "granted"

    async def aclose(self) -> None:
        try:
            await self.record({})
        finally:
            await asyncio.to_thread(self._threads.shutdown)
            self._ledger.close()

"""Gets one completion, within the limits and the budget, however often the server fails."""

import asyncio
import contextlib
import random
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.exchange import Request, usage_of
from purify.pipelines.judges.llm.ledger.async_ledger import AsyncLedger
from purify.pipelines.judges.llm.ledger.base import Bill, Reservation
from purify.pipelines.judges.llm.live.concurrency import ConcurrencyLimit
from purify.pipelines.judges.llm.live.rate_limit import RateLimit
from purify.pipelines.judges.llm.provider.completion import Completion, read_completion
from purify.pipelines.judges.llm.provider.dialect import JudgeDialect
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.judges.llm.provider.server import Server
from purify.pipelines.options.llm import LlmSettings

ATTEMPTS = 8
FIRST_BACKOFF = 0.25
HEAD_START = 0.25
"""The first request goes alone for this long, so that a wrong key is refused once."""
THROTTLED_SECONDS = 120
"""Limits are by the minute. A server that accepts nothing for longer is out of quota."""
_LONGEST_BACKOFF = 20
_LONGEST_RETRY_AFTER = 900
_SHORTEST_TIMEOUT = 15
_GIVE_UPS_IN_A_ROW = 24


@dataclass(frozen=True)
class Answer:
    request: Request
    completion: Completion
    bill: Bill


class Sender:
    def __init__(
        self, settings: LlmSettings, ledger: AsyncLedger, dialect: JudgeDialect, server: Server
    ):
        self._settings, self._ledger, self._dialect, self._server = (
            settings,
            ledger,
            dialect,
            server,
        )
        self.concurrency = ConcurrencyLimit(settings.concurrency)
        self.answered = 0
        self._rate_limit = RateLimit(settings, ledger.turn)
        self._admission = asyncio.Lock()
        self._stop: PurifyError | None = None
        self._stopped, self._heard, self._idle = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._sent = self._in_flight = self._give_ups = 0
        self._quiet_until = self._slowest = self._answered_at = 0.0

    def stop(self, error: PurifyError) -> PurifyError:
        """Send nothing more. Returns the first cause, which every caller then raises."""
        self._stop = self._stop or error
        self._stopped.set()
        return self._stop

    def resume(self) -> None:
        self._stop = None
        self._stopped.clear()

    async def drain(self) -> None:
        """Wait for the replies that are already paid for."""
        await self._idle.wait()

    @contextlib.asynccontextmanager
    async def call(self, build: Callable[[], Request], attempts: int) -> AsyncIterator[Answer]:
        """Yield the answer. The `with` block must record its bill, before the slot is freed.

        Raises Fault if this request cannot succeed.
        """
        failures = throttles = 0
        began = time.monotonic()
        while True:
            async with self.concurrency.slot():
                request, reservation = await self._admit(build)
                try:
                    outcome = await self._send(request, reservation, failures)
                    if isinstance(outcome, Answer):
                        yield outcome
                        return
                finally:
                    self._in_flight -= 1
                    if not self._in_flight:
                        self._idle.set()
            if outcome.kind == "rejected" and self._dialect.adapt(request.body, outcome.reason):
                continue
            if outcome.kind == "throttled":
                throttles += 1
                starved = time.monotonic() - max(began, self._answered_at) > THROTTLED_SECONDS
                if starved and throttles >= attempts:
                    raise self.stop(self._server.stop_for(outcome))
            else:
                failures += 1
                self._check(outcome, failures, attempts)
            backoff = min(FIRST_BACKOFF * 2 ** min(failures + throttles - 1, 10), _LONGEST_BACKOFF)
            await self._sleep(outcome.retry_after or backoff * random.uniform(0.5, 1))

    def _check(self, fault: Fault, failures: int, attempts: int) -> None:
        """Raise unless the request is worth sending again."""
        if fault.kind in ("too long", "filtered", "rejected"):
            raise fault
        if fault.kind == "unreachable" and failures >= (attempts if self.answered else 3):
            raise self.stop(self._server.stop_for(fault))
        if failures >= attempts:
            self._give_ups += 1
            if self._give_ups >= _GIVE_UPS_IN_A_ROW:
                raise self.stop(self._server.stop_for(fault))
            raise fault

    async def _admit(self, build: Callable[[], Request]) -> tuple[Request, Reservation | None]:
        async with self._admission:
            if self._sent == 1:
                await _wait(self._heard, HEAD_START)
            await self._keep_quiet()
            request = build()
            self._server.client  # noqa: B018  Loading it is slow, and must not eat into a turn.
            await self._rate_limit.wait(request.size.likely_tokens)
            await self._keep_quiet()
            reservation = self._ledger.reservation_for(request, self._settings.timeout + 30)
            while reservation and not await self._ledger.reserve(reservation):
                await self._sleep(0.05)
            self._sent += 1
            self._in_flight += 1
            self._idle.clear()
            return request, reservation

    async def _keep_quiet(self) -> None:
        await self._sleep(0)
        while (seconds := self._quiet_until - time.monotonic()) > 0:
            await self._sleep(seconds)

    async def _send(
        self, request: Request, reservation: Reservation | None, failures: int
    ) -> Answer | Fault:
        start = time.monotonic()
        try:
            body = await self._server.complete(request.body, self._timeout(failures))
            completion = read_completion(body)
        except asyncio.CancelledError:
            # Hanging up does not take the prompt back, so it counts as billed, at our own count.
            usage = usage_of(Completion(), request.size, self._settings)
            unseen = max(reservation.likely - (usage.dollars or 0), 0) if reservation else 0
            await self._ledger.record(
                {}, Bill(usage, reservation.id if reservation else None, unseen)
            )
            raise
        except BaseException as error:
            if isinstance(error, Fault):
                self._slow_down(error)
            # With no answer at all, the provider may have done the work and billed it.
            refused = isinstance(error, Fault) and not error.unanswered
            if reservation:
                await self._ledger.record(
                    {}, Bill(Usage(), reservation.id, 0 if refused else reservation.likely)
                )
            if isinstance(error, Fault):
                return error
            raise
        finally:
            self._heard.set()
        self._answered_at, self._give_ups = time.monotonic(), 0
        self._slowest = max(self._slowest, self._answered_at - start)
        self.answered += 1
        self.concurrency.succeeded()
        self._dialect.recognise(body, thought=completion.thought)
        usage = usage_of(completion, request.size, self._settings)
        tokens = usage.prompt_tokens + usage.completion_tokens
        self._rate_limit.learn(request.size.likely_tokens, tokens)
        if reservation:
            self._ledger.check_reservation(request, usage)
        return Answer(request, completion, Bill(usage, reservation.id if reservation else None))

    def _slow_down(self, fault: Fault) -> None:
        if (
            fault.kind in ("key", "model", "quota")
            or (fault.retry_after or 0) > _LONGEST_RETRY_AFTER
        ):
            self.stop(self._server.stop_for(fault))
        elif fault.kind in ("throttled", "busy", "timeout", "crowded"):
            self.concurrency.overloaded()
            self._quiet_until = max(self._quiet_until, time.monotonic() + (fault.retry_after or 0))

    def _timeout(self, failures: int) -> float:
        """Once the server's pace is known, a request that takes ten times as long has hung."""
        if self.answered < 8:
            return self._settings.timeout
        usual = max(10 * self._slowest, _SHORTEST_TIMEOUT)
        return min(usual * 2.0**failures, self._settings.timeout)

    async def _sleep(self, seconds: float) -> None:
        if seconds:
            await _wait(self._stopped, seconds)
        if self._stop:
            raise self._stop.with_traceback(None)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()

"""Gathers the requests of all callers into batches, and watches each batch once for all of them."""

import asyncio
import logging
import time
from dataclasses import dataclass

from purify.pipelines.core.errors import ModelError, NotYet, PurifyError
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.exchange import Request, fractions
from purify.pipelines.judges.llm.ledger.async_ledger import AsyncLedger
from purify.pipelines.judges.llm.ledger.base import Bill, Reservation
from purify.pipelines.judges.llm.ledger.notes import BatchPlace
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.judges.llm.provider.server import Server
from purify.pipelines.judges.llm.provider_batch.api import BatchOutput, ProviderBatchApi

MOST_ROWS, MOST_BYTES = 50_000, 190_000_000
GATHER_SECONDS = 2.0
FIRST_POLL, _LONGEST_POLL = 1.0, 120.0
_FAILED_POLLS = 10
_KEPT_RESULTS = 8


@dataclass(frozen=True)
class QueuedRequest:
    request: Request
    reservation: Reservation | None


class ProviderBatchQueue:
    def __init__(self, server: Server, ledger: AsyncLedger) -> None:
        self._server, self._ledger, self._api = server, ledger, ProviderBatchApi(server, ledger)
        self.most_rows = MOST_ROWS
        self._queued: list[QueuedRequest] = []
        self._next: asyncio.Task[None] | None = None
        self._submitting: set[asyncio.Task[None]] = set()
        self._watches: dict[str, asyncio.Task[BatchOutput]] = {}

    async def submit(self, queued: list[QueuedRequest]) -> None:
        """On return, each question's note says where its answer will be."""
        self._queued += queued
        if self._next is None:
            self._next = asyncio.create_task(self._submit_gathered())
            self._submitting.add(self._next)
            self._next.add_done_callback(self._submitting.discard)
        await asyncio.shield(self._next)

    async def results(self, file: str, since: float) -> BatchOutput:
        watch = self._watches.get(file)
        if watch is None or (watch.done() and watch.exception()):
            for old in [name for name, task in self._watches.items() if task.done()][
                :-_KEPT_RESULTS
            ]:
                del self._watches[old]
            watch = self._watches[file] = asyncio.create_task(self._watch(file, since))
        return await asyncio.shield(watch)

    async def wait(self, seconds: float) -> None:
        if not self._ledger.waits:
            raise NotYet(seconds)
        await asyncio.sleep(seconds)

    async def aclose(self) -> None:
        tasks = [*self._submitting, *self._watches.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _submit_gathered(self) -> None:
        try:
            seen = 0
            while seen < len(self._queued) < self.most_rows:
                seen = len(self._queued)
                await asyncio.sleep(GATHER_SECONDS)
        finally:
            queued, self._queued, self._next = self._queued, [], None
        try:
            while queued:
                rows: list[bytes] = []
                size = 0
                for each in queued[: self.most_rows]:
                    row = self._api.row(f"request-{len(rows)}", each.request.body)
                    if (size := size + len(row)) > MOST_BYTES and rows:
                        break
                    rows.append(row)
                await self._submit(queued[: len(rows)], rows)
                queued = queued[len(rows) :]
        except Fault as fault:
            await self._ledger.record(
                {}, *(Bill(Usage(), e.reservation.id) for e in queued if e.reservation)
            )
            raise self._stop_for(fault) from None

    async def _submit(self, queued: list[QueuedRequest], rows: list[bytes]) -> None:
        file, notes = await self._api.upload(rows), {}
        for number, each in enumerate(queued):
            group, first = each.request.group, 1
            for question, part in zip(group, fractions(group), strict=True):
                place: BatchPlace = {
                    "file": file,
                    "rows": len(rows),
                    "at": time.time(),
                    "row": f"request-{number}",
                    "size": (*each.request.size,),
                    "hold": each.reservation.id if each.reservation else None,
                    "first": first,
                    "part": part,
                }
                notes[question.key] = question.note = question.note | {"batch": place}
                first += len(question.window.owned)
        # Noted before the batch exists, so that no crash can leave one that nobody knows of.
        await self._ledger.record(notes)
        try:
            name = await self._api.start(file)
        except Fault as fault:
            if not fault.may_pass:
                raise
            await asyncio.sleep(fault.retry_after or GATHER_SECONDS)
            return
        if name:
            logging.getLogger("purify").warning(
                "sent batch %s, of %d requests. It may take 24 hours, and a restart picks it up",
                name,
                len(rows),
            )

    async def _watch(self, file: str, since: float) -> BatchOutput:
        failures = 0
        while True:
            try:
                if results := await self._api.results(file, since):
                    return results
                failures = 0
            except Fault as fault:
                failures += 1
                if fault.kind in ("key", "quota") or failures >= _FAILED_POLLS:
                    raise self._stop_for(fault) from None
            await self.wait(min(max((time.time() - since) / 4, FIRST_POLL), _LONGEST_POLL))

    def _stop_for(self, fault: Fault) -> PurifyError:
        if fault.kind in ("model", "rejected"):
            return ModelError(
                f"{self._server.url} takes no batch ({fault.reason}): leave out --batch"
            )
        return self._server.stop_for(fault)

"""The LLM judge: each window is asked about once, however many documents or callers hold it."""

import asyncio
import time
from collections.abc import Collection, Coroutine, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.event_loop import EventLoop
from purify.pipelines.core.verdict import NoVerdict, Usage, Verdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.llm.estimate import Estimator
from purify.pipelines.judges.llm.ledger.async_ledger import AsyncLedger
from purify.pipelines.judges.llm.ledger.base import Ledger
from purify.pipelines.judges.llm.ledger.local import LocalLedger
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.live.asking import LiveAsker
from purify.pipelines.judges.llm.prompting.questions import (
    Planner,
    Question,
    as_paid_for,
    earlier_keys,
    keys_of,
    whole_notes,
)
from purify.pipelines.judges.llm.provider.prices import cap, most_dollars
from purify.pipelines.judges.llm.provider.server import Server
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.stats.cost import Estimate

if TYPE_CHECKING:
    from purify.pipelines.judges.llm.provider_batch.asking import ProviderBatchAsker

_POLL_SECONDS = 0.2
_SLICE_SECONDS = 0.001


class LlmJudge(Judge):
    """Calls that run at once share its concurrency and its limits.

    Threads use `judge` and `close`. One event loop may use `ajudge` and `aclose` in their place.
    """

    calls_model = True

    def __init__(
        self,
        settings: LlmSettings,
        *,
        criteria: str | None = None,
        only_criteria: bool = False,
        ledger: Ledger | None = None,
        kind: str | None = None,
    ) -> None:
        if not settings.model:
            raise SettingsError("no model is named: give --model or set PURIFY_MODEL")
        self._settings = settings
        self._planner = Planner(settings, criteria, kind, only_criteria=only_criteria)
        if cap(settings) is not None:
            most_dollars(settings, 1, 1)  # An unknown price is refused now.
        ledger = ledger or LocalLedger(cache=settings.cache)
        self._ledger = AsyncLedger(ledger, settings)
        self._server = Server(settings)
        self._estimator = Estimator(self._planner, ledger.cache)
        self._loop = EventLoop()
        self._cutting = asyncio.Lock()
        self._calls: set[asyncio.Task[None]] = set()
        self._asked: dict[str, asyncio.Future[Note]] = {}

    @property
    def fingerprint(self) -> str:
        return f"llm:{self._planner.fingerprint}"

    @property
    def spent(self) -> Usage:
        """All that was billed so far, also in calls that were stopped."""
        return self._ledger.spent

    def judge(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None = None
    ) -> list[Verdict | NoVerdict]:
        """Given `wanted`, only those lines of each document are judged."""
        return self._loop.run(self.ajudge(documents, wanted))

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Waits for work that uses `ajudge`, as `judge` does."""
        self._loop.run(work)

    def close(self) -> None:
        self._loop.close(self.aclose)

    async def ajudge(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None = None
    ) -> list[Verdict | NoVerdict]:
        planned = await self._cut(documents, wanted)
        questions = as_paid_for(planned, await self._ledger.recall(earlier_keys(planned)))
        together = [question for each in questions for question in each if not question.settled]
        self._planner.share(together)
        call = asyncio.create_task(self._settle_all(together))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        await call
        await self._ledger.record(whole_notes(questions))
        return [_verdict(*pair) for pair in zip(documents, questions, strict=True)]

    def estimate(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None = None
    ) -> Estimate:
        return self._estimator.estimate(list(self._planner.questions(documents, wanted)))

    async def aclose(self) -> None:
        # Calls that were cancelled still have money and claims to give back.
        for call in self._calls:
            if not call.cancelling():
                call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        try:
            if "_asker" in self.__dict__:
                await self._asker.aclose()
            await self._server.aclose()
        finally:
            await self._ledger.aclose()

    @cached_property
    def _asker(self) -> "LiveAsker | ProviderBatchAsker":
        if self._settings.batch:
            from purify.pipelines.judges.llm.provider_batch.asking import ProviderBatchAsker

            return ProviderBatchAsker(self._planner, self._ledger, self._server)
        return LiveAsker(self._planner, self._ledger, self._server)

    async def _cut(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None
    ) -> list[list[Question]]:
        """In slices, and no earlier than needed, so that requests under way are not held up.

        A thread would be worse: the loop would wait for the interpreter after every system call.
        """
        async with self._cutting:
            if "cutter" not in vars(self._planner):
                await asyncio.to_thread(lambda: self._planner.cutter)  # It may load a vocabulary.
            await self._asker.wait_for_room()
            questions, start = [], time.monotonic()
            for each in self._planner.questions(documents, wanted):
                questions.append(each)
                if time.monotonic() - start > _SLICE_SECONDS:
                    await asyncio.sleep(0)
                    start = time.monotonic()
            return questions

    async def _settle_all(self, questions: Sequence[Question]) -> None:
        await self._settle(questions)
        while questions := [question for question in questions if not question.settled]:
            await asyncio.sleep(_POLL_SECONDS)
            await self._settle(questions)

    async def _settle(self, questions: Sequence[Question]) -> None:
        """Get each question answered, except those that another caller or process is asking."""
        own: dict[str, Question] = {}
        followers = []
        for question in questions:
            if question.key in self._asked:
                followers.append((question, self._asked[question.key]))
            else:
                self._asked[question.key] = asyncio.get_running_loop().create_future()
                own[question.key] = question
        try:
            await self._ask(own)
        finally:
            for key, question in own.items():
                self._asked.pop(key).set_result(question.note)
        for question, answer in followers:
            question.note = await asyncio.shield(answer)

    async def _ask(self, questions: dict[str, Question]) -> None:
        if not questions:
            return
        try:
            # Claim before reading the cache: another process stores its verdict before it frees a
            # claim.
            claimed = await self._ledger.claim(list(questions))
            notes = await self._ledger.recall(keys_of(questions.values()))
            for question in questions.values():
                question.note = question.note_among(notes)
            if unknown := [questions[key] for key in claimed if not questions[key].settled]:
                await self._asker.ask(unknown)
        finally:
            await self._ledger.release(list(questions))


def _verdict(document: Document, questions: Sequence[Question]) -> Verdict | NoVerdict:
    usage = sum((question.usage for question in questions), Usage())
    deleted: dict[int, str] = {}
    for question in questions:
        owned = question.window.owned
        if "failed" in question.note:
            offset = document.section.first_line - 1 if document.section else 0
            place = f"lines {owned[0].number + offset}-{owned[-1].number + offset}"
            return NoVerdict(f"no verdict on {place}: {question.note['failed']}", usage)
        deleted.update(dict.fromkeys(question.deleted, "llm"))
    return Verdict(
        deleted,
        oversized=sum(question.clipped for question in questions),
        usage=usage,
        kind=questions[0].window.kind if questions else None,
    )

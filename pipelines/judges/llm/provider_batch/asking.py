"""Asks questions through the Batch API. All its state is in notes, so it can stop at any point."""

import hashlib
from collections.abc import Sequence

from purify.pipelines.core.errors import ModelError, Paused
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.exchange import (
    THINKS_LONG,
    Request,
    Size,
    Trouble,
    note_of,
    portion,
    react,
    read_verdict,
    usage_of,
)
from purify.pipelines.judges.llm.ledger.async_ledger import AsyncLedger, OverBudget
from purify.pipelines.judges.llm.ledger.base import Bill
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.live.asking import together
from purify.pipelines.judges.llm.prompting.questions import Planner, Question
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.dialect import JudgeDialect
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.judges.llm.provider.server import Server
from purify.pipelines.judges.llm.provider_batch.api import BatchOutput
from purify.pipelines.judges.llm.provider_batch.queue import ProviderBatchQueue, QueuedRequest

QUEUE_FULL_SECONDS = 60
_RESERVED_SECONDS = 26 * 3600
_BUDGET_SECONDS = 5
_FEWEST_ROWS = 10
_STOPPING = ("key", "model", "quota")


class ProviderBatchAsker:
    def __init__(self, planner: Planner, ledger: AsyncLedger, server: Server) -> None:
        self._planner, self._ledger, self._server = planner, ledger, server
        self._dialect = JudgeDialect(planner.settings)
        self._queue = ProviderBatchQueue(server, ledger)

    async def wait_for_room(self) -> None:
        """The more a batch holds, the better."""

    async def ask(self, questions: Sequence[Question]) -> None:
        while questions := [question for question in questions if not question.settled]:
            files: dict[str, list[Question]] = {}
            for question in questions:
                if "batch" in question.note:
                    files.setdefault(question.note["batch"]["file"], []).append(question)
            fresh = [q for q in questions if q.note.keys().isdisjoint(["batch", "halved"])]
            halved = [question for question in questions if "halved" in question.note]
            await together(
                [
                    self._submit(fresh),
                    *map(self._collect, files.values()),
                    *map(self._halve, halved),
                ]
            )

    async def aclose(self) -> None:
        await self._queue.aclose()

    async def _submit(self, questions: Sequence[Question]) -> None:
        groups = self._planner.groups(questions)
        queued: list[QueuedRequest] = []
        for group in groups:
            rounds = max(question.note.get("rounds", 0) for question in group)
            request = Request(group, self._planner, self._dialect, rounds)
            # A second try gets the same id, so it replaces a reservation that a crash left behind.
            name = hashlib.sha256("".join(q.key for q in group).encode()).hexdigest()[:32]
            reservation = self._ledger.reservation_for(request, _RESERVED_SECONDS, name)
            try:
                if reservation and not await self._ledger.reserve(reservation):
                    break
            except OverBudget:
                if queued:
                    break
                raise
            queued.append(QueuedRequest(request, reservation))
        if queued:
            await self._queue.submit(queued)
            # Their reservations must be settled before any more can be afforded.
            if len(queued) < len(groups):
                await self.ask([question for each in queued for question in each.request.group])
        elif groups:
            await self._queue.wait(_BUDGET_SECONDS)

    async def _collect(self, questions: Sequence[Question]) -> None:
        batch = questions[0].note["batch"]
        results = await self._queue.results(batch["file"], batch["at"])
        bills, faults = [], []
        for question in questions:
            place = question.note["batch"]
            answer, usage = results.rows.get(place["row"]), Usage()
            if isinstance(answer, Completion):
                whole = usage_of(answer, Size(*place["size"]), self._planner.settings)
                usage = portion(whole, *place["part"])
            elif answer and answer.kind in _STOPPING:
                faults.append(answer)
            question.usage += usage
            question.note = self._next_note(question, answer, results)
            bills.append(Bill(usage, place["hold"]))
        await self._ledger.record({q.key: q.lasting_note for q in questions}, *bills)
        if faults:
            raise self._server.stop_for(faults[0])
        if results.status == "cancelled":
            raise Paused("a batch was cancelled at the provider. Go on to send the rest again")
        if results.fault and results.fault.kind == "quota":
            raise self._server.stop_for(results.fault)
        if results.fault:
            raise ModelError(f"{self._server.url} refused a batch ({results.fault.reason})")
        if results.status == "deferred":
            self._queue.most_rows = max(batch["rows"] // 2, _FEWEST_ROWS)
            await self._queue.wait(QUEUE_FULL_SECONDS)

    def _next_note(
        self, question: Question, answer: Completion | Fault | None, results: BatchOutput
    ) -> Note:
        place, window = question.note["batch"], question.window
        before = question.note.copy()
        del before["batch"]
        size = Size(*place["size"])
        if answer is None:
            if results.status in ("failed", "cancelled", "deferred"):
                return before
            trouble = Trouble("again", f"its row was missing from a batch that is {results.status}")
        elif isinstance(answer, Fault):
            if answer.kind in _STOPPING:
                return before
            # A batch row has been sent only once, so treat its fault as one that may pass.
            trouble = Trouble(
                "too long" if answer.kind == "too long" else "unreadable", answer.reason
            )
            if answer.kind == "rejected":
                self._dialect.adapt(
                    Request([question], self._planner, self._dialect).body, answer.reason
                )
        else:
            self._dialect.recognise({}, thought=answer.thought)
            named = read_verdict(answer, size, self._dialect)
            if not isinstance(named, Trouble):
                note = note_of(named, place["first"], window, size)
                return note if "delete" in note else before | note
            trouble = named
        rounds, shared = before.get("rounds", 0), size.lines > len(window.owned)
        match react(trouble, question, self._planner, shared=shared, useless=rounds):
            case "repeat":
                longer = Note(thinks_long=True) if trouble is THINKS_LONG else Note()
                return before | longer | {"rounds": rounds + 1}
            case "part":
                return before | {"alone": True, "rounds": rounds + (trouble.kind == "unreadable")}
            case "halve":
                return {"halved": True}
            case "fail":
                return {"failed": trouble.reason}

    async def _halve(self, question: Question) -> None:
        halves = self._planner.halves(question)
        known = await self._ledger.recall([half.key for half in halves])
        for half in halves:
            half.note = known.get(half.key, {"alone": True})
        await self.ask(halves)
        question.join(halves)
        await self._ledger.record({question.key: question.lasting_note})

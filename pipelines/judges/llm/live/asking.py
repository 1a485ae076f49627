"""Asks questions now, and again in another way if the reply is of no use."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Iterable, Sequence

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import ModelError
from purify.pipelines.judges.llm.exchange import (
    STILL_THINKING,
    THINKS_LONG,
    Request,
    Trouble,
    fractions,
    note_of,
    portion,
    react,
    read_verdict,
)
from purify.pipelines.judges.llm.ledger.async_ledger import AsyncLedger, OverBudget
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.live.sender import ATTEMPTS, Answer, Sender
from purify.pipelines.judges.llm.prompting.questions import Planner, Question
from purify.pipelines.judges.llm.provider.dialect import JudgeDialect
from purify.pipelines.judges.llm.provider.faults import Fault, context_in
from purify.pipelines.judges.llm.provider.server import Server

_SMALLEST_TEXT = 64
"""A server that cannot take this many tokens beside the instructions is of no use."""


class _KnownTooLarge(Exception):
    pass


class LiveAsker:
    def __init__(self, planner: Planner, ledger: AsyncLedger, server: Server) -> None:
        self._planner, self._ledger, self._server = planner, ledger, server
        self._dialect = JudgeDialect(planner.settings)
        self._sender = Sender(planner.settings, ledger, self._dialect, server)
        self._too_long = self._too_dear = math.inf
        self._calls = self._counted = self._billed = 0
        self._trial: asyncio.Lock = asyncio.Lock()
        self._ends_thinking = self._asked_for_context = False

    async def wait_for_room(self) -> None:
        await self._sender.concurrency.short_queue.wait()

    async def ask(self, questions: Sequence[Question]) -> None:
        """Settle each question, or raise what stops the run."""
        if not self._calls:
            self._sender.resume()
            self._too_dear = math.inf
        self._calls += 1
        try:
            halved = [question for question in questions if "halved" in question.note]
            fresh = [question for question in questions if "halved" not in question.note]
            await together(
                [*map(self._halve, halved), *map(self._ask, self._planner.groups(fresh))]
            )
        except Exception:
            await self._sender.drain()
            raise
        finally:
            self._calls -= 1

    async def _ask(
        self, group: Sequence[Question], replies: int = 0, calls: int = ATTEMPTS
    ) -> None:
        trouble = await self._exchange(group, replies, calls)
        if trouble is None:
            await together(self._ask([question]) for question in group if not question.settled)
            return
        first, middle = group[0], len(group) // 2
        match react(trouble, first, self._planner, shared=len(group) > 1, useless=replies):
            case "repeat":
                await self._ask(group, replies + (trouble.kind != "again"), calls)
            case "part":
                calls = 3 if trouble.kind == "refused" else calls
                await together(
                    self._ask(part, replies, calls) for part in (group[:middle], group[middle:])
                )
            case "halve":
                await self._halve(first)
            case "fail":
                first.note = {"failed": trouble.reason}

    async def _exchange(
        self, group: Sequence[Question], replies: int, calls: int
    ) -> Trouble | None:
        tokens, sent = self._planner.likely_tokens(group), list[Request]()

        def build() -> Request:
            if tokens >= self._too_long or (len(group) > 1 and tokens >= self._too_dear):
                raise _KnownTooLarge
            sent.append(Request(group, self._planner, self._dialect, replies))
            return sent[-1]

        try:
            async with self._sender.call(build, calls) as answer:
                trouble = self._read(answer)
                if trouble and trouble.kind == "too long":
                    self._learn_too_long(tokens, trouble.reason)
                notes = {question.key: question.note for question in group if not trouble}
                stored = self._ledger.record(notes, answer.bill)
            await stored
        except _KnownTooLarge:
            return Trouble("too long", "it is too long for the model")
        except OverBudget as stop:
            if len(group) == 1:
                raise self._sender.stop(stop) from None
            self._too_dear = min(self._too_dear, tokens)
            return Trouble("too long", str(stop))
        except Fault as fault:
            if fault.kind == "too long":
                await self._find_context(fault.reason)
                if (
                    sent[-1].is_capped
                    and not Request(group, self._planner, self._dialect).is_capped
                ):
                    return Trouble("again", fault.reason)  # It was the reply that did not fit.
                self._learn_too_long(tokens, fault.reason)
            if fault.kind in ("too long", "crowded"):
                return Trouble("too long", fault.reason)
            if fault.kind == "rejected":
                await self._try_a_plain_request()
            return Trouble("refused", fault.reason)
        if trouble is THINKS_LONG:
            await self._find_context("")
            for question in group:
                question.note = question.note | {"thinks_long": True}
        if trouble is STILL_THINKING:
            await self._check_that_thinking_ends()
        return trouble

    def _read(self, answer: Answer) -> Trouble | None:
        group, size = answer.request.group, answer.request.size
        for question, (start, end) in zip(group, fractions(group), strict=True):
            question.usage += portion(answer.bill.usage, start, end)
        named = read_verdict(answer.completion, size, self._dialect)
        if isinstance(named, Trouble):
            return named
        self._counted += size.likely_tokens
        self._billed += answer.bill.usage.prompt_tokens
        first = 1
        for question in group:
            question.note = note_of(named, first, question.window, size)
            first += len(question.window.owned)
        return None

    async def _halve(self, question: Question) -> None:
        """One half after the other, so that a window which cannot be judged fails cheaply."""
        halves = self._planner.halves(question)
        await self._ledger.record({question.key: {"halved": True}})
        known = await self._ledger.recall([half.key for half in halves])
        for half in halves:
            half.note = known.get(half.key, {})
            if not half.settled:
                await (self._halve(half) if "halved" in half.note else self._ask([half]))
            if "failed" in half.note:
                break
        question.join(halves)
        await self._ledger.record({question.key: question.lasting_note})

    async def _find_context(self, refusal: str) -> None:
        async with self._trial:
            dialect = self._dialect
            dialect.context = context_in(refusal) or dialect.context
            if dialect.thinking_tokens and not (dialect.context or self._asked_for_context):
                self._asked_for_context = True
                dialect.context = await self._server.context()

    def _learn_too_long(self, tokens: float, reason: str) -> None:
        """Remember that this size is too long, so that later requests are split at once."""
        if tokens - self._planner.fixed_tokens["page"] < _SMALLEST_TEXT:
            self._sender.stop(self._server.stop_for(Fault("too long", reason)))
        elif self._too_long == math.inf:
            logging.getLogger("purify").warning(
                "a request was too long for the model (%s), so such requests are halved. "
                "A lower --window-tokens would be faster",
                reason,
            )
        self._too_long = min(self._too_long, tokens)

    async def _try_a_plain_request(self) -> None:
        """Tell a document that the server dislikes from settings that it will never accept."""
        async with self._trial:
            if not self._sender.answered:
                await self._ask_the_least(Note())

    async def _check_that_thinking_ends(self) -> None:
        """Stop the run if the model never finishes thinking.

        Otherwise every window would be halved down to one line, each try at the price of the
        longest reply.
        """
        async with self._trial:
            if self._counted or self._ends_thinking:
                return
            answer = await self._ask_the_least(Note(thinks_long=True))
            size = answer.request.size
            if read_verdict(answer.completion, size, self._dialect) is STILL_THINKING:
                raise self._sender.stop(
                    ModelError(
                        f"the model thinks for over {size.reply_tokens:,} tokens about a single "
                        "line: lower its reasoning_effort, or raise max_tokens, in --extra-body"
                    )
                )
            self._ends_thinking = True

    async def _ask_the_least(self, note: Note) -> Answer:
        (group,) = self._planner.questions([Document("Hello.")], None)
        group[0].note = note
        try:
            async with self._sender.call(
                lambda: Request(group, self._planner, self._dialect), ATTEMPTS
            ) as answer:
                await self._ledger.record({}, answer.bill)
        except Fault as fault:
            raise self._sender.stop(self._server.stop_for(fault)) from None
        return answer

    async def aclose(self) -> None:
        if self._counted:
            ratio = self._billed / self._counted
            await self._ledger.record({self._planner.count_key: {"ratio": ratio}})


async def together(work: Iterable[Awaitable[None]]) -> None:
    """Like `gather`, but raises only once all have ended, so that nothing paid for is lost."""
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result

"""Has an LLM teach a student, in rounds: whole documents first, then only the doubtful lines."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import Paused
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.builtin.pages.scorer import uncertainty
from purify.pipelines.judges.builtin.pages.windows import with_features
from purify.pipelines.judges.builtin.student.judge import Student, StudentJudge
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.llm.ledger.async_ledger import OverBudget
from purify.pipelines.sampling.documents import draw_distinct
from purify.pipelines.sampling.files import Sample
from purify.pipelines.teaching.students.lessons import Lesson
from purify.pipelines.teaching.students.student import learn

_WHOLE = 0.6
"""The share of the sample that is judged whole, as new criteria affect lines that nobody doubts."""
_LATER_ROUNDS = 2
_DOUBT = 0.005
_PROSE = 10
_CALL_DOCUMENTS = 20
_RESERVED = 4


@dataclass
class Course:
    """The teacher's verdicts so far."""

    lessons: list[Lesson] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    stop: Paused | None = None


async def teach_from(
    course: Course,
    read: Callable[[int], Sample],
    size: int,
    teacher: LlmJudge,
    *,
    budget: float | None,
    say: Callable[[str], None],
) -> None:
    """Has the teacher judge the sample, or as much of it as the budget allows."""
    sample = await asyncio.to_thread(read, size)
    documents = await asyncio.to_thread(draw_distinct, sample, size)
    course.failures += [failure.message for failure in sample.failures]
    if len(documents) < size and sample.share < 1:
        say(f"the {len(sample.readings)} files that were opened gave {len(documents):,} documents")
    if documents and budget is not None:
        drawn, documents = len(documents), _affordable(documents, teacher, budget)
        if not documents:
            raise OverBudget(f"the budget of ${budget:g} does not pay for one document")
        if len(documents) < drawn:
            say(f"the budget allows {len(documents):,} of the {drawn:,} documents drawn")
    if documents:
        await teach(course, documents, teacher, say)


def _affordable(documents: Sequence[Document], teacher: LlmJudge, budget: float) -> list[Document]:
    """As many as the budget could have judged whole."""
    left, dearest = 0.9 * budget, 0.0
    for count, document in enumerate(documents):
        dollars = teacher.estimate([document]).dollars or 0
        left, dearest = left - dollars, max(dearest, dollars)
        # The last request goes out only if the budget covers the most that it could cost.
        if left < min(_RESERVED * dearest, budget / 2):
            return list(documents[:count])
    return list(documents)


async def teach(
    course: Course, documents: Sequence[Document], teacher: LlmJudge, say: Callable[[str], None]
) -> None:
    whole = max(round(len(documents) * _WHOLE), min(len(documents), 20))
    say(f"round 1: the LLM judges {whole:,} whole documents")
    course.lessons += await _ask(course, teacher, documents[:whole], None)
    for number in range(_LATER_ROUNDS):
        fresh = documents[whole + number :: _LATER_ROUNDS]
        if course.stop or not fresh or not course.lessons:
            break
        wanted = await asyncio.to_thread(_doubtful, course.lessons, fresh)
        say(
            f"round {number + 2}: it judges the {sum(map(len, wanted)):,} lines that the student is"
            f" least sure of, in {len(fresh):,} more"
        )
        course.lessons += await _ask(course, teacher, fresh, wanted)


def _doubtful(lessons: Sequence[Lesson], documents: Sequence[Document]) -> list[frozenset[int]]:
    student, suspected = learn(Student(), lessons)
    verdicts = StudentJudge(student).verdicts(documents)
    doubts = [uncertainty(each.scores) > _DOUBT for each in verdicts if each.scores is not None]
    for window, features in with_features(documents):
        suspects = np.logical_or.reduceat(
            np.isin(features.grams, suspected).any(axis=1), features.starts
        )
        # To delete prose by mistake is the worst that a student can do, however sure it is.
        deleted = list(verdicts[window.document].deleted)
        suspects |= (features.words >= _PROSE) & np.isin(
            features.places + window.origin + 1, deleted
        )
        places = features.places[suspects] + window.origin
        doubts[window.document][places[(places >= window.start) & (places < window.end)]] = True
    return [frozenset((np.flatnonzero(doubt) + 1).tolist()) for doubt in doubts]


async def _ask(
    course: Course,
    teacher: LlmJudge,
    documents: Sequence[Document],
    wanted: Sequence[frozenset[int]] | None,
) -> list[Lesson]:
    """In several calls, so that a stop at the budget does not lose what was paid for."""

    async def call(some: slice) -> list[Lesson]:
        try:
            verdicts = await teacher.ajudge(documents[some], wanted and wanted[some])
        except Paused as stop:
            course.stop = stop
            return []
        lessons = []
        for index, verdict in enumerate(verdicts, some.start):
            if isinstance(verdict, NoVerdict):
                course.failures.append(f"{documents[index].place}: {verdict.reason}")
            else:
                asked = wanted[index] if wanted else None
                lessons.append(Lesson(documents[index], frozenset(verdict.deleted), asked))
        return lessons

    starts = range(0, len(documents), _CALL_DOCUMENTS)
    calls = [asyncio.ensure_future(call(slice(n, n + _CALL_DOCUMENTS))) for n in starts]
    try:
        return [lesson for lessons in await asyncio.gather(*calls) for lesson in lessons]
    finally:
        for unfinished in calls:
            unfinished.cancel()
        await asyncio.gather(*calls, return_exceptions=True)

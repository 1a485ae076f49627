"""What a student is taught from, and how far a judge agrees with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.student.judge import Student, StudentJudge
from purify.pipelines.judges.builtin.student.margins import margins_of
from purify.pipelines.judges.builtin.student.traits import Traits
from purify.pipelines.options.judge import THRESHOLD
from purify.pipelines.teaching.evaluation.scoring import words

_CORRECTED, _LEFT_ALONE = 0.6, 0.3
"""What a line's loss counts, against the squares of the weights."""


@dataclass(frozen=True)
class Lesson:
    document: Document
    junk: frozenset[int]
    asked: frozenset[int] | None = None
    """The lines that the teacher judged, if not all."""
    corrected: frozenset[int] | None = None
    """The lines that a person changed, if that is known. The others were merely left alone."""
    threshold: float | None = None
    kind: str | None = None
    """The settings of the run that was corrected, which the student will run with too."""


def verdicts_of(student: Student, lessons: Sequence[Lesson]) -> list[Verdict]:
    judges = {
        (threshold, kind): StudentJudge(student, threshold, kind)
        for threshold, kind in {(each.threshold, each.kind) for each in lessons}
    }
    return [judges[each.threshold, each.kind].verdicts([each.document])[0] for each in lessons]


class Graded(NamedTuple):
    """A lesson with the judge's verdict on it. The arrays are by the rows of its traits."""

    lesson: Lesson
    traits: Traits
    verdict: Verdict
    threshold: float
    margins: Floats
    junk: Flags
    costs: Floats
    """0 where the teacher was not asked."""

    @property
    def wrong(self) -> Flags:
        misjudged: Flags = (self.margins > 0) != self.junk
        return misjudged & (self.costs > 0)


def grade(lesson: Lesson, traits: Traits, verdict: Verdict) -> Graded:
    threshold = THRESHOLD if lesson.threshold is None else lesson.threshold
    numbers, margins = traits.places + 1, margins_of(verdict, traits.places, threshold)
    junk = np.isin(numbers, list(lesson.junk))
    corrected = (margins > 0) != junk
    if lesson.corrected is not None:
        corrected = np.isin(numbers, list(lesson.corrected))
    costs = np.where(corrected, _CORRECTED, _LEFT_ALONE).astype(np.float32)
    if lesson.asked is not None:
        costs *= np.isin(numbers, list(lesson.asked))
        junk = np.where(costs > 0, junk, margins > 0)
    return Graded(lesson, traits, verdict, threshold, margins, junk, costs)


@dataclass(frozen=True)
class Agreement:
    documents: int
    words: float
    """The share of words that both keep or both delete."""
    lines: float
    wrong_lines: int


def agreement(verdicts: Sequence[Verdict], lessons: Sequence[Lesson]) -> Agreement:
    rows = [
        (len(words(line)), (number in verdict.deleted) == (number in lesson.junk))
        for verdict, lesson in zip(verdicts, lessons, strict=True)
        for number, line in enumerate(lesson.document.lines, 1)
        if not line.isspace() and (lesson.asked is None or number in lesson.asked)
    ]
    wrong = [size for size, same in rows if not same]
    total = sum(size for size, _ in rows)
    return Agreement(
        len(lessons), 1 - sum(wrong) / max(1, total), 1 - len(wrong) / max(1, len(rows)), len(wrong)
    )

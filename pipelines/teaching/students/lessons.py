"""What a student is taught from, and how far a judge agrees with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.teaching.evaluation.scoring import words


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

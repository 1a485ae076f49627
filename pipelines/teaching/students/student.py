"""Trains a student. It starts as the built-in judge, or as an earlier student, and moves only where
the lessons disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.judges.builtin.student.rounds import Round
from purify.pipelines.judges.builtin.student.traits import traits_of
from purify.pipelines.teaching.students.adapting import fit_adapter
from purify.pipelines.teaching.students.cues import find_cues
from purify.pipelines.teaching.students.fitting import fit_head
from purify.pipelines.teaching.students.lessons import (
    Agreement,
    Graded,
    Lesson,
    agreement,
    grade,
    verdicts_of,
)
from purify.pipelines.teaching.students.sites import fit_templates, group_by_site

_FOLDS = 5
_MANY = 100
"""The fewest lessons from which a head (see student/head.py) is learnt."""
_GAIN = 0.9
"""A student is shown to help if it leaves less than this share of the mistakes."""
_WORTH_A_HEAD = 0.99
"""No head is learnt if the student agrees with this share of the words without one."""


@dataclass(frozen=True)
class Taught:
    student: Student
    before: Agreement | None
    after: Agreement | None
    """Both on lessons that were held out of training. None if there were too few."""
    caution: str | None
    """Why it could not be shown to help, and what to do."""


def train_student(lessons: Sequence[Lesson], base: Student) -> Taught:
    """`base` with one more round. `before` is how `base` does."""
    graded = _graded(base, lessons)
    if not any(each.wrong.any() for each in graded):
        return Taught(base, None, None, _NOTHING_NEW)
    if not (folds := _folds(graded)):
        return Taught(_with(base, _learn(graded)[0]), None, None, _TOO_FEW)

    held = [graded[number] for fold in folds for number in fold]
    before = agreement([each.verdict for each in held], [each.lesson for each in held])
    after, with_head = _held_out(graded, folds, with_head=False), False
    if len(folds) == 1 and after.words < _WORTH_A_HEAD:
        further = _held_out(graded, folds, with_head=True)
        if with_head := further.words > before.words:
            after = further
    if after.words < before.words and after.wrong_lines > before.wrong_lines:
        return Taught(base, before, before, _WORSE)
    helps = (
        1 - after.words < _GAIN * (1 - before.words)
        or after.wrong_lines < _GAIN * before.wrong_lines
    )
    student = _with(base, _learn(graded, with_head=with_head)[0])
    caution = _ONLY_TWO if len(lessons) == 2 else _NO_GAIN
    return Taught(student, before, after, None if helps else caution)


def learn(base: Student, lessons: Sequence[Lesson]) -> tuple[Student, Ints]:
    """An unmeasured student, trained on all the lessons, and the words that may be cues."""
    learnt, suspected = _learn(_graded(base, lessons))
    return _with(base, learnt), suspected


def _with(base: Student, learnt: Round) -> Student:
    return replace(base, rounds=(*base.rounds, learnt))


def _graded(base: Student, lessons: Sequence[Lesson]) -> list[Graded]:
    return [
        grade(lesson, traits, verdict)
        for lesson, verdict in zip(lessons, verdicts_of(base, lessons), strict=True)
        if (traits := traits_of(lesson.document))
    ]


def _learn(lessons: Sequence[Graded], *, with_head: bool = False) -> tuple[Round, Ints]:
    """Each part learns what those before it leave wrong."""
    cues, suspected = find_cues(lessons)
    learnt = Round(cues)
    lessons = [
        grade(x.lesson, x.traits, learnt.cued(x.lesson.document, x.traits, x.verdict, x.threshold))
        for x in lessons
    ]
    if with_head:
        free = [
            learnt.free_rows(x.lesson.document, x.traits) & (x.verdict.kind == "page")
            for x in lessons
        ]
        learnt = replace(learnt, head=fit_head(lessons, free))
    groups = group_by_site(lessons)
    with_sites = replace(learnt, sites=fit_templates(lessons, groups))
    # A template knows its own lessons by heart. So the adapter hears only of its mistakes.
    lessons = [x._replace(margins=_worst_margins(x, learnt, with_sites)) for x in lessons]
    return replace(with_sites, adapter=fit_adapter(lessons, groups)), suspected


def _worst_margins(x: Graded, *rounds: Round) -> Floats:
    margins = [each.moved(x.lesson.document, x.traits, x.verdict, x.margins) for each in rounds]
    worst: Floats = np.where(x.junk, np.min(margins, axis=0), np.max(margins, axis=0))
    return worst


def _held_out(lessons: Sequence[Graded], folds: list[list[int]], *, with_head: bool) -> Agreement:
    verdicts: list[Verdict] = []
    for fold in folds:
        rest = [lesson for number, lesson in enumerate(lessons) if number not in fold]
        amend = _learn(rest, with_head=with_head)[0].amend
        held = (lessons[number] for number in fold)
        verdicts += (amend(x.lesson.document, x.traits, x.verdict, x.threshold) for x in held)
    return agreement(verdicts, [lessons[number].lesson for fold in folds for number in fold])


def _folds(lessons: Sequence[Graded]) -> list[list[int]]:
    """The lessons to hold out in turn. Of many, one fold is enough to measure by."""
    whole = [number for number, each in enumerate(lessons) if each.lesson.asked is None]
    if len(whole) < 2:
        return []
    # A few documents hold most of what is new, and each fold must get its share of them.
    whole.sort(key=lambda n: agreement([lessons[n].verdict], [lessons[n].lesson]).words)
    folds = [whole[first::_FOLDS] for first in range(min(_FOLDS, len(whole)))]
    return [folds[_FOLDS // 2]] if len(whole) >= _MANY else folds


_NOTHING_NEW = (
    "the labels are the judge's own verdicts, so the student judges just as it does. "
    "Correct some lines, or give criteria and a model"
)
_TOO_FEW = (
    "one document cannot show whether the student helps. "
    "Correct the same mistakes in two or three more, and teach again"
)
_ONLY_TWO = (
    "two documents seldom show whether the student helps, as each is tested on a student that saw "
    "only the other. Correct the same mistakes in a third, and teach again"
)
_NO_GAIN = (
    "the student knows these lessons, but did no better on documents that it had not seen. "
    "It learns only mistakes that repeat: correct the same ones on a few more pages of the site, "
    "have the model judge a larger sample, or use a pattern (--drop, --keep)"
)
_WORSE = (
    "what the labels taught made other documents worse, so the student has not learnt it. "
    "Correct each kind of line alike everywhere, or use a pattern (--drop, --keep)"
)

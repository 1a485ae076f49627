"""Trains a student. It starts as the built-in judge, and moves only where the lessons disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.guards import apply_guards
from purify.pipelines.judges.builtin.pages.model import Model, load_model
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.windows import with_features
from purify.pipelines.teaching.fitting import Example
from purify.pipelines.teaching.students.adapting import fit_adapter, grade
from purify.pipelines.teaching.students.cues import find_cues
from purify.pipelines.teaching.students.lessons import Agreement, Lesson, agreement
from purify.pipelines.teaching.students.tuning import tuned

_FOLDS = 5
_FOR_CUES = 8
"""With fewer lessons, a word that goes with the corrections is most likely one site's habit."""
_MANY = 100
"""From here on the networks may be trained further."""
_GAIN = 0.9
"""A student is shown to help if it leaves less than this share of the mistakes."""
_USUAL_SIZE = 500
_WORTH_TUNING = 0.99
"""Where the words agree this well without it, they are not."""


@dataclass(frozen=True)
class Taught:
    model: Model
    before: Agreement | None
    after: Agreement | None
    """Both on lessons that were held out of training. None if there were too few."""
    caution: str | None
    """Why it could not be shown to help, and what to do."""


def verdicts_of(model: Model, lessons: Sequence[Lesson]) -> list[Verdict]:
    judges = {
        (threshold, kind): BuiltinJudge(PageScorer(model, threshold), kind)
        for threshold, kind in {(each.threshold, each.kind) for each in lessons}
    }
    return [judges[each.threshold, each.kind].verdicts([each.document])[0] for each in lessons]


def train_student(lessons: Sequence[Lesson], criteria: str | None) -> Taught:
    base = replace(load_model(), criteria=criteria)
    usual = verdicts_of(base, lessons)
    if not agreement(usual, lessons).wrong_lines:
        return Taught(base, None, None, _NOTHING_NEW)
    if not (folds := _folds(lessons, usual)):
        return Taught(learn(base, lessons)[0], None, None, _TOO_FEW)

    held = [lessons[number] for fold in folds for number in fold]
    found: list[Verdict] = []
    for fold in folds:
        rest = [lesson for number, lesson in enumerate(lessons) if number not in fold]
        student = learn(base, rest)[0]
        found += verdicts_of(student, [lessons[number] for number in fold])
    before, after = agreement(verdicts_of(base, held), held), agreement(found, held)

    tunes = False
    if len(folds) == 1 and after.words < _WORTH_TUNING:
        further = agreement(verdicts_of(_tuned(base, student, rest), held), held)
        if tunes := further.words > max(before.words, after.words):
            after = further
    if after.words < before.words and after.wrong_lines > before.wrong_lines:
        return Taught(base, before, before, _WORSE)
    helps = (
        1 - after.words < _GAIN * (1 - before.words)
        or after.wrong_lines < _GAIN * before.wrong_lines
    )
    cued = _with_cues(base, lessons)[0]
    student = _tuned(base, cued, lessons) if tunes else _adapted(cued, lessons)
    caution = _ONLY_TWO if len(lessons) == 2 else _NO_GAIN
    return Taught(student, before, after, None if helps else caution)


def _folds(lessons: Sequence[Lesson], usual: Sequence[Verdict]) -> list[list[int]]:
    """The lessons to hold out in turn. Of many, one fold is enough to measure by."""
    whole = [number for number, lesson in enumerate(lessons) if lesson.asked is None]
    if len(whole) < 2:
        return []
    # A few documents hold most of what is new, and each fold must get its share of them.
    whole.sort(key=lambda number: agreement([usual[number]], [lessons[number]]).words)
    folds = [whole[first::_FOLDS] for first in range(min(_FOLDS, len(whole)))]
    return [folds[_FOLDS // 2]] if len(whole) >= _MANY else folds


_NOTHING_NEW = (
    "the labels are the built-in judge's own verdicts, so the student judges just as it does. "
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
    "the student knows these corrections, but did no better on documents that it had not seen. "
    "It learns only mistakes that repeat: correct the same ones on a few more pages of the site, "
    "or use a pattern (--drop, --keep)"
)
_WORSE = (
    "what the labels taught made other documents worse, so the student judges as the built-in "
    "judge does. Correct each kind of line alike everywhere, or use a pattern (--drop, --keep)"
)


def learn(base: Model, lessons: Sequence[Lesson]) -> tuple[Model, Ints]:
    """A student with the networks of `base`, and the buckets that may be cues after all."""
    model, suspected = _with_cues(base, lessons)
    return _adapted(model, lessons), suspected


def _tuned(base: Model, cued: Model, lessons: Sequence[Lesson]) -> Model:
    examples = _examples(lessons, verdicts_of(base, lessons))[0]
    return _adapted(tuned(replace(cued, adapter=None), examples), lessons)


def _with_cues(base: Model, lessons: Sequence[Lesson]) -> tuple[Model, Ints]:
    if len(lessons) < _FOR_CUES:
        return base, np.zeros(0, np.int32)
    examples, expected = _examples(lessons, verdicts_of(base, lessons))
    drop, keep = (find_cues(examples, expected, junk=junk) for junk in (True, False))
    guarded = _respects_guards(lessons)
    model = replace(base, dropping=drop.certain, keeping=keep.certain, guarded=guarded)
    return model, np.union1d(drop.suspected, keep.suspected)


def _adapted(model: Model, lessons: Sequence[Lesson]) -> Model:
    graded = filter(None, map(grade, lessons, verdicts_of(model, lessons)))
    return replace(model, adapter=fit_adapter(list(graded)))


def _examples(
    lessons: Sequence[Lesson], verdicts: Sequence[Verdict]
) -> tuple[list[Example], list[Floats]]:
    """Each window's labels, and the chances that the verdict stands for."""
    examples, expected = [], []
    for window, features in with_features(lesson.document for lesson in lessons):
        lesson, numbers = lessons[window.document], features.places + window.origin + 1
        known = (numbers > window.start) & (numbers <= window.end)
        # A page with a long thread of comments has more to teach than a short one.
        sizes = (features.words + 1.0) ** 0.85 * known
        weights = sizes / np.sqrt(_USUAL_SIZE * max(1, sizes.sum()))
        if lesson.asked is not None:
            weights *= np.isin(numbers, list(lesson.asked))
        junk = np.isin(numbers, list(lesson.junk))
        examples.append(Example(features, junk.astype(np.float32), weights.astype(np.float32)))
        verdict = verdicts[window.document]
        assert verdict.scores is not None
        scores = np.nan_to_num(verdict.scores.take(numbers - 1, mode="clip"))
        deleted = np.isin(numbers, list(verdict.deleted))
        expected.append(np.where(deleted, np.maximum(scores, 0.51), np.minimum(scores, 0.49)))
    return examples, expected


def _respects_guards(lessons: Sequence[Lesson]) -> bool:
    """False if the teacher deletes inside code, which the student must then too."""
    guarded = deleted = 0
    for lesson in lessons:
        chances: Floats = np.ones(len(lesson.document.lines), np.float32)
        apply_guards(lesson.document, chances)
        numbers = {
            n + 1 for n in np.flatnonzero(chances == 0).tolist() if lesson.document.lines[n].strip()
        }
        guarded += len(numbers if lesson.asked is None else numbers & lesson.asked)
        deleted += len(numbers & lesson.junk)
    return deleted <= guarded / 20

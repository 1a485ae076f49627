"""Finds the words that decide a line on their own, such as the `$` of "delete prices".

One word in a long paragraph would be lost on the student's other parts.
"""

from collections.abc import Sequence

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags, Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS, PUNCTUATION
from purify.pipelines.judges.builtin.pages.guards import guarded_lines
from purify.pipelines.judges.builtin.student.rounds import Cues
from purify.pipelines.teaching.students.lessons import Graded

_LEAST_LESSONS = 8
"""With fewer lessons, a word that goes with the corrections is most likely one site's habit."""
_PRECISION = 0.88
_LEAST_CHANCE = 0.02
_MOST_CUES = 200
_NEARBY = 4


def find_cues(lessons: Sequence[Graded]) -> tuple[Cues, Ints]:
    """The cues, and the words that might be cues and are worth asking the teacher about.

    Those are words that were never wrong but are too rare, and the halves of pairs that are cues.
    """
    if len(lessons) < _LEAST_LESSONS:
        return Cues(), np.zeros(0, np.int32)
    (dropping, some), (keeping, more) = _find(lessons, junk=True), _find(lessons, junk=False)
    return Cues(dropping, keeping, _respects_code(lessons)), np.union1d(some, more)


def _respects_code(lessons: Sequence[Graded]) -> bool:
    """False if the teacher deletes inside code, which the student must then too."""
    guarded = deleted = 0
    for each in lessons:
        code = guarded_lines(each.lesson.document)[each.traits.places] & (each.costs > 0)
        guarded += int(code.sum())
        deleted += int((code & each.wrong & each.junk).sum())
    return deleted <= guarded / 20


def _find(lessons: Sequence[Graded], *, junk: bool) -> tuple[Ints, Ints]:
    """The buckets that explain why lines were deleted (or kept) against the verdicts."""
    zero = read_features(FeatureWindow(["0"]))
    assert zero
    number = zero.grams[0, 0]
    family_of = np.zeros(1 << BUCKET_BITS, np.uint8)
    keys, surprises, agrees, unforeseen, documents = [], [], [], [], []
    base = 0
    for index, each in enumerate(lessons):
        traits, known, agree = each.traits, each.costs > 0, each.junk == junk
        assert each.verdict.scores is not None
        chances = each.verdict.scores[traits.places]
        open_rows = known & ((each.margins > 0) != junk)
        chances = np.minimum(chances if junk else 1 - chances, 0.49)
        sizes = (np.float32(5) * traits.tokens) ** 0.75
        surprises.append(_surprises(chances, agree, open_rows, sizes))
        agrees.append(agree)
        unforeseen.append(open_rows)
        documents.append(np.full(len(agree), index))
        rows = np.arange(len(agree)).repeat(traits.tokens)
        keys.append(
            np.unique((traits.grams.astype(np.int64) << 32 | (base + rows)[:, None])[known[rows]])
        )
        numbers = traits.grams[:, 0] == number
        family_of[traits.grams[:, 1]] |= (1 + 2 * (numbers | np.roll(numbers, -1))).astype(np.uint8)
        base += len(agree)
    ordered = np.sort(np.concatenate(keys))
    surprise, agree, is_open, document_of = map(
        np.concatenate, (surprises, agrees, unforeseen, documents)
    )
    grams, rows = ordered >> 32, ordered & 0xFFFFFFFF

    def total(values: Floats) -> Floats:
        return np.bincount(grams, values[rows], 1 << BUCKET_BITS)  # type: ignore[return-value]

    right, wrong = total(agree & is_open), total(~agree)
    pure = (right > 0) & (right >= _PRECISION * (right + wrong))
    # The best of n words scores log n by luck alone, so a cue must beat that. Words, pairs, and
    # pairs with a number each have their own n, as there are far more of some than of others.
    candidates = np.bincount(family_of[right + wrong > 1], minlength=4)
    bar = np.log(candidates + 20.0)[family_of] + 1.5 * wrong
    chosen = pure[grams] & (surprise[rows] > 0)
    grams, rows = grams[chosen], rows[chosen]
    certain: list[int] = []
    if not len(grams):
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    # Count each document once, however many of its lines agree.
    starts = np.flatnonzero(np.diff(grams << 32 | document_of[rows], prepend=-1))
    names, name_of = np.unique(grams[starts], return_inverse=True)
    while True:
        evidence = np.bincount(name_of, np.maximum.reduceat(surprise[rows], starts))
        best = (evidence - bar[names]).argmax()
        if evidence[best] <= bar[names[best]] or len(certain) == _MOST_CUES:
            suspected = names[(evidence > 0.35 * bar[names]) & (wrong[names] == 0)]
            halves = _halves(lessons, certain)
            certain += [kin for kin in _kin(certain) if not wrong[kin]]
            return np.array(certain, np.int32), np.union1d(suspected, halves)
        certain.append(names[best])
        surprise[rows[grams == names[best]]] = 0


def _kin(cues: Sequence[int]) -> list[int]:
    """If two signs of a kind, such as `$` and `£`, are cues before a number, the others."""
    found: list[int] = []
    for signs in PUNCTUATION:
        features = read_features(FeatureWindow([f"{sign}0" for sign in signs]))
        pairs = set(features.grams[features.starts, 1].tolist() if features else ())
        if len(pairs.intersection(cues)) > 1:
            found += sorted(pairs.difference(cues))
    return found


def _halves(lessons: Sequence[Graded], cues: Sequence[int]) -> Ints:
    """The words that several of the cues are made of. Where `$5` and `5 euros` go, `£5` may too."""
    grams = np.concatenate([each.traits.grams for each in lessons])
    pairs, places = np.unique(grams[:, 1], return_index=True)
    places = places[np.isin(pairs, cues)]
    halves, counts = np.unique(
        grams[:, 0].take([places, places + 1], mode="clip"), return_counts=True
    )
    return halves[counts > 1]


def _surprises(chances: Floats, agree: Flags, open_rows: Flags, line_weights: Floats) -> Floats:
    """How unlikely each row's label was. It counts less if the rows around have the same label."""
    found = np.zeros(len(chances), np.float32)
    rows = np.flatnonzero(open_rows)
    if len(rows):
        hits, around = agree[rows].astype(np.float32), np.ones(2 * _NEARBY + 1)
        around[_NEARBY] = 0
        # Weigh neighbours by size, or the short bylines between comments would dominate.
        shared, total = (
            np.convolve(sizes, around)[_NEARBY:-_NEARBY]
            for sizes in (hits * line_weights[rows], line_weights[rows])
        )
        nearby = shared / (total + 1)
        found[rows] = -hits * np.log(np.maximum(np.maximum(chances[rows], nearby), _LEAST_CHANCE))
    return found

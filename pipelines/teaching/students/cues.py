"""Finds the words that decide a line on their own, such as the `$` of "delete prices".

The network averages a line's words, so one word in a long paragraph is lost on it. A cue is not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags, Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS, MARKS
from purify.pipelines.teaching.fitting import Example

_PRECISION = 0.88
_LEAST_CHANCE = 0.02
_MOST_CUES = 200
_NEARBY = 4


@dataclass(frozen=True)
class Cues:
    certain: Ints
    suspected: Ints
    """Never yet wrong but seen too seldom, or half of a certain pair. Worth asking about."""


def find_cues(examples: Sequence[Example], expected: Sequence[Floats], *, junk: bool) -> Cues:
    """The buckets that explain why lines were deleted (or kept) against the `expected` chances."""
    zero = read_features(FeatureWindow(["0"]))
    assert zero
    number = zero.grams[0, 0]
    family_of = np.zeros(1 << BUCKET_BITS, np.uint8)
    keys, surprises, agrees, unforeseen, windows = [], [], [], [], []
    base = 0
    for index, (example, chances) in enumerate(zip(examples, expected, strict=True)):
        features, known = example.features, example.weights > 0
        agree = (example.junk > 0.5) == junk
        chances = chances if junk else 1 - chances
        open_rows = known & (chances < 0.5)
        surprises.append(_surprises(chances, agree, open_rows, features.line_weights))
        agrees.append(agree)
        unforeseen.append(open_rows)
        windows.append(np.full(len(agree), index))
        rows = np.arange(len(agree)).repeat(np.diff(features.starts, append=len(features.grams)))
        keys.append(np.unique((features.grams << 32 | (base + rows)[:, None])[known[rows]]))
        numbers = features.grams[:, 0] == number
        family_of[features.grams[:, 1]] |= (1 + 2 * (numbers | np.roll(numbers, -1))).astype(
            np.uint8
        )
        base += len(agree)
    ordered = np.sort(np.concatenate(keys))
    surprise, agree, is_open, window_of = map(
        np.concatenate, (surprises, agrees, unforeseen, windows)
    )
    grams, rows = ordered >> 32, ordered & 0xFFFFFFFF

    def total(values: Floats) -> Floats:
        return np.bincount(grams, values[rows], 1 << BUCKET_BITS)  # type: ignore[return-value]

    right, wrong = total(agree & is_open), total(~agree)
    pure = (right > 0) & (right >= _PRECISION * (right + wrong))
    # Among n candidates, luck alone gives the best a surprise of log n. Words, pairs, and pairs
    # with a number are counted apart, as there are far more of some than of others.
    candidates = np.bincount(family_of[right + wrong > 1], minlength=4)
    bar = np.log(candidates + 20.0)[family_of] + 1.5 * wrong
    chosen = pure[grams] & (surprise[rows] > 0)
    grams, rows = grams[chosen], rows[chosen]
    certain: list[int] = []
    if not len(grams):
        return Cues(np.array(certain, np.int32), np.array(certain, np.int32))
    # A document is one witness, however many of its lines agree.
    starts = np.flatnonzero(np.diff(grams << 32 | window_of[rows], prepend=-1))
    names, name_of = np.unique(grams[starts], return_inverse=True)
    while True:
        evidence = np.bincount(name_of, np.maximum.reduceat(surprise[rows], starts))
        best = (evidence - bar[names]).argmax()
        if evidence[best] <= bar[names[best]] or len(certain) == _MOST_CUES:
            suspected = names[(evidence > 0.35 * bar[names]) & (wrong[names] == 0)]
            halves = _halves(examples, certain)
            certain += [kin for kin in _kin(certain) if not wrong[kin]]
            return Cues(np.array(certain, np.int32), np.union1d(suspected, halves))
        certain.append(names[best])
        surprise[rows[grams == names[best]]] = 0


def _kin(cues: Sequence[int]) -> list[int]:
    """If two marks of a kind are cues before a number, as `$` and `£` may be, the other marks."""
    found: list[int] = []
    for marks in MARKS:
        features = read_features(FeatureWindow([f"{mark}0" for mark in marks]))
        pairs = set(features.grams[features.starts, 1].tolist() if features else ())
        if len(pairs.intersection(cues)) > 1:
            found += sorted(pairs.difference(cues))
    return found


def _halves(examples: Sequence[Example], cues: Sequence[int]) -> Ints:
    """The words that several of the cues are made of. Where `$5` and `5 euros` go, `£5` may too."""
    grams = np.concatenate([example.features.grams for example in examples])
    pairs, places = np.unique(grams[:, 1], return_index=True)
    places = places[np.isin(pairs, cues)]
    halves, counts = np.unique(
        grams[:, 0].take([places, places + 1], mode="clip"), return_counts=True
    )
    return halves[counts > 1]


def _surprises(chances: Floats, agree: Flags, open_rows: Flags, line_weights: Floats) -> Floats:
    """How unlikely each row's label was. One that its neighbours share is no word's doing."""
    found = np.zeros(len(chances), np.float32)
    rows = np.flatnonzero(open_rows)
    if len(rows):
        hits, around = agree[rows].astype(np.float32), np.ones(2 * _NEARBY + 1)
        around[_NEARBY] = 0
        # By size, or the bylines between comments would make each comment a surprise.
        shared, total = (
            np.convolve(sizes, around)[_NEARBY:-_NEARBY]
            for sizes in (hits * line_weights[rows], line_weights[rows])
        )
        nearby = shared / (total + 1)
        found[rows] = -hits * np.log(np.maximum(np.maximum(chances[rows], nearby), _LEAST_CHANCE))
    return found

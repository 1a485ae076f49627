"""A student moves each line's margin: how firmly a verdict deletes it (above 0) or keeps it."""

from dataclasses import replace

import numpy as np

from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.network import log_odds, to_chances

_LEAST, MOST = 0.05, 3.0
"""In log odds. However sure the judge was, a few corrections can outweigh it."""


def margins_of(verdict: Verdict, places: Ints, threshold: float) -> Floats:
    """`places` are indexes of lines, and `threshold` is the one that gave the verdict."""
    assert verdict.scores is not None
    odds = log_odds(verdict.scores[places]) - log_odds(threshold)
    signs = np.where(np.isin(places + 1, list(verdict.deleted)), 1, -1)
    return (signs * (signs * odds).clip(_LEAST, MOST)).astype(np.float32)  # type: ignore[no-any-return]


def chances_at(margins: Floats, threshold: float) -> Floats:
    return to_chances(log_odds(threshold) + margins)


def overruled(verdict: Verdict, places: Ints, chances: Floats, junk: Ints) -> Verdict:
    """The verdict with new chances at `places`, of which those in `junk` go and the rest stay."""
    assert verdict.scores is not None
    if not len(places):
        return verdict
    scores = verdict.scores.copy()
    scores[places] = chances
    numbers = verdict.deleted.keys() - (places + 1).tolist() | set((junk + 1).tolist())
    reasons = {number: why for number, why in verdict.reasons.items() if number in numbers}
    deleted = dict.fromkeys(sorted(numbers), "local")
    taught = verdict.overruled.union((places + 1).tolist())
    return replace(verdict, deleted=deleted, scores=scores, reasons=reasons, overruled=taught)

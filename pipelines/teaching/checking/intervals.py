"""A share of the corpus's words, estimated from a sample, with its 95% interval."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_QUANTILE = 2.02
"""Student's t for the few dozen files that a sample may come from."""


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


class Draw(NamedTuple):
    """How one document came into the sample."""

    stages: tuple[tuple[int, float], ...]
    """The index and the chance of its file, of its piece, and of itself."""
    scale: float


def share_of(parts: Sequence[int], wholes: Sequence[int], draws: Sequence[Draw]) -> Interval:
    """The sum of the parts over the sum of the wholes, each of which is one document's."""
    whole = sum(each * draw.scale for each, draw in zip(wholes, draws, strict=True))
    if not whole:
        return Interval(0.0, 0.0, float(any(draw.scale > 1 for draw in draws)))
    share = sum(each * draw.scale for each, draw in zip(parts, draws, strict=True)) / whole
    residuals = [
        (draw.stages, (part - share * each) * draw.scale / whole)
        for part, each, draw in zip(parts, wholes, draws, strict=True)
    ]
    variance = _variance(residuals)
    # Most errors lie in a few documents, which a sample may miss. So each end allows for one more
    # that is wholly wrong, or wholly right (as in Fay and Feuer's interval for weighted rates).
    unseen = max(each * (draw.scale - 1) for each, draw in zip(wholes, draws, strict=True)) / whole
    small = min(share, 1 - share)
    low = _gamma_quantile(small, variance, -_QUANTILE)
    high = _gamma_quantile((small + unseen) / (1 + unseen), variance + unseen**2, _QUANTILE)
    low, high = min(low, small), max(high, small)
    return Interval(share, low, high) if share <= 0.5 else Interval(share, 1 - high, 1 - low)


def _variance(residuals: list[tuple[tuple[tuple[int, float], ...], float]]) -> float:
    """Sum the variance by file, piece and document, since the documents of one file are alike."""
    clusters = defaultdict(list)
    for stages, residual in residuals:
        if stages:
            clusters[stages[0]].append((stages[1:], residual))
    return sum(
        (1 - chance) * sum(residual for _, residual in own) ** 2 + chance * _variance(own)
        for (_, chance), own in clusters.items()
    )


def _gamma_quantile(mean: float, variance: float, deviations: float) -> float:
    """By Wilson and Hilferty's approximation, and at most 1."""
    if mean <= 0:
        return 0.0
    spread = variance / mean**2 / 9
    return min(mean * max(1 - spread + deviations * math.sqrt(spread), 0) ** 3, 1.0)

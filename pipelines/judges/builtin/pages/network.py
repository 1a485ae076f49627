"""The network: from a window's features to each line's log odds of being junk.

Each line starts as its features, its words and its ancestors. Then come rounds that mix in its
neighbours, the spans around it, and a gated recurrence down and up the window. Most lines of a
page are plain junk, so an early exit after the first round spares them the others.

Judging runs the compiled pass in forward/, and training the one in training/network/.
"""

from collections.abc import Mapping

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats

REACHES = (1, 2, 4, 1)
"""How far away the two neighbours of each round are."""

Weights = Mapping[str, Floats]
EXIT = "sieve"
"""The early exit's weights, as model files name them."""


def to_chances(odds: Floats) -> Floats:
    chances: Floats = np.tanh(odds * 0.5, dtype=np.float32)
    chances += 1
    chances *= 0.5
    return chances


def log_odds(chances: Floats | float) -> Floats:
    bounded = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))  # type: ignore[no-any-return]

"""Chooses the words that a model knows."""

from collections.abc import Iterable

import numpy as np

from purify.pipelines.judges.builtin.arrays import Ints
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS


def common_buckets(sources: Iterable[Iterable[Features]], least: int, limit: int) -> Ints:
    """The buckets met in the most sources, and in at least `least`. One site's words are not."""
    counts = np.zeros(1 << BUCKET_BITS, np.int32)
    for source in sources:
        met: list[Ints] = [np.zeros(0, np.intp)]
        for features in source:
            met += [features.grams.ravel(), features.ends.ravel()]
            if features.structure:
                met.append(features.structure.grams)
        counts[np.concatenate(met)] += 1  # Once, however often it is met.
    commonest = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(commonest[counts[commonest] >= least])

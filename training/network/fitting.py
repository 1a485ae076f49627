"""Stochastic gradient descent over labelled windows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.network import Weights, to_chances
from training.network.backward import gradients_of
from training.network.batch import Batch, Lookup
from training.network.forward import Pass
from training.network.optimizer import Optimizer
from training.network.optimizer import Schedule as Schedule
from training.network.weights import HASTE


@dataclass(frozen=True)
class Example:
    features: Features
    junk: Floats
    """For each row, from 0 to 1."""
    weights: Floats
    """How much each row matters. They add up to about 1."""
    f1_weight: float = 0.0
    """How much the window's F1 matters, beside its rows."""


def row_weights(words: Ints, junk: Floats) -> Floats:
    """A page's F1 moves with a line's words, against the size of its main content."""
    sizes = (words + 1.0) ** 0.8
    return (sizes / (0.35 * sizes.sum() + 0.65 * (sizes * (1 - junk)).sum())).astype(np.float32)  # type: ignore[no-any-return]


def loss_gradients(example: Example, chances: Floats) -> Floats:
    """At the logits: of the rows' log loss, less the F1 that the window is expected to score."""
    gradients = (chances - example.junk) * example.weights
    if example.f1_weight:
        words = example.features.words.astype(np.float32) * (example.weights > 0)
        content = 1 - example.junk
        kept = words * (1 - chances)
        total = 1 + kept.sum() + words @ content
        f1 = 2 * (kept @ content) / total
        gradients += example.f1_weight / total * chances * kept * (2 * content - f1)
    return gradients


def fit(
    start: Weights,
    row_of: Ints,
    examples: Iterable[Example],
    schedule: Schedule,
    random: np.random.Generator,
) -> Weights:
    weights = {name: array.copy() for name, array in start.items()}
    optimizer, dropout = Optimizer(weights, schedule), _Dropout(schedule, row_of, random)
    stream: Iterator[Example] = iter(examples)
    steps = max(1, schedule.windows // schedule.batch)
    # More threads would round differently, and fight the other network's process.
    with threadpool_limits(1):
        for step in range(steps):
            if not (chosen := list(islice(stream, schedule.batch))):
                break
            windows = [example.features for example in chosen]
            run = Pass(weights, Batch(windows, dropout.words(windows)), dropout.units, HASTE)
            chances = np.split(to_chances(run.odds), run.batch.edges[1:-1])
            at_odds = np.concatenate(list(map(loss_gradients, chosen, chances)))
            at_early = to_chances(run.early) - np.concatenate([one.junk for one in chosen])
            at_early *= np.concatenate([one.weights for one in chosen])
            pace = min((step + 1) / (0.04 * steps + 1), 1.02 - step / steps)
            optimizer.step(gradients_of(run, at_odds, at_early, dropout.gain), pace)
    return weights


class _Dropout:
    """Masks are cut from one long run of random numbers, which is quicker than drawing them."""

    def __init__(self, schedule: Schedule, row_of: Ints, random: np.random.Generator) -> None:
        self.schedule, self.row_of, self.random = schedule, row_of, random
        self.gain = 1 / (1 - schedule.unit_dropout)
        self.draws = random.random(1 << 21, np.float32)
        self.masks = ((self.draws >= schedule.unit_dropout) * self.gain).astype(np.float32)

    def _cut(self, source: Floats, shape: tuple[int, ...]) -> Floats:
        size = math.prod(shape)
        if size >= len(source):
            return np.resize(source, shape)
        start = self.random.integers(len(source) - size)
        return source[start : start + size].reshape(shape)

    def units(self, units: Floats) -> None:
        if self.schedule.unit_dropout:
            units *= self._cut(self.masks, units.shape)

    def words(self, windows: Sequence[Features]) -> Lookup:
        # A page can be judged by its shape, but a short text has little else than its words.
        strengths = np.minimum(1, 0.15 + np.array([len(one.places) for one in windows]) / 60)
        wordless = self.random.random(len(windows)) < self.schedule.wordless * strengths
        # Vary the share of words dropped, so that the network also sees text with all its words.
        shares = self.random.uniform(0, 2 * self.schedule.word_dropout * strengths).tolist()

        def lookup(window: int, buckets: Ints, of_markup: bool) -> Ints:
            share = shares[window] / 2 if of_markup else max(shares[window], wordless[window])
            # Drop a word from the whole window, or its other uses would let the page be recognised.
            rows = self.row_of.take(buckets)
            rows *= self._cut(self.draws, (1 << 16,)).take(rows) >= share
            return rows

        return lookup

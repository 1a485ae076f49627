"""The network's pass, keeping what the pass backwards needs.

Judging runs the compiled pass in judges/builtin/pages/forward, and a test holds the two close.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.network import EXIT, REACHES, Weights, to_chances
from training.network.batch import Bags, Batch, Elements
from training.network.sums import add_rows, remember, running_sums
from training.network.weights import MEMORY, STATE, WORD


class Pools(NamedTuple):
    spans: Ints
    """The first rows of each row's spans, then their ends, flattened."""
    line_weights: Floats
    scales: Floats
    """What turns a sum over a span into a mean."""


class Pass:
    """`odds` are the rows' log odds of being junk, and `early` those at the early exit."""

    def __init__(
        self,
        weights: Weights,
        batch: Batch,
        dropout: Callable[[Floats], None] = lambda units: None,
        haste: float = 1,
    ) -> None:
        self.weights, self.batch = weights, batch
        self._dropout = dropout
        self.values: dict[str, Floats] = {}
        state = self._round(0, self._lines(), batch.windows)
        self.values["exit"] = state
        self.early: Floats = state @ weights[EXIT]
        # A line of one word exits early at a junk chance of 0.88, of ten at 0.96, of fifty at 0.99.
        self.passed: Ints = np.flatnonzero(self.early * haste < 1.5 + 0.7 * np.log1p(batch.words))
        """The rows that went on past the early exit."""
        self.odds = self.early.copy()
        if len(self.passed):
            state, self.pools = state.take(self.passed, axis=0), self._pools()
            for number in range(1, len(REACHES)):
                state = self._round(number, state, batch.windows.take(self.passed))
            self.values["state"] = state
            self.odds[self.passed] = state @ weights["verdict"]

    def _embedded(self, bags: Bags) -> Floats:
        sums = np.zeros((len(bags.scales), WORD), np.float32)
        add_rows(sums, bags.owners, self.weights["embeddings"], bags.rows)
        return sums * bags.scales

    def _activated(self, name: str, inputs: Floats, units: Floats) -> Floats:
        units += self.weights[name + ".bias"]
        np.maximum(units, 0, out=units)
        self._dropout(units)
        self.values[name + ".in"], self.values[name] = inputs, units
        return units

    def _lines(self) -> Floats:
        batch, weights = self.batch, self.weights
        inputs = np.hstack([self._embedded(batch.grams), self._embedded(batch.ends), batch.numeric])
        units = inputs @ weights["line"]
        if batch.elements:
            units[batch.elements.lines] += self._markup(batch.elements) @ weights["markup"]
        return self._activated("line", inputs, units) @ weights["line.out"]

    def _markup(self, page: Elements) -> Floats:
        inputs = np.hstack([self._embedded(page.words).take(page.labels, 0), page.numeric])
        units = self._activated("element", inputs, inputs @ self.weights["element"])
        inherited = spread(units * element_scales(page, units), page.bounds, len(page.lines))
        seen = self.values["markup.in"] = np.hstack([np.log1p(inherited), page.of_lines])
        return seen

    def _round(self, number: int, state: Floats, windows: Ints) -> Floats:
        weights, name, reach = self.weights, f"round{number}", REACHES[number]
        first_pool = 3 * STATE + MEMORY
        inputs = np.empty((len(state), len(weights[name])), np.float32)
        inputs[:, :STATE] = state
        inputs[reach:, STATE : 2 * STATE] = state[:-reach]
        inputs[:-reach, 2 * STATE : 3 * STATE] = state[reach:]
        part_windows(inputs, windows, reach)
        # Each line leaves a note, and a gate says how much of the notes before it to keep.
        gates = to_chances(state @ weights[name + ".gate"] + weights[name + ".gate.bias"])
        notes = state @ weights[name + ".note"]
        inputs[:, 3 * STATE : first_pool] = memory = remember(gates, notes, windows)
        self.values |= {name + ".gate": gates, name + ".change": memory - notes}
        if number:
            said = (state @ weights[name + ".pool"]) * self.pools.line_weights
            pooled = gather(said, self.pools.spans) * self.pools.scales
            inputs[:, first_pool:] = pooled.reshape(len(state), -1)
        after = self._activated(name, inputs, inputs @ weights[name]) @ weights[name + ".out"]
        after += state
        return after

    def _pools(self) -> Pools:
        """The spans of the rows that passed. The others add nothing, but count in a size."""
        batch, rows = self.batch, self.passed
        spans = batch.spans.take(rows, axis=1)
        sums = np.concatenate(([0], batch.line_weights.cumsum(dtype=np.float64)))
        totals = sums.take(spans[1]) - sums.take(spans[0]) + 2
        before = np.searchsorted(rows, np.arange(len(sums)))
        return Pools(
            before.take(spans.reshape(2, -1)),
            batch.line_weights.take(rows)[:, None],
            (1 / totals).astype(np.float32).reshape(-1, 1),
        )


def part_windows(inputs: Floats, windows: Ints, reach: int) -> None:
    """Clears the neighbours, among a round's inputs, that lie outside a row's own window."""
    apart = np.flatnonzero(windows[reach:] != windows[:-reach])
    inputs[:reach, STATE : 2 * STATE] = inputs[apart + reach, STATE : 2 * STATE] = 0
    inputs[-reach:, 2 * STATE : 3 * STATE] = inputs[apart, 2 * STATE : 3 * STATE] = 0


def gather(rows: Floats, spans: Ints) -> Floats:
    """For each span, the sum of its rows."""
    sums = running_sums(rows)
    found: Floats = sums.take(spans[1], axis=0) - sums.take(spans[0], axis=0)
    return found


def spread(values: Floats, spans: Ints, count: int) -> Floats:
    """For each of `count` rows, the sum of the values of the spans that hold it."""
    changes, each = np.zeros((count + 1, values.shape[1]), np.float32), np.arange(len(values))
    add_rows(changes, np.ascontiguousarray(spans[0]), values, each)
    add_rows(changes, np.ascontiguousarray(spans[1]), values, each, -1)
    return running_sums(changes[:-1])[1:]


def element_scales(page: Elements, units: Floats) -> Floats:
    """Half of an element's units reach all its lines in full. The rest fade with its size."""
    scales = np.ones_like(units)
    scales[:, units.shape[1] // 2 :] = ((page.bounds[1] - page.bounds[0]) ** -0.5)[:, None]
    return scales

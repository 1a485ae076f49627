"""The network's pass, backwards. A test checks it against finite differences."""

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.network import EXIT, REACHES
from training.network.batch import Bags, Elements
from training.network.forward import (
    Pass,
    element_scales,
    gather,
    part_windows,
    spread,
)
from training.network.sums import add_rows, owed
from training.network.weights import MEMORY, STATE, WORD


def gradients_of(
    run: Pass, at_odds: Floats, at_early: Floats, gain: float = 1
) -> dict[str, Floats]:
    """Of each weight, given those at the log odds and at the early exit, and dropout's gain."""
    back, weights, passed = _Backward(run, gain), run.weights, run.passed
    at_exit = at_odds + at_early
    at_exit[passed] = at_early[passed]
    back.found[EXIT] = at_exit @ run.values["exit"]
    state = at_exit[:, None] * weights[EXIT]
    if len(passed):
        back.found["verdict"] = at_odds[passed] @ run.values["state"]
        later = at_odds[passed, None] * weights["verdict"]
        for number in reversed(range(1, len(REACHES))):
            back.round(number, later, run.batch.windows.take(passed))
        state[passed] += later
    back.round(0, state, run.batch.windows)
    back.lines(state)
    return back.found


class _Backward:
    def __init__(self, run: Pass, gain: float) -> None:
        self.run, self.weights, self.values, self.gain = run, run.weights, run.values, gain
        self.found = {name: np.zeros_like(array) for name, array in run.weights.items()}

    def _through(self, name: str, gradient: Floats) -> Floats:
        """The gradient before the layer's activation."""
        gradient *= (self.values[name] > 0) * np.float32(self.gain)
        self.found[name] = self.values[name + ".in"].T @ gradient
        self.found[name + ".bias"] = _column_sums(gradient)
        return gradient

    def _out_of(self, name: str, gradient: Floats) -> Floats:
        self.found[name + ".out"] = self.values[name].T @ gradient
        return self._through(name, gradient @ self.weights[name + ".out"].T)

    def _into(self, bags: Bags, gradient: Floats) -> None:
        add_rows(self.found["embeddings"], bags.rows, gradient * bags.scales, bags.owners)

    def round(self, number: int, state: Floats, windows: Ints) -> None:
        """Turns the gradient at the state after the round into that before it."""
        name, reach = f"round{number}", REACHES[number]
        first_pool = 3 * STATE + MEMORY
        inputs = self._out_of(name, state) @ self.weights[name].T
        part_windows(inputs, windows, reach)
        state += inputs[:, :STATE]
        state[:-reach] += inputs[reach:, STATE : 2 * STATE]
        state[reach:] += inputs[:-reach, 2 * STATE : 3 * STATE]

        gates = self.values[name + ".gate"]
        notes = owed(gates, inputs[:, 3 * STATE : first_pool], windows) * (1 - gates)
        parts = {".note": notes, ".gate": notes * gates * self.values[name + ".change"]}
        self.found[name + ".gate.bias"] = _column_sums(parts[".gate"])
        if number:
            pools = self.run.pools
            pooled = inputs[:, first_pool:].reshape(len(pools.scales), -1) * pools.scales
            parts[".pool"] = spread(pooled, pools.spans, len(state)) * pools.line_weights
        for part, gradient in parts.items():
            self.found[name + part] = self.values[name + ".in"][:, :STATE].T @ gradient
            state += gradient @ self.weights[name + part].T

    def lines(self, state: Floats) -> None:
        batch, units = self.run.batch, self._out_of("line", state)
        words = units @ self.weights["line"][: 2 * WORD].T
        self._into(batch.grams, words[:, :WORD])
        self._into(batch.ends, words[:, WORD:])
        if batch.elements:
            self._markup(batch.elements, units.take(batch.elements.lines, axis=0))

    def _markup(self, page: Elements, gradient: Floats) -> None:
        seen, units = self.values["markup.in"], self.values["element"]
        width = units.shape[1]
        self.found["markup"] = seen.T @ gradient
        inherited = (gradient @ self.weights["markup"][:width].T) * np.exp(-seen[:, :width])
        elements = gather(inherited, page.bounds) * element_scales(page, units)
        words = self._through("element", elements) @ self.weights["element"][:WORD].T
        labels = np.zeros((len(page.words.scales), WORD), np.float32)
        add_rows(labels, page.labels, words, np.arange(len(words)))
        self._into(page.words, labels)


def _column_sums(rows: Floats) -> Floats:
    return np.ones(len(rows), np.float32) @ rows

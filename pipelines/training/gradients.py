"""The network's pass, backwards. A test checks it against finite differences."""

import numpy as np

from purify.pipelines.local.arrays import Floats, Ints, add_rows, running_sums
from purify.pipelines.local.features import Features
from purify.pipelines.local.network import (
    REACHES,
    Trace,
    Weights,
    bag_scales,
    element_scales,
    span_scales,
)


def add_gradients(
    totals: dict[str, Floats],
    weights: Weights,
    sheet: Features,
    trace: Trace,
    slopes: Floats,
    gain: float = 1,
) -> None:
    """Add to `totals`, given the loss's `slopes` at the logits and dropout's `gain` on units."""
    values = trace.values
    size = weights["embeddings"].shape[1]

    def through(name: str, slope: Floats) -> Floats:
        """The slope before the layer's activation."""
        slope *= values[name] > 0
        slope *= gain
        totals[name] += values[name + ".in"].T @ slope
        totals[name + ".bias"] += slope.sum(axis=0)
        return slope

    def out_of(name: str, slope: Floats) -> Floats:
        totals[name + ".out"] += values[name].T @ slope
        return through(name, slope @ weights[name + ".out"].T)

    def into_rows(name: str, slope: Floats, owners: Ints) -> None:
        rows = trace.rows[name].ravel()
        known = np.flatnonzero(rows)
        add_rows(totals["embeddings"], rows[known], slope.take(owners[known % len(owners)], 0))

    def into_bags(name: str, slope: Floats, starts: Ints, total: int) -> None:
        owners = np.arange(len(starts)).repeat(np.diff(starts, append=total))
        into_rows(name, slope * bag_scales(starts, total), owners)

    count, width = values["state"].shape
    totals["verdict"] += slopes @ values["state"]
    state = slopes[:, None] * weights["verdict"]
    scales = span_scales(sheet)
    for number, reach in reversed(list(enumerate(REACHES))):
        name = f"round{number}"
        heard = out_of(name, state) @ weights[name].T
        state += heard[:, :width]
        state[:-reach] += heard[reach:, width : 2 * width]
        state[reach:] += heard[:-reach, 2 * width : 3 * width]
        if name + ".pool" in weights:
            pooled = heard[:, 3 * width :].reshape(count, scales.shape[1], -1) * scales
            changes = np.zeros((count + 1, pooled.shape[2]), np.float32)
            add_rows(changes, sheet.spans[0], pooled)
            add_rows(changes, sheet.spans[1], -pooled)
            said = running_sums(changes[:-1])[1:] * sheet.masses[:, None]
            totals[name + ".pool"] += values[name + ".in"][:, :width].T @ said
            state += said @ weights[name + ".pool"].T

    line = out_of("line", state)
    words = line @ weights["line"][: 2 * size].T
    into_bags("grams", words[:, :size], sheet.starts, len(sheet.grams))
    into_rows("ends", words[:, size:], np.arange(count))
    if (page := sheet.structure) is not None:
        seen, units = values["markup.in"], values["element"].shape[1]
        totals["markup"] += seen.T @ line
        sums = running_sums((line @ weights["markup"][:units].T) * np.exp(-seen[:, :units]))
        elements = (sums[page.bounds[1]] - sums[page.bounds[0]]) * element_scales(page, units)
        labels = np.zeros((len(page.starts), size), np.float32)
        add_rows(labels, page.labels, through("element", elements) @ weights["element"][:size].T)
        into_bags("labels", labels, page.starts, len(page.grams))

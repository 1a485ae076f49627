"""Joins the features of many windows, so that each step of a pass is one call for them all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import Features


class Bags(NamedTuple):
    """Sets of words, whose embeddings are added."""

    rows: Ints
    """Each known word's row of the embeddings."""
    owners: Ints
    """The set that it is in."""
    scales: Floats
    """What each set's sum is multiplied by."""


class Elements(NamedTuple):
    lines: Ints
    """The rows that have markup."""
    of_lines: Floats
    numeric: Floats
    bounds: Ints
    """The first row, then the end, of each element, among those rows."""
    labels: Ints
    words: Bags


Lookup = Callable[[int, Ints, bool], Ints]
"""Given a window's number, buckets and whether they are of markup, their rows of the embeddings."""


class Batch:
    def __init__(self, windows: Sequence[Features], lookup: Lookup) -> None:
        sizes = [len(one.places) for one in windows]
        self.edges = np.cumsum([0, *sizes])
        self.windows = np.arange(len(sizes)).repeat(sizes)
        """Each row's window."""
        self.words = np.concatenate([one.words for one in windows])
        self.numeric = np.concatenate([one.numeric for one in windows])
        self.line_weights = np.concatenate([one.line_weights for one in windows])
        spans = [one.spans + edge for one, edge in zip(windows, self.edges, strict=False)]
        self.spans = np.concatenate(spans, axis=1)
        grams = [lookup(n, one.grams, False) for n, one in enumerate(windows)]
        self.grams = _bags(grams, [one.starts for one in windows])
        ends = [lookup(n, one.ends, False) for n, one in enumerate(windows)]
        self.ends = _bags(ends, [np.arange(size) for size in sizes])
        self.elements = self._elements(windows, lookup)

    def _elements(self, windows: Sequence[Features], lookup: Lookup) -> Elements | None:
        pages = {n: one.structure for n, one in enumerate(windows) if one.structure}
        if not pages:
            return None
        rows = np.cumsum([0, *(len(page.lines) for page in pages.values())])
        labels = np.cumsum([0, *(len(page.starts) for page in pages.values())])
        return Elements(
            np.flatnonzero(np.isin(self.windows, list(pages))),
            np.concatenate([page.lines for page in pages.values()]),
            np.concatenate([page.elements for page in pages.values()]),
            np.concatenate([page.bounds + rows[n] for n, page in enumerate(pages.values())], 1),
            np.concatenate([page.labels + labels[n] for n, page in enumerate(pages.values())]),
            _bags(
                [lookup(n, page.grams[:, None], True) for n, page in pages.items()],
                [page.starts for page in pages.values()],
            ),
        )


def _bags(rows: list[Ints], starts: list[Ints]) -> Bags:
    """A set for each run of each window's `rows`, whose scale falls with the root of its length."""
    edges = np.cumsum([0, *map(len, rows)])
    sizes = np.diff(np.concatenate([*map(np.add, starts, edges), edges[-1:]]))
    joined = np.concatenate(rows)
    known = np.flatnonzero(joined.ravel() != 0)
    owners = np.arange(len(sizes)).repeat(sizes * joined.shape[1]).take(known)
    scales = (sizes**-0.5).astype(np.float32)[:, None]
    return Bags(joined.take(known).astype(np.int64), owners, scales)

"""Fits an adapter: the least weights that turn the lines on which the judge was wrong.

The loss is a squared hinge. A line that the judge had right costs nothing until its margin
shrinks, so lessons that only repeat the judge's verdicts give no weights at all.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.arrays import Flags, Floats, Hashes, Ints, find
from purify.pipelines.judges.builtin.student.keys import GENERAL, MARKUP, SPECIFIC, keys_of
from purify.pipelines.judges.builtin.student.rounds import Adapter
from purify.pipelines.teaching.students.lessons import Graded
from purify.pipelines.teaching.students.sites import Groups, find_landmarks

Doubles = NDArray[np.float64]

_MARGIN = 2.0
"""How far past the threshold a misjudged line is to be moved."""
_MARKUP_PRICE = 0.2
"""Markup carries over to a site's other pages better than words do, so it is penalised less."""
_LEAST_SITES = 3
_NEWTON_STEPS, _CONJUGATE_STEPS = 8, 25


def needed_shifts(margins: Floats, junk: Flags) -> tuple[Doubles, Doubles]:
    """The right direction for each row, as 1 or -1, and how far it must move so to cost nothing."""
    signs = np.where(junk, 1.0, -1.0)
    firm = signs * margins
    return signs, np.where(firm > 0, np.minimum(firm, _MARGIN), _MARGIN) - firm


def fit_adapter(lessons: Sequence[Graded], groups: Groups) -> Adapter | None:
    if not any(each.wrong.any() for each in lessons):
        return None
    sites = find_landmarks(lessons, groups)
    tables = [keys_of(each.traits, sites, each.verdict.kind == "page") for each in lessons]
    keys = _candidates(tables, lessons, groups)
    rows, columns, start, prices = [], [], 0, np.ones(len(keys))
    for table in tables:
        at, found = find(keys, table)
        rows.append(start + np.nonzero(found)[0])
        columns.append(at[found])
        if table.shape[1] > SPECIFIC + GENERAL:
            prices[at[:, -MARKUP:][found[:, -MARKUP:]]] = _MARKUP_PRICE
        start += len(table)
    before, junk, costs = (
        np.concatenate([getattr(each, name) for each in lessons])
        for name in ("margins", "junk", "costs")
    )
    signs, needed = needed_shifts(before, junk)
    weights = _minimise(np.concatenate(rows), np.concatenate(columns), signs, needed, costs, prices)
    return Adapter(keys, weights.astype(np.float32), sites)


def _candidates(tables: Sequence[Hashes], lessons: Sequence[Graded], groups: Groups) -> Hashes:
    """The keys of the misjudged lines. A general one must have been misjudged on several sites."""
    own: list[Hashes] = []
    general: list[Hashes] = []
    for table, lesson in zip(tables, lessons, strict=True):
        specific, shared, of_site = np.split(table[lesson.wrong], [SPECIFIC, SPECIFIC + GENERAL], 1)
        own += [specific.ravel(), of_site.ravel()]
        general.append(shared.ravel())
    met = np.concatenate([np.unique(np.concatenate([general[n] for n in x])) for x in groups])
    keys, counts = np.unique(met, return_counts=True)
    return np.setdiff1d(
        np.concatenate([*own, keys[counts >= _LEAST_SITES]]), np.zeros(1, np.uint64)
    )


def _minimise(
    rows: Ints, columns: Ints, signs: Doubles, needed: Doubles, costs: Floats, prices: Doubles
) -> Doubles:
    """Newton's method on the rows that fall short, with conjugate gradients for each step."""

    def shortfall(weights: Doubles) -> Doubles:
        return np.maximum(needed - signs * np.bincount(rows, weights[columns], len(signs)), 0)

    def loss(weights: Doubles) -> float:
        return float(prices @ weights**2 + costs @ shortfall(weights) ** 2)

    size = len(prices)
    weights = np.zeros(size)
    for _ in range(_NEWTON_STEPS):
        short = shortfall(weights)
        active = short[rows] > 0
        some_rows, some_columns = rows[active], columns[active]
        pull = np.bincount(some_columns, (costs * signs * short)[some_rows], size)
        residual = pull - prices * weights
        diagonal = prices + np.bincount(some_columns, costs[some_rows], size)
        step, direction, last = np.zeros(size), np.zeros(size), 1.0
        for _ in range(_CONJUGATE_STEPS):
            if (left := float(residual @ (residual / diagonal))) < 1e-6:
                break
            direction, last = residual / diagonal + left / last * direction, left
            sums = costs * np.bincount(some_rows, direction[some_columns], len(signs))
            curved = prices * direction + np.bincount(some_columns, sums[some_rows], size)
            length = left / (direction @ curved)
            step += length * direction
            residual = residual - length * curved
        weights = min((weights + step * share for share in (1, 0.5, 0.2, 0.05, 0)), key=loss)
    return weights

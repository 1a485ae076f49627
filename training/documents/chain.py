"""Fits the conditional random field that reads a text's edges."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from purify.pipelines.judges.builtin.documents import ngrams
from purify.pipelines.judges.builtin.documents.edges import (
    JUNK,
    LEVELS,
    Edges,
    Part,
    Table,
    forward_backward,
)
from purify.pipelines.judges.builtin.documents.measured import Rows
from training.documents.material import CONTENT, EITHER
from training.forests import Arrays

_FOOT = [Part.NOTE, Part.PLEA, Part.PITCH, Part.LEAD]
_NEXT = {
    Part.TOP: [Part.HEAD, Part.BODY],
    Part.HEAD: [Part.TOP, Part.BODY],
    **dict.fromkeys([Part.BODY, Part.ITEMS], (Part.BODY, Part.ITEMS, *_FOOT)),
    **dict.fromkeys([Part.SOURCES, Part.PLEA, Part.PITCH, Part.LIST], _FOOT),
    Part.NOTE: [*_FOOT, Part.SOURCES],
    Part.LEAD: [*_FOOT, Part.LIST],
}
_LISTS = (Part.ITEMS, Part.SOURCES, Part.LIST)
_TOLD_BY = {
    ngrams.PLEA: [Part.HEAD, Part.PLEA, Part.PITCH, Part.LEAD],
    ngrams.PITCH: [Part.PITCH],
    ngrams.LEAD: [Part.LEAD],
    ngrams.CREDIT: [Part.TOP, Part.NOTE],
}
"""A role's wording may raise the odds of these parts, and may change no other's."""
_MISLABELLED, _PENALTY = 1e-3, 1.0


class Chain(NamedTuple):
    edges: Edges
    labels: Rows
    """`CONTENT`, `EITHER`, or the part of a row of junk."""
    weight: float
    marks_notes: bool
    """Whether its own lists and notes are labelled too, so that no other row is one."""


def fit_chain(chains: Sequence[Chain]) -> Arrays:
    """To stay in a part is free, and all kinds of list share their weights.

    So a list's length is no evidence against it, and it goes or stays with the line that leads it.
    """
    allowed = np.array([[to in _NEXT[at] and to != at for to in Part] for at in Part])
    columns = np.eye(len(Part))[:, [Part.ITEMS if part in _LISTS else part for part in Part]]
    by_length = defaultdict(list)
    for chain in chains:
        by_length[len(chain.labels)].append(chain)
    batches = list(map(_stacked, by_length.values()))
    size = chains[0].edges.signs.shape[1] * len(Part)

    def model(values: Table) -> Arrays:
        moves = np.exp(values[size:].reshape(allowed.shape)) * allowed + np.eye(len(Part))
        return {"weights": values[:size].reshape(-1, len(Part)) @ columns, "moves": moves}

    def loss(values: Table) -> tuple[float, Table]:
        weights, moves = model(values).values()
        total, of_weights, of_moves = 0.0, np.zeros_like(weights), np.zeros_like(moves)
        for signs, masks, shares in batches:
            fits = (np.exp(signs @ weights)[:, None] * masks).reshape(len(signs), -1, len(Part))
            ahead, behind, scales = forward_backward(fits, moves)
            total += float((np.log(scales) * shares).sum())
            parts = (ahead * behind * shares).reshape(masks.shape).sum(axis=1)
            of_weights += np.tensordot(signs, parts, ((0, 1), (0, 1)))
            arriving = behind * fits / scales * shares
            of_moves += np.tensordot(ahead[:-1], arriving[1:], ((0, 1), (0, 1)))
            of_moves[Part.TOP] += arriving[0].sum(axis=0)
        slopes = np.append(of_weights @ columns.T, of_moves * moves * allowed)
        return total + _PENALTY * float(values @ values) / 2, slopes + _PENALTY * values

    start = np.zeros(size + allowed.size)
    most = np.full((size // len(Part) + len(Part), len(Part)), np.inf)
    least, roles = -most, list(range(ngrams.PLEA, ngrams.ROLES)) * len(LEVELS)
    least[: len(roles)] = 0
    most[: len(roles)] = [
        [np.inf if part in _TOLD_BY[role] else 0 for part in Part] for role in roles
    ]
    bounds = Bounds(least.ravel(), most.ravel())
    return model(
        minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 200, "maxcor": 30}).x
    )


def _stacked(chains: list[Chain]) -> tuple[Table, Table, Table]:
    """Each chain is weighed twice: over all its readings, less those that fit its labels."""
    signs = np.stack([chain.edges.signs for chain in chains], axis=1)
    possible = np.stack([chain.edges.possible for chain in chains], axis=1)
    labels = np.stack([chain.labels for chain in chains], axis=1)[..., None]
    # Junk that cannot be found teaches nothing, and nor does a list whose lead cannot.
    is_hidden = (labels > CONTENT) & (np.take_along_axis(possible, labels.clip(0), 2) == 0)
    for row in range(1, len(labels)):
        is_hidden[row] |= is_hidden[row - 1] & (labels[row] == Part.LIST)
    labels, parts = np.where(is_hidden, EITHER, labels), np.arange(len(Part))
    marks_notes = np.array([[chain.marks_notes] for chain in chains])
    kept = ~np.isin(parts, JUNK) & ~(marks_notes & (parts >= Part.ITEMS))
    fitting = np.where(labels == CONTENT, kept, labels == parts)
    masks = np.stack([possible, possible * np.where(fitting | (labels == EITHER), 1, _MISLABELLED)])
    weights = np.array([chain.weight for chain in chains])
    return signs, masks.swapaxes(0, 1), np.append(weights, -weights)[:, None]

"""Amends the built-in judge's verdict by the weights of each line's keys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.student.keys import Sites, find, keys_of
from purify.pipelines.judges.builtin.student.traits import Hashes, Traits, traits_of

_LEAST_MARGIN, _MOST_MARGIN = 0.05, 3.0
"""However sure the judge was, a few corrections can outweigh it."""
_TYPES = {"keys": np.uint64, "weights": np.float32, "landmarks": np.uint64, "owners": np.int32}


@dataclass(frozen=True, eq=False)
class Adapter:
    """With no keys, it changes nothing."""

    keys: Hashes
    """In order."""
    weights: Floats
    """What each key adds to a line's log odds of being junk."""
    sites: Sites

    def amend(self, document: Document, verdict: Verdict, threshold: float) -> Verdict:
        """`threshold` is the one that gave the verdict."""
        if not len(self.keys) or verdict.scores is None or not (traits := traits_of(document)):
            return verdict
        shifts = self.shifts(keys_of(traits, self.sites, verdict.kind == "page"))
        before = margins(traits, verdict, threshold)
        after = before + shifts
        turned = (after > 0) != (before > 0)
        numbers = (traits.places[turned] + 1).tolist()
        scores = verdict.scores.copy()
        odds = _log_odds(threshold) + after[turned].clip(-20, 20)
        scores[traits.places[turned]] = 1 / (1 + np.exp(-odds))
        deleted = dict.fromkeys(sorted(verdict.deleted.keys() ^ numbers), "local")
        reasons = {number: why for number, why in verdict.reasons.items() if number in deleted}
        return replace(verdict, deleted=deleted, scores=scores, reasons=reasons)

    def shifts(self, keys: Hashes) -> Floats:
        at, found = find(self.keys, keys)
        shifts = np.zeros(keys.shape, np.float32)
        shifts[found] = self.weights[at[found]]
        return shifts.sum(axis=1)  # type: ignore[no-any-return]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        sites = self.sites
        arrays: list[NDArray[Any]] = [self.keys, self.weights, sites.landmarks, sites.owners]
        return {
            f"adapter/{name}": array.astype(kind)
            for (name, kind), array in zip(_TYPES.items(), arrays, strict=True)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Adapter":
        """Raises KeyError or ValueError."""
        found = keys, weights, landmarks, owners = [arrays[f"adapter/{name}"] for name in _TYPES]
        if (
            any(
                a.dtype != kind or a.ndim != 1
                for a, kind in zip(found, _TYPES.values(), strict=True)
            )
            or (len(keys), len(landmarks)) != (len(weights), len(owners))
            or not np.isfinite(weights).all()
            or ((owners < 0) | (owners >= len(owners))).any()
        ):
            raise ValueError("its adapter is damaged")
        return cls(keys, weights, Sites(landmarks, owners))


def margins(traits: Traits, verdict: Verdict, threshold: float) -> Floats:
    """For each row, how firmly the verdict deletes it (above 0) or keeps it, in log odds."""
    assert verdict.scores is not None
    chances = np.nan_to_num(verdict.scores[traits.places]).clip(1e-6, 1 - 1e-6)
    odds = np.log(chances / (1 - chances)) - _log_odds(threshold)
    signs = np.where(np.isin(traits.places + 1, list(verdict.deleted)), 1, -1)
    return (signs * (signs * odds).clip(_LEAST_MARGIN, _MOST_MARGIN)).astype(np.float32)  # type: ignore[no-any-return]


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return float(np.log(chance / (1 - chance)))

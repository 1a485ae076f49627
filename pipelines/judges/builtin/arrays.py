"""The types of the judge's arrays, and the search of a sorted one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def find(ordered: Hashes, wanted: Hashes) -> tuple[Ints, Flags]:
    """Where each of `wanted` is in `ordered`, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(wanted.shape, np.intp), np.zeros(wanted.shape, bool)
    at = ordered[:-1].searchsorted(wanted)  # So that none is past the end.
    return at, ordered[at] == wanted

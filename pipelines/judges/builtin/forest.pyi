from collections.abc import Iterable, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from purify.pipelines.judges.builtin.arrays import Floats

class Forest:
    names: tuple[str, ...]
    """Of the signs that it reads, in order."""

    def __init__(
        self, names: Iterable[str], tested: ArrayLike, limits: ArrayLike, leaves: ArrayLike
    ) -> None: ...
    def odds(self, signs: Floats) -> float:
        """The log odds of one case."""
    def chances(self, signs: Mapping[str, ArrayLike], count: int) -> Floats:
        """Of `count` cases. A sign has a value for each, or one for all."""

def as_table(signs: Mapping[str, ArrayLike], count: int) -> Floats:
    """A row for each case."""

def load_forest(path: Path, name: str) -> Forest: ...

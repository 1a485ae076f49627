from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

LOWER: int
UPPER: int
UNCASED: int
SYLLABLE: int
DIGIT: int
STOP: int
COMMA: int
COLON: int
QUOTE: int
DASH: int
BAR: int
BRACKET: int
SYMBOL: int
WEB: int
LEGAL: int

class Phrases:
    def __init__(
        self, entries: Iterable[tuple[str, int]], groups: Sequence[int], copyright: int
    ) -> None:
        """Phrases with their topics, the topics of each group, and the topic of a © sign."""

class Scan:
    """Its length is the number of lines that are not blank."""

    text: str
    line_count: int
    number_count: int
    feeds: int
    """How many lines follow a form feed."""
    topics: int
    """Those of all its lines."""

    def __init__(self, text: str, line_end: str, phrases: Phrases) -> None: ...
    def __len__(self) -> int: ...
    def lines(self) -> NDArray[np.void]:
        """A record for each line that is not blank, with the fields of `Line` in scan.pxd."""
    def numbers(self) -> NDArray[np.void]:
        """The whole numbers on short lines, in order, with the fields of `Number`."""

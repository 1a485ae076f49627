"""A scanned text as arrays, with one row for each line that is not blank."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.documents.ngrams import Wording
from purify.pipelines.judges.builtin.documents.scan import COLON, COMMA, DIGIT, LOWER, STOP, Scan

Rows = NDArray[np.intp]
Signs = dict[str, ArrayLike]
SCORER = Path(__file__).with_name("scorer.npz")
_WIDEST_WRAP = 130


class Suspects(NamedTuple):
    """Rows that may be junk, in order, and what is known of each. A forest weighs the signs."""

    rows: Rows
    signs: Signs


NONE = Suspects(np.zeros(0, np.intp), {})


class Measured:
    """`lines` has the fields of `Line` in scan.pxd. Distances are sums of the lines' widths."""

    def __init__(self, scan: Scan, line_end: str, wording: Wording | None = None) -> None:
        self.scan, self.lines, self._line_end = scan, scan.lines(), line_end
        self.width: Rows = self.lines["width"].astype(np.intp)
        self.topics: NDArray[np.uint32] = self.lines["topics"].copy()
        self.wording = wording or _shipped_wording()

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, row: int) -> str:
        start = self.lines["start"][row]
        end = self.scan.text.find(self._line_end, start)
        return self.scan.text[start : None if end < 0 else end].rstrip()

    @cached_property
    def odds(self) -> Floats:
        """By its wording alone, each row's log odds of each role in ngrams.pyx."""
        return self.wording.odds(self.scan)

    @cached_property
    def position(self) -> Rows:
        """How far into the text each row starts, and then where the text ends."""
        return totals(self.width + 1)

    @cached_property
    def copies(self) -> Rows:
        """How many rows have the same words and numbers as each."""
        return counts_of(self.lines["exact"])

    @cached_property
    def rewordings(self) -> Rows:
        """How many rows have the same words as each, whatever their numbers."""
        return counts_of(self.lines["wording"])

    @cached_property
    def prose(self) -> Flags:
        """The rows that read as parts of sentences. A log's messages repeat, and so do not."""
        return np.asarray(self.lines["prose"] & (self.rewordings <= 2))

    @cached_property
    def wrap_width(self) -> int:
        """The width of a full line, or 0 if lines are as long as their paragraphs."""
        rank = 4 * len(self) // 5
        usual = int(np.partition(self.width, rank)[rank])
        return usual if usual <= _WIDEST_WRAP else 0

    @cached_property
    def wrapped(self) -> Flags:
        """The rows that go on from a full line, if the text is wrapped at a fixed width."""
        full = (self.width >= 0.85 * self.wrap_width) & (self.width <= 1.1 * self.wrap_width)
        if full.mean() < 0.3:
            return np.zeros(len(self), bool)
        goes_on, indents = np.append(False, full[:-1]), self.lines["indent"]
        margin = np.bincount(indents[goes_on], minlength=1).argmax()
        return np.asarray(goes_on & (indents <= margin) & ~self.lines["after_blank"])

    @cached_property
    def fresh_share(self) -> float:
        """How much of the text is not worded like other lines. In a log or a table, little is."""
        return float(self.width[self.rewordings <= 2].sum() / self.position[-1])

    @property
    def is_log(self) -> bool:
        """Or a table. Its wording need not be read."""
        return len(self) > 20 and self.fresh_share < 0.4

    @cached_property
    def prose_share(self) -> float:
        """0 if there is no punctuation either."""
        width = self.width[self.prose].sum()
        punctuated = 250 * self.lines["stops"][self.prose].sum() >= width
        return float(punctuated * width / self.position[-1])

    def about(self, topics: int) -> Flags:
        return np.asarray(self.topics & topics != 0)

    def shape_of(self, rows: Rows) -> Signs:
        lines = self.lines[rows]
        first, last, opener = lines["first"], lines["last"], lines["opener"]
        return {
            **{name: lines[name] for name in ("width", "letters", "digits", "gap", "prose")},
            "symbols": lines["symbols"] / lines["width"],
            "opens_lower": first == LOWER,
            "opens_digit": first == DIGIT,
            "is_heading": opener == ord("#"),
            "ends_sentence": last == STOP,
            "ends_pause": (last == COMMA) | (last == COLON),
        }


@cache
def stored(*names: str) -> list[NDArray[Any]]:
    with np.load(SCORER) as arrays:
        return [arrays[name] for name in names]


@cache
def _shipped_wording() -> Wording:
    return Wording(*stored("wording.keys", "wording.weights"))


def chance(odds: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


def counts_of(values: NDArray[Any]) -> Rows:
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[groups]


def last_of(flags: Flags) -> Rows:
    """For each row, the nearest flagged row at or above it, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def next_of(flags: Flags) -> Rows:
    """For each row, the nearest flagged row at or below it, or the number of rows."""
    return len(flags) - 1 - last_of(flags[::-1])[::-1]


def totals(values: NDArray[Any]) -> Rows:
    """`totals(values)[b] - totals(values)[a]` is the sum of `values[a:b]`."""
    return np.concatenate([[0], values.cumsum()])

"""Rows that belong together, such as the copies of a line, and how they lie in their text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.documents.measured import (
    Measured,
    Rows,
    Signs,
    last_of,
    next_of,
)
from purify.pipelines.judges.builtin.documents.scan import (
    COMMA,
    DASH,
    LOWER,
    QUOTE,
    STOP,
    SYLLABLE,
    UNCASED,
)

Values = NDArray[Any]


class Series:
    """The rows with equal `keys` are one series. Each result has a value for every row."""

    def __init__(self, text: Measured, rows: Rows, keys: Values) -> None:
        self._text, self._rows = text, rows
        _, self._ids, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        self.size, self._start = sizes[self._ids], (sizes.cumsum() - sizes)[self._ids]
        self._order = np.argsort(self._ids, kind="stable")
        self.rank = np.argsort(self._order) - self._start
        """How many of its series come before it."""

    def mean(self, values: Values) -> Values:
        return np.asarray(np.bincount(self._ids, values)[self._ids] / self.size)

    def member(self, rank: Values | int) -> Rows:
        """The index of the row of that rank in each one's series, or of the nearest there is."""
        return np.asarray(self._order[self._start + np.clip(rank, 0, self.size - 1)])

    def extent(self, values: Values) -> Values:
        """The last row's value less the first's."""
        return np.asarray(values[self.member(self.size)] - values[self.member(0)])

    def spacing(self, steps: Values | int = 1) -> Signs:
        """How far apart the rows are.

        Pages have a greatest length, while chapters and poems do not.
        """
        at = self._text.position[self._rows]
        gaps = (at - at[self.member(self.rank - 1)]) / steps
        ranked = gaps[np.lexsort((gaps, self._ids))]  # The first of each series has no gap.
        short, usual, long = (
            ranked[self._start + np.ceil(share * (self.size - 1)).astype(np.intp)]
            for share in (0.3, 0.5, 0.8)
        )
        return {
            "count": self.size,
            "spacing": usual,
            "short_spacing": short / (usual + 1),
            "long_spacing": long / (usual + 1),
            "span": (self.extent(at) + usual) / self._text.position[-1],
        }

    def interruption(self) -> Signs:
        """Whether the rows interrupt sentences, as page breaks do and headings do not."""
        text, rows, lines = self._text, self._rows, self._text.lines
        ends_sentence = (lines["first"] == LOWER) & (lines["last"] == STOP)
        body = (text.rewordings == 1) | (text.width >= 120) | ends_sentence
        body[rows[self.size > 1]] = False
        above = last_of(body)[rows - 1].clip(0) * (rows > 0)
        below = next_of(np.append(body[1:], False))[rows].clip(max=len(text) - 2) + 1
        last, first, higher = lines["last"][above], lines["first"][below], (above - 1).clip(0)
        unfinished = text.prose[above] & ((last <= SYLLABLE) | (last == COMMA) | (last == DASH))
        # With no capitals to go by, the line above must be as full as wrapping would leave it.
        width, other = text.width[above], text.width[higher]
        full = (width >= 50) & (width < 200) & (abs(width - other) <= 0.15 * other)
        full &= text.prose[higher] & (last != COMMA) & (lines["last"][higher] != COMMA)
        caseless = ((first == UNCASED) | (first == SYLLABLE)) & (lines["stops"][below] > 0)
        goes_on = ((first == LOWER) & (lines["words"][below] > 2)) | (caseless & full)
        cuts = unfinished & goes_on & (above < rows) & (below > rows)
        # A footnote's mark comes anywhere in a line.
        torn = self.mean(cuts & (width < 0.8 * text.wrap_width))
        return {
            "cuts": (share := self.mean(cuts) - torn),
            "cut_count": share * self.size,
            "torn": torn,
            "neat": self.mean((last == STOP) | (last == QUOTE) | (above >= rows)),
            "prose_share": text.prose_share,
            "fresh_share": text.fresh_share,
        }

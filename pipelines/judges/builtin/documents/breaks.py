"""The signs that a row stands at a page break."""

from collections.abc import Sequence

import numpy as np

from purify.pipelines.judges.builtin.documents.measured import Measured, Rows, counts_of
from purify.pipelines.judges.builtin.documents.scan import (
    COMMA,
    DASH,
    LOWER,
    QUOTE,
    STOP,
    SYLLABLE,
    UNCASED,
)

LONGEST_PAGE = 14_000
_FAR = 99
_MARGIN_ROWS = 5


def feed_distances(text: Measured) -> Rows:
    """How many rows lie between each row and the nearest form feed."""
    if not text.scan.feeds:
        return np.full(len(text), _FAR)
    feeds = np.concatenate([[0], np.flatnonzero(text.lines["after_feed"]), [len(text)]])
    page = np.repeat(np.arange(len(feeds) - 1), np.diff(feeds))
    rows = np.arange(len(text))
    return np.asarray(np.minimum(rows - feeds[page], feeds[page + 1] - 1 - rows).clip(max=_FAR))


def are_pages(sizes: Sequence[float]) -> bool:
    """A page can be short, but holds only so much. Chapters and poems have no such bound."""
    short, usual, long = np.quantile(sizes, [0.3, 0.5, 0.8])
    return bool(usual / 3 <= short and long <= 1.6 * usual)


def loose_ends(text: Measured, rows: Rows) -> int:
    """How many of these rows follow something other than the end of a sentence."""
    above = text.lines[rows[rows > 1] - 1]
    return int(((above["last"] != STOP) & (above["letters"] + above["digits"] > 0)).sum())


def ends_neatly(text: Measured, rows: Rows) -> bool:
    """Whether a sentence ends before nearly each of these rows."""
    above = _beyond_margin(text, rows[rows > _MARGIN_ROWS], -1)
    return bool(np.isin(text.lines["last"][above], (STOP, QUOTE)).sum() >= 0.85 * len(above))


def interruptions(text: Measured, rows: Rows) -> tuple[int, int]:
    """How many of these rows stand in the middle of a sentence, and how many in that of a line.

    A page ends after a full line, while a footnote's mark comes anywhere.
    """
    lines, above, below = text.lines, _beyond_margin(text, rows, -1), _beyond_margin(text, rows, 1)
    last, first = lines["last"][above], lines["first"][below]
    unfinished = text.prose[above] & ((last <= SYLLABLE) | (last == COMMA) | (last == DASH))
    # With no capitals to go by, the line above must be as full as wrapping would leave it.
    higher = (above - 1).clip(0)
    width, other = text.width[above], text.width[higher]
    full = (width >= 50) & (width >= 0.85 * other) & (width <= 1.15 * other) & (width < 200)
    full &= text.prose[higher] & (last != COMMA) & (lines["last"][higher] != COMMA)
    caseless = ((first == UNCASED) | (first == SYLLABLE)) & (lines["stops"][below] > 0)
    goes_on = ((first == LOWER) & (lines["words"][below] > 2)) | (caseless & full)
    cuts = unfinished & goes_on & (text.rewordings[below] == 1) & (above < rows)
    torn = cuts & (width < 0.8 * text.wrap_width)
    return int((cuts & ~torn).sum()), int(torn.sum())


def _beyond_margin(text: Measured, rows: Rows, side: int) -> Rows:
    """The nearest rows on that side, past the short lines that recur."""
    rows = (rows + side).clip(0, len(text) - 1)
    for _ in range(_MARGIN_ROWS):
        ends_sentence = (text.lines["first"][rows] == LOWER) & (text.lines["last"][rows] == STOP)
        marginal = (text.rewordings[rows] > 1) & (text.width[rows] < 120) & ~ends_sentence
        rows = (rows + side * marginal).clip(0, len(text) - 1)
    return rows


def has_companions(text: Measured, rows: Rows) -> bool:
    """Whether lines that stand nowhere else recur beside most of these rows."""
    for side in (-1, 1):
        beside = (rows + side).clip(0, len(text) - 1)
        counts = counts_of(text.lines["exact"][beside])
        recurring = (counts > 1) & (counts >= 0.6 * (text.copies[beside] - 2))
        if np.mean(recurring & (text.lines["letters"][beside] >= 8)) >= 0.5:
            return True
    return False

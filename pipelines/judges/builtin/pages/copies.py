"""Of a line that a page repeats, one copy is content.

Slides, and layouts for other screens, repeat a page's text. The network sees the copies alike, and
wavers over all of them.
"""

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages import scores

_PLAIN_JUNK = 0.9
_LEAST_JUNK = 0.1
"""A text with a smaller share of plain junk is no web page, and its repeats are meant."""
_MOST_COPIES = 6
"""More are a refrain, a form or a table."""
_LEAST_CHARS = 16


def favour_one_copy(lines: list[str], chances: Floats) -> bool:
    """Favour the likeliest copy of each repeated line over the others. False if none is found."""
    copies = scores.copies(lines, chances, _PLAIN_JUNK, _LEAST_CHARS)
    if not copies:
        return False
    if np.count_nonzero(chances >= _PLAIN_JUNK) < _LEAST_JUNK * np.count_nonzero(chances):
        return False
    chance = chances.item
    for rows in copies:
        if len(rows) <= _MOST_COPIES:
            first, *others = sorted(rows, key=chance)
            chances[first] = chance(first) * (1 + chance(others[0])) / 2
            for row in others:
                chances[row] = 1 - (1 - chance(row)) ** 3
    return True

"""Finds the menu above a document that was copied from a site, and the links below it."""

from collections.abc import Iterator

import numpy as np

from purify.pipelines.judges.builtin.documents.measured import Measured
from purify.pipelines.judges.builtin.documents.scan import LOWER, QUOTE, STOP, WEB
from purify.pipelines.judges.builtin.documents.topics import bits

_EDGE_ROWS = 30
_TELLING = bits("account", "policy", "cookies", "share", "subscribe", "menu", "ads")
"""A book may open with "Home" or "News", but hardly with these."""


def find_clutter(text: Measured, *, head: bool, foot: bool) -> Iterator[int]:
    """Only the unbroken run of such lines at either end."""
    for wanted, edge, step in ((head, 0, 1), (foot, len(text) - 1, -1)):
        if not (wanted and text.lines["phrases"][edge, WEB]):
            continue
        lines = text.lines[edge::step][:_EDGE_ROWS]
        phrases, cover = lines["phrases"][:, WEB], lines["covered"][:, WEB] / (lines["letters"] + 1)
        menu = (phrases > 1) & (lines["bars"] + lines["links"] > 1) & (cover > 0.4)
        label = (cover > 0.6) & (lines["last"] != STOP)
        telling = lines["topics"] & _TELLING != 0
        plea = telling & (cover > 0.3) & (lines["covered"][:, WEB] >= 10)
        rights = lines["topics"] & bits("rights") != 0
        plain = (lines["first"] != LOWER) & (lines["first"] != QUOTE) & (lines["width"] < 160)
        count = int(np.append((menu | label | plea | rights) & plain, False).argmin())
        proven = menu[:count].any() or (count > 2 and telling[:count].any())
        if proven and text.prose_share >= 0.4:
            yield from range(edge, edge + step * count, step)

"""The deleted and cut lines of a document, with the kept lines around them."""

from collections.abc import Sequence
from typing import NamedTuple

from purify.pipelines.core.cuts import Cut, by_line
from purify.pipelines.core.merge import Purified

_CONTEXT = 2


class Line(NamedTuple):
    number: int
    text: str
    by: str | None
    """Who deleted it, or None if it was kept."""
    reason: str | None = None
    cuts: Sequence[Cut] = ()


def excerpt(purified: Purified) -> list[Line]:
    """A gap in the numbers is a run of kept lines that is left out."""
    lines, deleted, section = purified.document.lines, purified.deleted, purified.document.section
    offset = section.first_line - 1 if section else 0
    reasons, cuts = purified.reasons, by_line(purified.placed_cuts)
    changed = [*deleted, *(number - offset for number in cuts)]
    shown = {near for n in changed for near in range(n - _CONTEXT, n + _CONTEXT + 1)}
    return [
        Line(
            n + offset,
            lines[n - 1].rstrip("\r\n"),
            deleted.get(n),
            reasons.get(n),
            cuts.get(n + offset, ()),
        )
        for n in sorted(shown)
        if 1 <= n <= len(lines)
    ]

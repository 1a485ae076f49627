"""What a page's HTML says about each line of its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

OF_LINES = ("owners", "linked", "pieces", "flags")


class Metadata(TypedDict):
    """What a page says of itself."""

    title: str | None
    authors: list[str]
    date: str | None
    url: str | None
    site: str | None
    language: str | None
    description: str | None
    source: str | None
    """The file that it came from."""


@dataclass(frozen=True)
class Markup:
    code: frozenset[int] = frozenset()
    """The numbers of the lines that are preformatted."""
    title: str = ""
    """The page's title and description, which are not part of its text."""

    # One entry for each element that holds text, in the page's order. The first is the body.
    labels: Sequence[str] = ()
    """The tag, then the words of its class, id and role."""
    parents: Sequence[int] = ()

    # One entry for each line.
    owners: Sequence[int] = ()
    """The element that holds the line's longest piece of text."""
    linked: Sequence[int] = ()
    """How many of its characters are in links."""
    pieces: Sequence[int] = ()
    """How many text nodes it is made of."""
    flags: Sequence[int] = ()
    """The `FLAGS` met since the line before, as bits."""

    unread: bool = False
    """Whether the page shows nothing but its frame, as when a script was to write it."""

    selected: Sequence[int] = ()
    removed: Sequence[int] = ()
    """The numbers of the lines inside the elements that `--select` and `--remove` name."""
    unmatched: Sequence[str] = ()
    """Which of those two options were given, and matched no text."""

    metadata: Metadata | None = None
    """Only if it was asked for."""

    def to_json(self) -> dict[str, Any]:
        """What a judge sees of it. Jobs and line labels store this."""
        lists = {name: list(getattr(self, name)) for name in ("labels", "parents", *OF_LINES)}
        return {"title": self.title, "code": sorted(self.code), **lists}


FLAGS = IMAGE, ICON, CONTROL, FRAME, RULE, BREAK, SCRIPT, ANCHOR, OUTWARD, ROW = tuple(
    1 << bit for bit in range(10)
)
SELECTED, REMOVED = 1 << 10, 1 << 11
"""Bits that a line has only while it is read."""

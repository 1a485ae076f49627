"""What a page's `Structure` is made from, beyond its `Markup`."""

from dataclasses import dataclass
from typing import NamedTuple

TEXT, FORMULA, NUMBER, VERBATIM, IMAGE, STRUCK_TEXT = range(6)
"""What a run is, as in lines/writer.pxd."""


class Image(NamedTuple):
    source: str
    alt: str
    link: str
    holder: int
    """The innermost element around it that also holds text."""
    after_space: bool


@dataclass(frozen=True)
class Layout:
    text: bytes
    """The page's lines in UTF-8. A start is a place in this."""
    lines: list[tuple[int, int, int, bool]]
    """Each one's start, its first run, its end run, and whether only a `br` comes before it."""
    runs: list[tuple[int, int, int, int]]
    """Each one's start, element or image, role and column. Some images are in no line."""
    links: dict[int, str]
    pres: set[int]
    """The elements that are blocks of code: each `pre`, and what a highlighter has in its place."""
    languages: dict[int, str]
    """The class of each `pre` and `code`, which may name its language."""
    numbers: dict[int, int]
    """The number of each numbered item."""
    images: list[Image]

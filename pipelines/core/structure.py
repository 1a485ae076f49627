"""What each line of a document is in Markdown. Any reader can fill this in, and jobs store it.

So a field or a style never changes its meaning, and a new field goes last, with a default.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import orjson

T = TypeVar("T")

ITALIC, BOLD, CODE, FORMULA, VERBATIM, ITEM_NUMBER = (1 << bit for bit in range(6))
"""The bits of a style. Verbatim text is Markdown already."""


class Span(NamedTuple):
    """A stretch of a line's text, or an image in it."""

    text: str
    style: int = 0
    link: str = ""
    column: int = 0
    image: tuple[str, str, bool] | None = None
    """Its address, its description, and whether a space comes before it."""


class Container(NamedTuple):
    """A list item or a quotation."""

    id: int
    list_id: int = 0
    """0 for a quotation."""
    number: int | None = None


class Line(NamedTuple):
    kind: Literal["paragraph", "heading", "code", "row"] = "paragraph"
    block: int | None = None
    """The lines of one heading, listing or table share it, as does a paragraph that fills a row."""
    containers: tuple[Container, ...] = ()
    """From the outside in."""
    spans: Sequence[Span] = ()
    """With none, the line's text is written plain."""
    follows_break: bool = False
    """It goes on with the paragraph of the line before."""
    level: int = 0
    language: str = ""
    is_header: bool = False


class Figure(NamedTuple):
    """An image between lines. It has no verdict, and follows the text around it."""

    before: int
    """The index of the line after it."""
    first: int
    end: int
    """The indexes of the lines that it belongs with, as a range. Both are 0 if it has none."""
    containers: tuple[Container, ...]
    span: Span


class Structure(NamedTuple):
    lines: Sequence[Line]
    figures: Sequence[Figure] = ()
    base: str | None = None
    """What relative addresses start from."""

    def without_links(self) -> "Structure":
        """With the words of links, and no addresses or images."""
        return Structure(Lazy(_unlinked, self.lines))

    def to_json(self) -> list[Any]:
        # A string a line, so that only the kept ones need be parsed.
        lines = [orjson.dumps(line, default=tuple).decode() for line in self.lines]
        return [lines, self.figures, self.base]

    @classmethod
    def from_json(cls, values: list[Any]) -> "Structure":
        lines, figures, base = values
        return cls(Lazy(_line, lines), list(map(_figure, figures)), base)


class Lazy(Sequence[T]):
    """Makes an item when it is asked for. Most of a page's lines are deleted, and never are."""

    def __init__(self, make: Callable[[Any], T], sources: Sequence[Any]) -> None:
        self._make, self._sources = make, sources

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        return self._make(self._sources[index])


def _line(stored: str) -> Line:
    kind, block, containers, spans, *rest = orjson.loads(stored)
    return Line(kind, block, _containers(containers), [Span(*span) for span in spans], *rest)


def _unlinked(line: Line) -> Line:
    spans = [span._replace(link="") for span in line.spans if not span.image]
    return line._replace(spans=spans)


def _figure(values: list[Any]) -> Figure:
    before, first, end, containers, span = values
    return Figure(before, first, end, _containers(containers), Span(*span))


def _containers(values: list[Any]) -> tuple[Container, ...]:
    return tuple([Container(*each) for each in values])

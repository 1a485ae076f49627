"""Where a page's lines stand among its elements."""

from collections.abc import Iterator

from purify.pipelines.core.markup import Markup

_INLINE = frozenset(
    {"a", "abbr", "b", "cite", "code", "em", "font", "i", "mark", "small", "span", "strong", "u"}
)


def ancestors(markup: Markup, line: int) -> Iterator[int]:
    """From the element that holds the line to the body."""
    element = markup.owners[line]
    while element:
        yield element
        element = markup.parents[element]
    yield 0


def tag_of(markup: Markup, element: int) -> str:
    return markup.labels[element].partition(" ")[0]


def blocks(markup: Markup, line: int) -> list[int]:
    return [at for at in ancestors(markup, line) if tag_of(markup, at) not in _INLINE]


def templates(markup: Markup) -> list[tuple[str, ...]]:
    """For each line, a value that is equal for lines in the same part of the site's template."""
    return [
        tuple("".join(filter(str.isalpha, markup.labels[at])) for at in blocks(markup, line)[:3])
        for line in range(len(markup.owners))
    ]

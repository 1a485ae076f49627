"""Tells what is said of the page itself from what its menus, teasers and comments say of others."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from purify.pipelines.core.markup import ROW, Markup

_MARGIN = re.compile(r"(?:nav|aside)\b")
_OTHERS = re.compile(
    r"comment|related|sidebar|testimonial|recommend|quote|teaser|menu(?<!-menu)|popular|trending"
)
_LEVELS = 8
_BEFORE, _AFTER = 2, 8
_LINE_CHARS = 150


class Places:
    """An element that holds the headline is never taken for a menu, whatever its class.

    Most pages state their authors and date, so nothing is worked out until it is asked for.
    """

    def __init__(self, h1s: list[LexborNode], text: str, markup: Markup, title: str | None) -> None:
        self._h1s, self._text, self._markup, self._title = h1s, text, markup, title

    @cached_property
    def near_title(self) -> list[str]:
        """A byline follows the title, or stands just above it."""
        if (title := self._title_line) is None:
            return []
        after = range(title + 1, min(title + _AFTER + 1, len(self._lines)))
        return list(self._short([*after, *range(max(0, title - _BEFORE), title)]))

    def short_lines(self, holding: re.Pattern[str]) -> Iterator[str]:
        """Those of the whole page, but for the rows of its tables."""
        flags = self._markup.flags
        return self._short(
            n
            for n, line in enumerate(self._lines)
            if len(line) < _LINE_CHARS and holding.search(line) and not flags[n] & ROW
        )

    def is_elsewhere(self, node: LexborNode | None) -> bool:
        for _ in range(_LEVELS):
            if node is None or node.tag in ("body", "main") or node.mem_id in self._own_nodes:
                break
            if _names_elsewhere(f"{node.tag} {node.attrs.get('class')} {node.attrs.get('id')}"):
                return True
            if node.tag in ("article", "a", "li") and self._own_nodes and _is_teaser(node):
                return True
            if node.tag == "article":
                break
            node = node.parent
        return False

    def _short(self, indexes: Iterable[int]) -> Iterator[str]:
        labels, seen = self._markup.labels, {0, *self._around_title}
        for index in indexes:
            if len(self._lines[index]) < _LINE_CHARS and index + 1 not in self._markup.code:
                outer = set(self._ancestors(index, _LEVELS)) - seen
                if not any(_names_elsewhere(labels[at]) for at in outer):
                    seen |= outer
                    yield self._lines[index]

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")[:-1]

    @cached_property
    def _title_line(self) -> int | None:
        """Breadcrumbs may repeat the title, so a line in an `h1` is preferred."""
        copies = [n for n, line in enumerate(self._lines) if line == self._title][:6]
        labels = self._markup.labels
        headings = (n for n in copies if any(labels[at][:2] == "h1" for at in self._ancestors(n)))
        return next(headings, copies[0] if copies else None)

    @cached_property
    def _around_title(self) -> list[int]:
        return [] if self._title_line is None else self._ancestors(self._title_line)

    @cached_property
    def _own_nodes(self) -> set[int]:
        found = set()
        node = next((h1 for h1 in self._h1s if _is_title(h1, self._title)), None)
        while node is not None:
            found.add(node.mem_id)
            node = node.parent
        return found

    def _ancestors(self, index: int, most: int = 60) -> list[int]:
        found = [self._markup.owners[index]]
        while found[-1] and len(found) < most:
            found.append(self._markup.parents[found[-1]])
        return found


def _names_elsewhere(label: str) -> bool:
    label = label.lower()  # A pattern that ignores case takes five times as long.
    return bool(_MARGIN.match(label) or _OTHERS.search(label))


def _is_title(heading: LexborNode, title: str | None) -> bool:
    words = set(heading.text(separator=" ")[:1000].split())
    return 2 * len(words.intersection((title or "").split())) > len(words)


def _is_teaser(node: LexborNode) -> bool:
    selector = "h2, h3, h4" if node.tag == "a" else ":is(h2, h3, h4) > a[href]:not([href^='#'])"
    return node.css_first(selector) is not None and len(node.text()) < 600

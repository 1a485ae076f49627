"""Tells what is said of the page itself from what its menus, teasers and comments say of others."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, count, repeat
from operator import eq

from purify.pipelines.core.markup import ROW, Markup
from purify.pipelines.html.tree.elements import Element, Selector

_MARGIN = re.compile(r"(?:nav|aside)\b")
_OTHERS = re.compile(
    r"comment|related|sidebar|testimonial|recommend|quote|teaser|menu(?<!-menu)|popular|trending"
)
_HEADINGS, _LINKS = Selector("h2, h3, h4"), Selector("a[href]")
_LEVELS = 8
_BEFORE, _AFTER = 2, 8
_LINE_CHARS = 150
_TEASER_CHARS = 450
"""Without white space, of which a lean source keeps only some."""


class Places:
    """An element that holds the headline is never taken for a menu, whatever its class.

    Most pages state their authors and date, so nothing is worked out until it is asked for.
    """

    def __init__(
        self, body: Element, h1s: list[Element], text: str, markup: Markup, title: str | None
    ) -> None:
        self.body, self._h1s, self._text, self._markup, self._title = body, h1s, text, markup, title

    def near_title(self, is_wanted: Callable[[str], object] = bool) -> Iterator[str]:
        """A byline follows the title, or stands just above it."""
        if (title := self._title_line) is None:
            return iter(())
        after = range(title + 1, min(title + _AFTER + 1, len(self._lines)))
        return self._short([*after, *range(max(0, title - _BEFORE), title)], is_wanted)

    def short_lines(self, is_wanted: Callable[[str], object]) -> Iterator[str]:
        """Those of the whole page, but for the rows of its tables."""
        indexes = (n for n, flags in enumerate(self._markup.flags) if not flags & ROW)
        return self._short(indexes, is_wanted)

    def is_elsewhere(self, node: Element | None) -> bool:
        for _ in range(_LEVELS):
            if node is None or node.tag in ("body", "main") or node.mem_id in self._own_nodes:
                break
            if _names_elsewhere(f"{node.tag} {node.get('class')} {node.get('id')}"):
                return True
            if node.tag in ("article", "a", "li") and self._own_nodes and _is_teaser(node):
                return True
            if node.tag == "article":
                break
            node = node.parent
        return False

    def _short(self, indexes: Iterable[int], is_wanted: Callable[[str], object]) -> Iterator[str]:
        lines, markup = self._lines, self._markup
        for index in indexes:
            line = lines[index]
            if len(line) < _LINE_CHARS and is_wanted(line) and index + 1 not in markup.code:
                outer = set(self._ancestors(index, _LEVELS)) - self._own_elements
                if not any(_names_elsewhere(markup.labels[at]) for at in outer):
                    self._own_elements |= outer
                    yield line

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")[:-1]

    @cached_property
    def _title_line(self) -> int | None:
        """Breadcrumbs may repeat the title, so a line in an `h1` is preferred."""
        copies = list(compress(count(), map(eq, self._lines, repeat(self._title))))[:6]
        if len(copies) < 2:
            return next(iter(copies), None)
        labels = self._markup.labels
        headings = (n for n in copies if any(labels[at][:2] == "h1" for at in self._ancestors(n)))
        return next(headings, copies[0])

    @cached_property
    def _own_elements(self) -> set[int]:
        """Those of the markup that are known not to be elsewhere."""
        return {0, *([] if self._title_line is None else self._ancestors(self._title_line))}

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


def _is_title(heading: Element, title: str | None) -> bool:
    words = set(heading.text(" ")[:1000].split())
    return 2 * len(words.intersection((title or "").split())) > len(words)


def _is_teaser(node: Element) -> bool:
    """A short one that is a link with a heading, or has a heading that is a link."""
    if node.tag == "a":
        is_headed = node.has(_HEADINGS)
    else:
        outer = (link.parent for link in node.find(_LINKS) if link.get("href")[:1] != "#")
        is_headed = any(one and one.tag in ("h2", "h3", "h4") for one in outer)
    return is_headed and len("".join(node.text().split())) < _TEASER_CHARS

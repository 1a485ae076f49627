"""Tells what is said of the page itself from what its menus, teasers and comments say of others."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from purify.pipelines.core.markup import ROW, Markup

_ELSEWHERE = re.compile(
    r"^(?:nav|aside)\b|comment|related|sidebar|testimonial|recommend|quote|teaser|(?<!-)menu|popular"
    r"|trending",
    re.I,
)
_LEVELS = 8
_BEFORE, _AFTER = 2, 8
_LINE_CHARS = 150


class Places:
    """An element that holds the headline is never taken for a menu, whatever its class."""

    def __init__(
        self, tree: LexborHTMLParser, text: str, markup: Markup, title: str | None
    ) -> None:
        self._markup, self._lines = markup, text.split("\n")[:-1]
        self._title = self._line_of(title)
        self._own = {0, *(() if self._title is None else self._ancestors(self._title))}
        headline = next((h1 for h1 in tree.css("h1")[:6] if _is_title(h1, title)), None)
        self._own_nodes = set()
        while headline is not None:
            self._own_nodes.add(headline.mem_id)
            headline = headline.parent

    def near_title(self) -> list[str]:
        """A byline follows the title, or stands just above it."""
        if (title := self._title) is None:
            return []
        after = range(title + 1, min(title + _AFTER + 1, len(self._lines)))
        return list(self._short([*after, *range(max(0, title - _BEFORE), title)]))

    def short_lines(self, holding: re.Pattern[str]) -> Iterator[str]:
        """Those of the whole page, but for the rows of its tables."""
        flags = self._markup.flags
        lines = enumerate(self._lines)
        return self._short([n for n, line in lines if not flags[n] & ROW and holding.search(line)])

    def is_elsewhere(self, node: LexborNode | None) -> bool:
        for _ in range(_LEVELS):
            if node is None or node.tag in ("body", "main") or node.mem_id in self._own_nodes:
                break
            if _ELSEWHERE.search(f"{node.tag} {node.attrs.get('class')} {node.attrs.get('id')}"):
                return True
            if node.tag in ("article", "a", "li") and self._own_nodes and _is_teaser(node):
                return True
            if node.tag == "article":
                break
            node = node.parent
        return False

    def _short(self, indexes: list[int]) -> Iterator[str]:
        for index in indexes:
            if len(self._lines[index]) < _LINE_CHARS and index + 1 not in self._markup.code:
                outer = [at for at in self._ancestors(index)[:_LEVELS] if at not in self._own]
                if not any(_ELSEWHERE.search(self._markup.labels[at]) for at in outer):
                    yield self._lines[index]

    def _line_of(self, title: str | None) -> int | None:
        """The line of the headline.

        Breadcrumbs may repeat the title, so one in an `h1` is preferred.
        """
        copies = [n for n, line in enumerate(self._lines) if line == title][:6]
        labels = self._markup.labels
        headings = (n for n in copies if any(labels[at][:2] == "h1" for at in self._ancestors(n)))
        return next(headings, copies[0] if copies else None)

    def _ancestors(self, index: int) -> list[int]:
        found = [self._markup.owners[index]]
        while found[-1] and len(found) < 60:
            found.append(self._markup.parents[found[-1]])
        return found


def _is_title(heading: LexborNode, title: str | None) -> bool:
    words = set(heading.text(separator=" ")[:1000].split())
    return 2 * len(words.intersection((title or "").split())) > len(words)


def _is_teaser(node: LexborNode) -> bool:
    selector = "h2, h3, h4" if node.tag == "a" else ":is(h2, h3, h4) > a[href]:not([href^='#'])"
    return node.css_first(selector) is not None and len(node.text()) < 600

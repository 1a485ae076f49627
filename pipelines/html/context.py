"""What the elements around a piece of text make of it."""

import re
from typing import NamedTuple

from purify.pipelines.core.markup import Markup
from purify.pipelines.core.structure import BOLD, CODE, ITALIC, Container
from purify.pipelines.html.layout import Layout

_CONTAINERS = 8
"""Deeper lists and quotations are not indented further."""
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-|text-)?|brush:\s*|sourceCode |src-|hljs "
    r"|syntaxhighlighter +(?:nogutter +)?)"
    r"(?!(?:default|none|plain|text|plaintext|language|sourceCode|undefined)(?![\w+#]))"
    r"([A-Za-z][\w+#-]{0,24})(?=[\s;]|$)"
)


class Context(NamedTuple):
    """An element's number is 0 where there is none."""

    containers: tuple[Container, ...] = ()
    heading: int = 0
    level: int = 0
    pre: int = 0
    table: int = 0
    row: int = 0
    is_header: bool = False
    link: int = 0
    style: int = 0


class Contexts:
    """Each element's, worked out when it is first asked for."""

    def __init__(self, markup: Markup, layout: Layout) -> None:
        self._labels, self._parents, self._layout = markup.labels, markup.parents, layout
        self._known = {0: Context()}
        self._languages: dict[int, str] = {}

    def __getitem__(self, element: int) -> Context:
        known, chain = self._known, []
        while element not in known:
            chain.append(element)
            element = self._parents[element]
        context = known[element]
        for element in reversed(chain):
            context = known[element] = self._inside(element, context)
        return context

    def _inside(self, element: int, outer: Context) -> Context:
        if outer.pre:
            return outer
        if element in self._layout.pres:
            return outer._replace(pre=element)
        tag = self._labels[element].partition(" ")[0]
        match tag:
            case "a" if self._layout.links.get(element):
                return outer._replace(link=element)
            case "li" | "blockquote" if len(outer.containers) < _CONTAINERS:
                owner = (self._parents[element] or -1) if tag == "li" else 0
                inner = Container(element, owner, self._layout.numbers.get(element))
                return outer._replace(containers=(*outer.containers, inner))
            case "b" | "strong":
                return outer._replace(style=outer.style | BOLD)
            case "i" | "em":
                return outer._replace(style=outer.style | ITALIC)
            case "code" | "kbd" | "samp" | "tt":
                return outer._replace(style=outer.style | CODE)
            case "table":
                return outer._replace(table=element, row=0, is_header=False)
            case "tr":
                return outer._replace(row=element)
            case "thead" | "th":
                return outer._replace(is_header=True)
            case _ if tag in _HEADINGS:
                return outer._replace(heading=element, level=_HEADINGS[tag])
        return outer

    def language(self, pre: int) -> str:
        if pre not in self._languages:
            self._languages[pre] = self._language(pre)
        return self._languages[pre]

    def _language(self, pre: int) -> str:
        """As the `code` inside it, the `pre` itself or its wrappers name it."""
        stated, outer = self._layout.languages, self._parents[pre]
        inner = (n for n in range(pre + 1, pre + 8) if n in stated and self[n].pre == pre)
        wrappers = self._labels[outer], self._labels[self._parents[outer]]
        names = (*map(stated.get, inner), stated.get(pre), *wrappers)
        return next((found[1] for name in names if (found := _LANGUAGE.search(name or ""))), "")

"""What a page states for machines, in meta tags and JSON-LD, and its first headings."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from purify.pipelines.html.tree.elements import Element, Selector, sorted_out

Thing = dict[str, Any]
"""An object of JSON-LD."""

_HEADINGS = 6
_LONGEST = 2000
_STATING = Selector("meta[content], link[rel~=canonical], title, h1, h2")
_ARTICLE = re.compile(r"Article|Posting|Report|Recipe|Review|Question|HowTo|Thesis|Chapter")
_PAGE = re.compile(r"Page$|Blog$|Book$|CreativeWork|Course|VideoObject|Episode")
_INNER = ("@graph", "mainEntity", "mainEntityOfPage")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\ud800-\udfff\ufffe\uffff]")
_DECODER = json.JSONDecoder(strict=False)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def tidy(text: object) -> str:
    """Templates often escape a value twice, or leave tags in it."""
    if isinstance(text, list) and text:  # Any value of JSON-LD may be an array.
        text = text[0]
    if isinstance(text, dict):
        text = text.get("@value")
    if not isinstance(text, str):
        return ""
    text = html.unescape(text[:_LONGEST])
    return _on_one_line(_TAG.sub("", text) if "<" in text else text)


def text_in(node: Element, separator: str = "") -> str:
    return _on_one_line(node.text(separator))


def _on_one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else _UNPRINTABLE.sub("", text)


class Statements:
    def __init__(self, root: Element, linked_data: list[bytes]) -> None:
        self.contents, others = sorted_out(root.find(_STATING))
        self.elements: dict[str, list[Element]] = {"link": [], "title": [], "h1": [], "h2": []}
        for element in others:
            self.elements[element.tag].append(element)
        self.h1s = self.elements["h1"][:_HEADINGS]
        self.headings = list(islice((one for one in others if one.tag[0] == "h"), _HEADINGS))
        self._by_id: dict[str, Thing] = {}
        self.articles: list[Thing] = []
        self.pages: list[Thing] = []
        self.sites: list[Thing] = []
        for source in linked_data:
            for thing in _things(source):
                self._add(thing)

    def _add(self, thing: Thing) -> None:
        if "name" in thing and isinstance(thing.get("@id"), str):
            self._by_id[thing["@id"]] = thing
        kind = thing.get("@type")
        if _ARTICLE.search(str(kind)):
            self.articles.append(thing)
        if _PAGE.search(str(kind)):
            self.pages.append(thing)
        if "WebSite" in _listed(kind):
            self.sites.append(thing)

    def tags(self, names: str) -> Iterator[str]:
        """The contents of the meta tags with these names, in the order of the names."""
        for name in names.split():
            if name in self.contents:
                yield from filter(None, map(tidy, self.contents[name]))

    def tags_like(self, name: re.Pattern[str]) -> Iterator[str]:
        return self.tags(" ".join(filter(name.search, self.contents)))

    def names(self, value: Any) -> list[str]:
        """Of the people or organisations that a property gives or points to."""
        found: list[str] = []
        for one in (inner for outer in _listed(value) for inner in _listed(outer)):
            if isinstance(one, dict):
                named = one if "name" in one else self._by_id.get(str(one.get("@id")), one)
                parts = (tidy(named.get(key)) for key in ("givenName", "familyName"))
                one = named.get("name") or " ".join(parts)
            found += map(tidy, _listed(one))
        return list(filter(None, found))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def values(things: list[Thing], key: str) -> Iterator[str]:
    for thing in things:
        if value := tidy(thing.get(key)):
            yield value


def _parsed(source: bytes) -> Any:
    with suppress(ValueError):
        return orjson.loads(source)
    # Many have line breaks in a string, or something around the JSON.
    text = source.decode(errors="replace")
    start = re.search(r"\{|\[(?!CDATA)", text)
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text, start.start() if start else 0)[0]
    return None


def _things(source: bytes) -> list[Thing]:
    """The objects that are about the page, and not about what it lists or links to."""
    queue, things = [_parsed(source)], []
    for value in queue:
        if isinstance(value, list):
            queue += value
        elif isinstance(value, dict):
            things.append(value)
            if value.get("@type") != "FAQPage":
                queue += (value[key] for key in _INNER if key in value)
    return things

"""What a page states for machines, in meta tags and JSON-LD, and its first headings."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

_HEADINGS = 6
_LONGEST = 2000
_NAMING = ("name", "property", "itemprop", "http-equiv")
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
    return _on_one_line(_TAG.sub("", html.unescape(text[:_LONGEST])))


def text_in(node: LexborNode, separator: str = "") -> str:
    return _on_one_line(node.text(separator=separator)[: 4 * _LONGEST])


def _on_one_line(text: str) -> str:
    return _UNPRINTABLE.sub("", " ".join(text.split()))


class Statements:
    def __init__(self, tree: LexborHTMLParser, linked_data: list[bytes]) -> None:
        self._tags: dict[str, list[str]] = {}
        things = [thing for one in linked_data for thing in _things(one.decode(errors="replace"))]
        headings: list[LexborNode] = []
        # In one search, since each goes through the whole page.
        for node in tree.css("meta[content], h1, h2"):
            if node.tag == "meta":
                get = node.attributes.get
                for name in filter(None, set(map(get, _NAMING))):
                    self._tags.setdefault(name.strip().lower(), []).append(get("content") or "")
            else:
                headings.append(node)
        self.headings = headings[:_HEADINGS]
        self.h1s = [node for node in headings if node.tag == "h1"][:_HEADINGS]
        self._by_id = {
            thing["@id"]: thing
            for thing in things
            if isinstance(thing.get("@id"), str) and "name" in thing
        }
        self.articles = [thing for thing in things if _ARTICLE.search(str(thing.get("@type")))]
        self.pages = [thing for thing in things if _PAGE.search(str(thing.get("@type")))]
        self.sites = [thing for thing in things if "WebSite" in _listed(thing.get("@type"))]

    def tags(self, names: str) -> Iterator[str]:
        """The contents of the meta tags with these names, in the order of the names."""
        contents = (content for name in names.split() for content in self._tags.get(name, ()))
        return filter(None, map(tidy, contents))

    def tags_like(self, name: re.Pattern[str]) -> Iterator[str]:
        return self.tags(" ".join(filter(name.search, self._tags)))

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


def values(things: list[dict[str, Any]], key: str) -> Iterator[str]:
    return filter(None, (tidy(thing.get(key)) for thing in things))


def _things(source: str) -> list[dict[str, Any]]:
    """The objects that are about the page, and not about what it lists or links to."""
    start = re.search(r"\{|\[(?!CDATA)", source)
    try:
        queue = [_DECODER.raw_decode(source, start.start() if start else 0)[0]]
    except (ValueError, RecursionError):
        return []
    things = []
    for value in queue:
        if isinstance(value, list):
            queue += value
        elif isinstance(value, dict):
            things.append(value)
            if value.get("@type") != "FAQPage":
                queue += (value[key] for key in _INNER if key in value)
    return things

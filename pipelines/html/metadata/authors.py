"""Who wrote the page."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from purify.pipelines.html.metadata.places import Places
from purify.pipelines.html.metadata.statements import Statements, text_in

_TAGS = (
    "citation_author author article:author dc.creator dcterms.creator parsely-author"
    " sailthru.author byl cxenseparse:author og:article:author"
)
_BYLINES = (
    '[rel~="author"], [itemprop~="author"], [class*="author" i], [class*="byline" i],'
    ' a[href*="/author/"], [class*="username" i], [class*="writer" i]'
)
_LOOKS = 12
_INTRODUCTION = re.compile(
    r"^(?:[\w ]{0,20}\bby\b|von\b|par\b|por\b|av\b|door\b|authors?\b|autor(?:in)?\b|text:|автор\b"
    r"|作者|文|记者|撰文)(?:\s*[:：/|]\s*|\s+)",
    re.I,
)
_BY = re.compile(
    r"(?:^|[|•·\d] )(?:(?:Written |Posted )?[Bb]y:?|Von|Author:) (?=[A-Z])|作者[:：] ?"
)
_AFTERWORD = re.compile(
    r"\s*(?:[|•·(（]|\s[-–—]\s|\b(?:on|in|updated|published|posted|last|reviewed|edited)\b|\s\d).*",
    re.I,
)
_BETWEEN = re.compile(r"\s*(?:[;、，]|,? (?:and|&|und|et|och|og) |,)\s*")
_NO_NAME = re.compile(
    r"https?:|www\.|@|^\W*$|^\d+$|^(?:admin|authors?|by|null|none|undefined)$|\{\{|^\(", re.I
)
_NAME_CHARS, _NAME_WORDS, _BYLINE_CHARS = 60, 6, 150


def find_authors(
    tree: LexborHTMLParser, stated: Statements, places: Places, sites: list[str]
) -> list[str]:
    """The site is the author only if nobody else is."""
    own = {site.casefold() for site in sites}
    fallback: list[str] = []
    for names in filter(None, _stated(stated, places)):
        if not own.issuperset(map(str.casefold, names)):
            return names
        fallback = fallback or names
    return fallback or next(filter(None, _in_bylines(tree, places)), [])


def _stated(stated: Statements, places: Places) -> Iterator[list[str]]:
    # Scholarly tags hold one name each, often as "Family, Given".
    yield list(dict.fromkeys(stated.tags("citation_author")))
    for thing in (*stated.articles, *stated.pages):
        yield _names(stated.names(thing.get("author")))
    for name in _TAGS.split():
        yield _names(list(stated.tags(name)))
    for line in places.near_title:
        if len(line) < _BYLINE_CHARS and (by := _BY.search(line)):
            yield _names([_AFTERWORD.sub("", line[by.end() :])])


def _in_bylines(tree: LexborHTMLParser, places: Places) -> Iterator[list[str]]:
    looks = 0
    for node in tree.body.css(_BYLINES)[: 5 * _LOOKS] if tree.body else ():
        if looks < _LOOKS and node.tag != "body" and not places.is_elsewhere(node):
            looks += 1
            yield _names(_byline(node))


def _byline(node: LexborNode) -> list[str]:
    inner = node.css('[itemprop="name"], [class*="name" i], [rel~="author"], a[href*="author"]')
    texts = list(filter(None, (text_in(one, " ") for one in inner[:_LOOKS])))
    texts = texts or [text_in(node, " ")]
    return [
        _AFTERWORD.sub("", _INTRODUCTION.sub("", text))
        for text in texts
        if len(text) < _BYLINE_CHARS
    ]


def _names(texts: list[str]) -> list[str]:
    names: list[str] = []
    for text in texts:
        for n, name in enumerate(_BETWEEN.split(_INTRODUCTION.sub("", text))):
            name = name.strip(" :")
            if (
                n
                and names
                and re.fullmatch(r"[A-Z][A-Za-z]?\.?(?:[A-Z][a-z]?\.?){1,4}|Jr\.?|Inc\.?", name)
            ):
                names[-1] += f", {name}"
            elif (
                len(name) <= _NAME_CHARS
                and len(name.split()) <= _NAME_WORDS
                and not _NO_NAME.search(name)
            ):
                names.append(name)
    return list(dict.fromkeys(names))

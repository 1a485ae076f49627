"""Who wrote the page."""

import re
from collections.abc import Iterator
from itertools import islice

from purify.pipelines.html.metadata.places import Places
from purify.pipelines.html.metadata.statements import Statements, text_in
from purify.pipelines.html.tree.elements import Element, Selector

_TAGS = (
    "citation_author author article:author dc.creator dcterms.creator parsely-author"
    " sailthru.author byl cxenseparse:author og:article:author"
)
_BYLINES = Selector(
    "[rel~=author], [itemprop~=author], [class*=author], [class*=byline], a[href*=/author/],"
    " [class*=username], [class*=writer]"
)
_NAMES = Selector("[itemprop~=name], [class*=name], [rel~=author], a[href*=author]")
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


def find_authors(stated: Statements, places: Places, sites: list[str]) -> list[str]:
    """The site is the author only if nobody else is."""
    own = {site.casefold() for site in sites}
    fallback: list[str] = []
    for names in filter(None, _stated(stated, places)):
        if not own.issuperset(map(str.casefold, names)):
            return names
        fallback = fallback or names
    return fallback or next(filter(None, _in_bylines(places)), [])


def _stated(stated: Statements, places: Places) -> Iterator[list[str]]:
    # Scholarly tags hold one name each, often as "Family, Given".
    yield list(dict.fromkeys(stated.tags("citation_author")))
    for thing in (*stated.articles, *stated.pages):
        yield _names(stated.names(thing.get("author")))
    for name in filter(stated.contents.__contains__, _TAGS.split()):
        yield _names(list(stated.tags(name)))
    for line in places.near_title(_BY.search):
        yield _names([_AFTERWORD.sub("", _BY.split(line, 1)[1])])


def _in_bylines(places: Places) -> Iterator[list[str]]:
    nodes = islice(places.body.find(_BYLINES), 5 * _LOOKS)
    own = (node for node in nodes if node.tag != "body" and not places.is_elsewhere(node))
    return (_names(_byline(node)) for node in islice(own, _LOOKS))


def _byline(node: Element) -> list[str]:
    texts = list(filter(None, (text_in(one, " ") for one in islice(node.find(_NAMES), _LOOKS))))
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

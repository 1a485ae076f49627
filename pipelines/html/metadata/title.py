"""The title, without the site's name."""

import re
from functools import lru_cache

from purify.pipelines.html.metadata.statements import Statements, text_in, values
from purify.pipelines.html.tree.elements import Selector

_WIDE = r"[^\x00-\x7f]"
_SEPARATOR = re.compile(
    rf"\s[-–—·•»«:/~>]+\s|\s?[|｜]\s?|(?<={_WIDE})[-_—]+(?=[\u3400-\u9fff])|_(?={_WIDE})"
)
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_EDIT_LINK = re.compile(r"\[ ?edit[^\]]*\]$")
_ENDS = tuple(":|｜-–—·»")
_BREAKS = Selector("br, div, p")
_TITLES = 6
_LONGEST = 300
_ALIKE = 0.3
"""The share of their words that a heading and a stated title must have in common."""


def find_title(stated: Statements, sites: list[str]) -> str | None:
    """The main heading, if the page's stated titles bear it out; else the best of those."""
    names = {_bare(site) for site in sites} - {""}
    # News sites often add a topic label to the heading, so their stated headline is better.
    news = [thing for thing in stated.articles if "News" in str(thing["@type"])]
    for title in (*stated.tags("citation_title"), *values(news, "headline")):
        if not title.endswith(("…", "...")) and _bare(title) not in names:
            return _without_site(title, names, guess=False)
    elements = (one for one in stated.elements["title"] if one.parent and one.parent.tag == "head")
    element = next(elements, None)
    titles = [
        *values(stated.articles, "headline"),
        *stated.tags("og:title twitter:title dc.title"),
        *filter(None, [text_in(element) if element else ""]),
    ][:_TITLES]
    names |= _site_in_heading(stated, titles[-1]) if titles else set()
    names |= _beside_shared(stated, titles[-1]) if titles else set()
    titles = list(dict.fromkeys(titles))
    titles = [title for title in titles if _bare(title) not in names] or titles
    titles = [_without_site(title[:_LONGEST], names, guess=True) for title in titles]
    headings = [
        _EDIT_LINK.sub("", heading).rstrip("¶#§ \u200b")
        for node in stated.h1s
        if len(heading := text_in(node, " " if node.has(_BREAKS) else "")) < _LONGEST
        and _bare(heading) not in {"", *names}
    ]
    likeness = {heading: _likeness(heading, titles) for heading in headings}
    best = max(headings, key=likeness.__getitem__, default=None)
    if best and (not titles or likeness[best] >= _ALIKE):
        return _without_site(best, names, guess=False)
    return titles[0] if titles else None


def _site_in_heading(stated: Statements, title: str) -> set[str]:
    """A book or a blog may have its own name as the first heading, and the page's as the next."""
    parts = [_bare(part) for part in _SEPARATOR.split(title[:_LONGEST])]
    nodes = stated.headings if len(parts) > 1 else []
    headings = [_bare(text_in(node)) for node in nodes]
    is_above = parts[-1] in headings and parts[0] in headings[headings.index(parts[-1]) + 1 :]
    return {parts[-1]} - {""} if is_above else set()


def _beside_shared(stated: Statements, title: str) -> set[str]:
    """What `<title>` has before or after the title for sharing is the site's name."""
    shared = next(stated.tags("og:title"), "")
    before, found, after = title.partition(shared) if len(shared) > 15 else ("", "", "")
    parts = [before] * before.rstrip().endswith(_ENDS) + [after] * after.lstrip().startswith(
        _ENDS[1:]
    )
    return {_bare(part) for part in parts if found and len(part) < len(shared)} - {""}


@lru_cache(maxsize=32)
def _tokens(text: str) -> list[str]:
    """A page gives its title several times, and each is looked at several times."""
    return _TOKEN.findall(text.lower())


def _bare(text: str) -> str:
    return "".join(_tokens(text))


def _likeness(heading: str, titles: list[str]) -> float:
    words, others = set(_tokens(heading)), map(set, map(_tokens, titles))
    return max((2 * len(words & other) / (len(words) + len(other)) for other in others), default=0)


def _is_site(part: str, names: set[str]) -> bool:
    bare = _bare(part)
    return (
        any(
            len(name) > 1 and abs(len(bare) - len(name)) < 12 and (name in bare or bare in name)
            for name in names
        )
        and len(bare) > 1
    )


def _without_site(title: str, names: set[str], *, guess: bool) -> str:
    """With `guess`, a short last part goes even if it is no name that the site gives itself."""
    while cuts := list(_SEPARATOR.finditer(title)):
        first, last = cuts[0], cuts[-1]
        head, tail = title[: last.start()], title[last.end() :]
        is_bar = last[0].strip() in "|｜_"
        if _is_site(tail, names) and head:
            title, guess = head, guess and is_bar
        elif _bare(title[: first.start()]) in names and title[first.end() :]:
            title = title[first.end() :]
        elif guess and len(tail) < len(head) and (is_bar or len(tail.split()) <= 3):
            title, guess = head, is_bar
        else:
            break
    return title

"""The day on which the page was published, in its own time zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from itertools import chain, pairwise, repeat

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.html.metadata.months import month_of
from purify.pipelines.html.metadata.places import Places
from purify.pipelines.html.metadata.statements import Statements, text_in, values

_PUBLISHED = (
    "citation_publication_date citation_date article:published_time datepublished"
    " dc.date.issued dcterms.issued dc.date dcterms.date sailthru.date date"
)
_NAMES_PUBLICATION = re.compile(r"publish(?!er)|pub.?date|publication.?date|created")
_MODIFIED = "article:modified_time datemodified og:updated_time dcterms.modified last-modified"
_LATER = re.compile(
    r"(?:updated?|modified|revised|edited|\blast\b|joined|aktual[iy]|geändert|mis à jour|modifié"
    r"|actualiz|atualiz|aggiornat|обновлен|更新|修改|수정)(?!.*(?:publi|posted|veröffentl|发布))",
    re.I,
)
_SENTENCE = re.compile(r"(?:\S+ ){9}\S*.*[.。;]$|[=;{}]|'\d")
_IN_UTC = re.compile(r"[T ](\d\d):[\d:.]+ ?(?:Z|\+00:?00)$")
_LOOKS = 30
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAMED = r"(?P<month>[^\W\d_](?:[^\W\d_]|[\u0900-\u0dff]){2,14})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        _YEAR + r" ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
        rf"\b{_NAMED} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -](?:de |of )?{_NAMED},?[ -](?:de )?{_YEAR}",
        r"(?P<day>\d\d?)(?:\. ?|-)(?P<month>\d\d?)(?:\. ?|-)" + _YEAR,
        r"(?P<month>\d\d?)/(?P<day>\d\d?)/" + _YEAR,
        _YEAR + rf"\.? {_NAMED} {_DAY}",
        "^" + _YEAR + r"(?P<month>\d\d)(?P<day>\d\d)\d*",
    )
]
_HAS_YEAR = re.compile(r"(?:19|20)\d\d")
_LINE_CHARS = 120


def find_date(
    tree: LexborHTMLParser, stated: Statements, url: str, places: Places, language: str
) -> str | None:
    for candidate, may_be_update in _candidates(tree, stated, url, places):
        for day, label in _days(candidate, language):
            if may_be_update or not _LATER.search(label):
                # A stamp in UTC may fall a day beside the one that the page shows.
                if stamp := _IN_UTC.search(candidate):
                    beside = day + timedelta(days=-1 if int(stamp[1]) < 10 else 1)
                    near = places.near_title
                    shown = {one for line in near for one, _ in _days(line, language)}
                    day = beside if beside in shown and day not in shown else day
                return day.isoformat()
    return None


def _candidates(
    tree: LexborHTMLParser, stated: Statements, url: str, places: Places
) -> Iterator[tuple[str, bool]]:
    """Texts that may hold the date, the best first, each with whether an update's date will do."""
    marked = partial(_marked, tree, places)

    def published() -> Iterator[str]:
        yield from values(stated.articles, "datePublished")
        yield from stated.tags(_PUBLISHED)
        yield from values(stated.pages, "datePublished")
        yield from values(stated.articles, "dateCreated")
        yield from stated.tags_like(_NAMES_PUBLICATION)
        yield from re.findall(r"/(\d{4}[-/]\d\d[-/]\d\d)\b", url)
        yield from marked('[itemprop~="datePublished"], time[pubdate], time.published')
        # A label may have a line of its own.
        for above, line in pairwise(["", *places.near_title]):
            yield f"{above} {line}" if len(above) < 20 and not _HAS_YEAR.search(above) else line

    def changed() -> Iterator[str]:
        yield from marked("time")
        yield from places.near_title
        yield from marked('[class*="date" i], [class*="publish" i]')
        yield from values([*stated.articles, *stated.pages], "dateModified")
        yield from stated.tags(_MODIFIED)
        # Skip sentences, whose dates may be about anything.
        yield from (line for line in places.short_lines(_HAS_YEAR) if not _SENTENCE.search(line))

    return chain(zip(published(), repeat(False)), zip(changed(), repeat(True)))


def _marked(tree: LexborHTMLParser, places: Places, selector: str) -> Iterator[str]:
    for node in tree.body.css(selector)[:_LOOKS] if tree.body else ():
        text = node.attrs.get("datetime") or node.attrs.get("content") or text_in(node, " ")
        is_date = len(text) < _LINE_CHARS and _HAS_YEAR.search(text)
        if is_date and not (places.is_elsewhere(node) or node.css_first("pre, code")):
            yield text


def _days(text: str, language: str) -> Iterator[tuple[date, str]]:
    """Each date, with the text between it and the one before."""
    if not _HAS_YEAR.search(text):
        return
    end = 0
    for found in sorted(
        (one for form in _FORMS for one in form.finditer(text)), key=re.Match.start
    ):
        if found.start() >= end and (day := _day(found, language)):
            yield day, text[end : found.start()]
            end = found.end()


def _day(found: re.Match[str], language: str) -> date | None:
    name, day = found["month"], int(found["day"])
    month = int(name) if name.isdecimal() else month_of(name, language) or 0
    is_american = language in ("", "en", "en-US")
    if found.re is _FORMS[4] and (month > 12 or (day <= 12 and not is_american)):
        month, day = day, month
    with suppress(ValueError):
        # 1970 is what a missing time stamp turns into.
        if (parsed := date(int(found["year"]), month, day)) != date(1970, 1, 1):
            return parsed
    return None

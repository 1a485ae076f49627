"""The day on which the page was published, in its own time zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import chain, islice, pairwise, repeat

from purify.pipelines.html.metadata.months import month_of
from purify.pipelines.html.metadata.places import Places
from purify.pipelines.html.metadata.statements import Statements, text_in, values
from purify.pipelines.html.tree.elements import Selector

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
_PUBLICATION = Selector("[itemprop~=datePublished], time[pubdate], time[class~=published]")
_TIMES, _CODE = Selector("time"), Selector("pre, code")
_DATED = Selector("[class*=date], [class*=publish]")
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


def find_date(stated: Statements, url: str, places: Places, language: str) -> str | None:
    for candidate, may_be_update in _candidates(stated, url, places):
        for day, label in _days(candidate, language):
            if may_be_update or not _LATER.search(label):
                # A stamp in UTC may fall a day beside the one that the page shows.
                if stamp := _IN_UTC.search(candidate):
                    beside = day + timedelta(days=-1 if int(stamp[1]) < 10 else 1)
                    if _is_shown(beside, places, language) and not _is_shown(day, places, language):
                        day = beside
                return day.isoformat()
    return None


def _is_shown(day: date, places: Places, language: str) -> bool:
    lines = places.near_title(lambda line: str(day.year) in line and str(day.day) in line)
    return any(one == day for line in lines for one, _ in _days(line, language))


def _candidates(stated: Statements, url: str, places: Places) -> Iterator[tuple[str, bool]]:
    """Texts that may hold the date, the best first, each with whether an update's date will do."""

    def published() -> Iterator[str]:
        yield from values(stated.articles, "datePublished")
        yield from stated.tags(_PUBLISHED)
        yield from values(stated.pages, "datePublished")
        yield from values(stated.articles, "dateCreated")
        yield from stated.tags_like(_NAMES_PUBLICATION)
        yield from re.findall(r"/(\d{4}[-/]\d\d[-/]\d\d)\b", url)
        yield from _marked(places, _PUBLICATION)
        near = places.near_title() if any(places.near_title(_HAS_YEAR.search)) else ()
        # A label may have a line of its own.
        for above, line in pairwise(["", *near]):
            yield f"{above} {line}" if len(above) < 20 and not _HAS_YEAR.search(above) else line

    def changed() -> Iterator[str]:
        yield from _marked(places, _TIMES)
        yield from places.near_title(_HAS_YEAR.search)
        yield from _marked(places, _DATED)
        yield from values([*stated.articles, *stated.pages], "dateModified")
        yield from stated.tags(_MODIFIED)
        # Skip sentences, whose dates may be about anything.
        yield from (
            line for line in places.short_lines(_HAS_YEAR.search) if not _SENTENCE.search(line)
        )

    return chain(zip(published(), repeat(False)), zip(changed(), repeat(True)))


def _marked(places: Places, selector: Selector) -> Iterator[str]:
    for node in islice(places.body.find(selector), _LOOKS):
        text = node.get("datetime") or node.get("content") or text_in(node, " ")
        is_date = len(text) < _LINE_CHARS and _HAS_YEAR.search(text)
        if is_date and not (places.is_elsewhere(node) or node.has(_CODE)):
            yield text


def _days(text: str, language: str) -> Iterator[tuple[date, str]]:
    """Each date, with the text between it and the one before."""
    if not _HAS_YEAR.search(text):
        return
    end = 0
    for found in _matches(text):
        if found.start() >= end and (day := _day(found, language)):
            yield day, text[end : found.start()]
            end = found.end()


def _matches(text: str) -> Iterator[re.Match[str]]:
    """In their order. Most texts are a stamp, and then the other forms need not be tried."""
    if stamp := _FORMS[0].match(text):
        yield stamp
    yield from sorted((one for form in _FORMS for one in form.finditer(text)), key=re.Match.start)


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

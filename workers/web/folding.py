"""Which lines of a document are on the screen, and which are folded away."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from purify.pipelines.core.cuts import Cut, by_line
from purify.pipelines.core.merge import Purified
from purify.pipelines.stats.report.templating import decider
from purify.workers.results.judged import Judged

_EDGES = {True: 2, False: 4}
"""How many lines stay in sight at each end of a run, by whether the run was deleted."""
_FEWEST_FOLDED = 5
_PROSE_BYTES = 160


class Line(NamedTuple):
    number: int
    text: str
    by: str | None
    corrected: bool = False
    judged: str | None = None
    """Who deleted or cut it before any correction."""
    reason: str | None = None
    cuts: Sequence[Cut] = ()
    page: int | None = None


class Run(NamedTuple):
    lines: Sequence[Line]
    folded: int = 0
    """If they are folded, how many of them are not blank."""
    gone: bool = False


def lines_of(judged: Judged, wanted: range, student: str | None = None) -> list[Line]:
    own = judged.numbers
    numbers = range(max(own.start, wanted.start), min(own.stop, wanted.stop))
    verdict, corrected = judged.verdict(numbers), judged.corrected
    deleted = judged.deleted if corrected else verdict
    reasons = {n: why for n, why in judged.reasons(numbers).items() if n not in corrected}
    cuts, layout = by_line(judged.cuts_within(numbers)), judged.document.layout
    return [
        Line(
            n,
            judged.line(n).rstrip("\r\n"),
            decider(deleted[n], student) if n in deleted else None,
            n in corrected,
            cuts[n][0].by if n in cuts else verdict.get(n),
            reasons.get(n),
            () if n in corrected else cuts.get(n, ()),
            layout.page_of(n) if layout else None,
        )
        for n in numbers
    ]


def lines_tried(purified: Purified, student: str | None) -> list[Line]:
    document = purified.document
    offset = document.section.first_line - 1 if document.section else 0
    numbered = enumerate(document.lines, 1)
    deleted, reasons, cuts = purified.deleted, purified.reasons, by_line(purified.cuts)
    return [
        Line(
            n + offset,
            text.rstrip("\r\n"),
            decider(deleted[n], student) if n in deleted else None,
            reason=reasons.get(n),
            cuts=cuts.get(n, ()),
            page=document.layout.page_of(n) if document.layout else None,
        )
        for n, text in numbered
    ]


def fold(lines: Sequence[Line], in_sight: Container[int] = ()) -> Iterator[Run]:
    """Deleted prose is never folded, as it is what a reviewer looks for."""
    shown = 0
    for gone, places in _foldable(lines, in_sight):
        inner = places[_EDGES[gone] : -_EDGES[gone]]
        if len(inner) >= _FEWEST_FOLDED:
            yield Run(lines[shown : inner[0]])
            shown = inner[-1] + 1
            yield Run(lines[inner[0] : shown], len(inner), gone)
    yield Run(lines[shown:])


def _foldable(lines: Iterable[Line], in_sight: Container[int]) -> Iterator[tuple[bool, list[int]]]:
    """The places of each run of lines with one fate. Blank lines neither count nor end a run."""
    gone, places = False, list[int]()
    for place, line in enumerate(lines):
        if not line.text.strip() and not line.corrected:
            continue
        is_prose = len(line.text[:_PROSE_BYTES].encode(errors="replace")) >= _PROSE_BYTES
        stands_out = (
            line.corrected or line.cuts or line.number in in_sight or (line.by and is_prose)
        )
        if stands_out or bool(line.by) != gone:
            yield gone, places
            gone, places = bool(line.by), []
        if not stands_out:
            places.append(place)
    yield gone, places

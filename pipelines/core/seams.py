"""Joins the sections of a long text, which were judged apart."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.document import Document
from purify.pipelines.core.lines import Deletion
from purify.pipelines.core.lines.labels import LineLabels
from purify.pipelines.core.merge import BLANK, Purified
from purify.pipelines.core.outcome import Failure, Outcome, outcome_of, utf8_size
from purify.pipelines.core.verdict import NoVerdict, Verdict


class Seams(NamedTuple):
    """What must be known of a section's edges, since its neighbours are judged elsewhere."""

    first_line: int
    had_text: bool = False
    has_text: bool = False
    ends_blank: bool | None = None
    """None if it keeps no line."""
    opening_blank: int = 0
    """The first line that it keeps, if that must go after another blank line. From 1."""
    opening_size: int = 0
    """Of that line, in UTF-8, less its page breaks."""


def seams_of(section: Purified) -> Seams:
    document, lines = section.document, section.document.lines
    assert document.section
    seams = Seams(document.section.first_line, not document.text.isspace(), section.has_text)
    numbers = range(1, len(lines) + 1)
    first, last = (
        next((n for n in order if n not in section.deleted), 0)
        for order in (numbers, reversed(numbers))
    )
    if not first:
        return seams
    seams = seams._replace(ends_blank=lines[last - 1].isspace())
    opening = lines[first - 1]
    if opening.isspace() and first not in section.verdict.pinned | code_lines(document):
        size = utf8_size(opening.replace("\f", ""))
        return seams._replace(opening_blank=first, opening_size=size)
    return seams


class SectionJoiner:
    """Sums the sections' outcomes, in order. One failure fails the whole text.

    Without `ranges`, the deletions are only counted, so memory stays flat.
    """

    def __init__(self, name: str, *, ranges: bool = True) -> None:
        self._total = Outcome(name=name, unlisted=None if ranges else {})
        self._reasons: list[Deletion] = []
        self._cuts: list[Cut] = []
        self._failure: Failure | None = None
        self._after_blank = self._had_text = self.has_text = False

    def add(self, section: Outcome | Failure, seams: Seams) -> bool:
        """Whether the section's opening blank line goes, because it follows another."""
        total = self._total
        total.usage += section.usage
        if isinstance(section, Failure):
            reason = f"in the section from line {seams.first_line}: {section.reason}"
            self._failure = self._failure or replace(section, reason=reason)
            return False
        deletions = section.deletions
        if goes := self._after_blank and bool(seams.opening_blank):
            number = seams.first_line + seams.opening_blank - 1
            deletions = sorted([*deletions, Deletion(number, number, BLANK)])
            total.lines_out -= 1
            total.bytes_out -= seams.opening_size
        if seams.ends_blank is not None:
            self._after_blank = seams.ends_blank
        self._had_text |= seams.had_text
        self.has_text |= seams.has_text
        if total.unlisted is None:
            _extend(total.deletions, deletions)
            _extend(self._reasons, section.reasons)
            self._cuts += section.cuts
        else:
            for run in deletions:
                total.unlisted[run.by] = total.unlisted.get(run.by, 0) + run.last - run.first + 1
        total.cut_count += section.cut_count
        total.holds_ads |= section.holds_ads
        total.lines_in += section.lines_in
        total.lines_out += section.lines_out
        total.bytes_in += section.bytes_in
        total.bytes_out += section.bytes_out
        total.kind = total.kind or section.kind  # The first section's kind is the text's.
        total.unread |= section.unread
        total.undeclared_html |= section.undeclared_html
        total.oversized += section.oversized
        total.doubt += section.doubt * section.bytes_in
        return goes

    def result(self) -> Outcome | Failure:
        total = self._total
        if self._failure:
            return replace(self._failure, usage=total.usage)
        emptied = self._had_text and not self.has_text
        doubt = total.doubt / max(total.bytes_in, 1)
        return replace(
            total, emptied=emptied, doubt=doubt, reasons=self._reasons or (), cuts=self._cuts or ()
        )


def join_sections(
    document: Document, sections: Iterable[tuple[Document, Purified | NoVerdict]]
) -> Purified | NoVerdict:
    """For a long text that is held in memory."""
    import numpy as np

    joiner = SectionJoiner(document.name)
    scores: list[Any] = []
    for section, judged in sections:
        assert section.section
        if isinstance(judged, NoVerdict):
            failure = Failure(name=document.name, reason=judged.reason, usage=judged.usage)
            joiner.add(failure, Seams(section.section.first_line))
        else:
            joiner.add(outcome_of(judged), seams_of(judged))
            scores.append(judged.verdict.scores)
    if isinstance(total := joiner.result(), Failure):
        return NoVerdict(total.reason, total.usage)
    verdict = Verdict(
        LineLabels(total.deletions),
        doubt=total.doubt,
        oversized=total.oversized,
        usage=total.usage,
        scores=None if scores[0] is None else np.concatenate(scores),
        kind=total.kind,
        reasons=LineLabels(total.reasons),
        unread=total.unread,
    )
    return Purified(document, verdict, verdict.deleted, total.cuts)


def _extend(runs: list[Deletion], following: Iterable[Deletion]) -> None:
    for run in following:
        if runs and runs[-1].last + 1 == run.first and runs[-1].by == run.by:
            runs[-1] = runs[-1]._replace(last=run.last)
        else:
            # Ranges read back from JSON each carry a copy of the name, and there are millions.
            runs.append(Deletion(run.first, run.last, sys.intern(run.by)))

"""Joins the sections of a long text, which were judged apart."""

from dataclasses import replace
from typing import Any

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.document import Document
from purify.pipelines.core.lines.labels import LineLabels
from purify.pipelines.core.merge import BLANK, Purified
from purify.pipelines.core.verdict import NoVerdict, Verdict


def opening_blank(section: Purified) -> int | None:
    """The first line that a section keeps, if it must go after another blank line."""
    lines = section.document.lines
    number = next((n for n in range(1, len(lines) + 1) if n not in section.deleted), None)
    if number is None or not lines[number - 1].isspace() or number in section.verdict.pinned:
        return None
    return None if number in code_lines(section.document) else number


def ends_blank(section: Purified) -> bool | None:
    """None if it keeps no line."""
    lines = section.document.lines
    number = next((n for n in range(len(lines), 0, -1) if n not in section.deleted), None)
    return None if number is None else lines[number - 1].isspace()


class Joined:
    """Gathers the sections of a long text that is held in memory, as `Fold` does for a file."""

    def __init__(self, document: Document) -> None:
        self._document, self._total = document, Verdict()
        self._judged, self._deleted, self._reasons = LineLabels(), LineLabels(), LineLabels()
        self._pinned: set[int] = set()
        self._scores: list[Any] = []
        self._failure: str | None = None
        self._after_blank = False

    def add(self, section: Purified | NoVerdict) -> None:
        total = self._total
        if isinstance(section, NoVerdict):
            self._failure = self._failure or section.reason
            self._total = replace(total, usage=total.usage + section.usage)
            return
        place, verdict = section.document.section, section.verdict
        offset = place.first_line - 1 if place else 0
        for whole, own in (
            (self._judged, verdict.deleted),
            (self._deleted, section.deleted),
            (self._reasons, verdict.reasons),
        ):
            whole.add(own, offset)
        self._pinned.update(number + offset for number in verdict.pinned)
        self._scores.append(verdict.scores)
        if self._after_blank and (number := opening_blank(section)):
            self._deleted.add({number: BLANK}, offset)
        if (blank := ends_blank(section)) is not None:
            self._after_blank = blank
        self._total = Verdict(
            doubt=total.doubt + verdict.doubt * section.document.size,
            oversized=total.oversized + verdict.oversized,
            usage=total.usage + verdict.usage,
            kind=total.kind or verdict.kind,
            unread=total.unread or verdict.unread,
        )

    def result(self) -> Purified | NoVerdict:
        import numpy as np

        if self._failure is not None:
            return NoVerdict(self._failure, self._total.usage)
        verdict = replace(
            self._total,
            deleted=self._judged,
            pinned=frozenset(self._pinned),
            doubt=self._total.doubt / self._document.size,
            scores=None if self._scores[0] is None else np.concatenate(self._scores),
            reasons=self._reasons,
        )
        return Purified(self._document, verdict, self._deleted)

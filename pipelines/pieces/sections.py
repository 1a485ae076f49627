"""Folds the sections of a large text back into one document."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from purify.pipelines.core.lines import Deletion
from purify.pipelines.core.merge import BLANK, Purified
from purify.pipelines.core.outcome import Failure, Outcome, utf8_size
from purify.pipelines.core.seams import ends_blank, opening_blank
from purify.pipelines.formats.header import SectionHeader
from purify.pipelines.formats.rows import Rows
from purify.pipelines.formats.text import TextRows
from purify.pipelines.options.corpus import MB
from purify.pipelines.pieces.cleaned import CleanedPiece
from purify.pipelines.stats.counts import DOCUMENTS, PAGES


def describe_seams(rows: Rows, purified: Purified | None) -> SectionHeader:
    """What `Fold` must know of a section's edges, since its neighbours are judged elsewhere."""
    seams: SectionHeader = {"first_line": rows.header["section"]["first_line"]}
    if purified is None:
        return seams
    assert isinstance(rows, TextRows)
    document = purified.document
    seams |= {"had_text": not document.text.isspace(), "has_text": bool(purified.text.strip())}
    if (blank := ends_blank(purified)) is not None:
        seams["ends_blank"] = blank
    if number := opening_blank(purified):
        size = utf8_size(document.lines[number - 1])
        width = rows.width(number) if rows.header["native"] else size
        seams["opening_blank"] = [seams["first_line"] + number - 1, size, width]
    return seams


class Fold:
    """Keeps the output back until the last section is in, because one failure fails them all."""

    def __init__(self, name: str, *, ranges: bool) -> None:
        self._total = Outcome(name=name, unlisted=None if ranges else {})
        self._reasons: list[Deletion] = []
        self._failure: Failure | None = None
        self._spool = SpooledTemporaryFile(8 * MB)  # noqa: SIM115
        self._after_blank = self._had_text = self.has_text = False

    def add(self, cleaned: CleanedPiece) -> None:
        total, seams = self._total, cleaned.header["section"]
        total.usage += cleaned.usage
        if cleaned.failures and not self._failure:
            failure = cleaned.failures[0]
            reason = f"in the section from line {seams['first_line']}: {failure.reason}"
            self._failure = replace(failure, reason=reason)
        if self._failure:
            return
        (outcome,) = cleaned.outcomes
        data, deletions = cleaned.data, outcome.deletions
        if self._after_blank and "opening_blank" in seams:
            number, size, width = seams["opening_blank"]
            data, deletions = data[width:], sorted([*deletions, Deletion(number, number, BLANK)])
            total.lines_out -= 1
            total.bytes_out -= size
        self._spool.write(data)
        self._after_blank = seams.get("ends_blank", self._after_blank)
        self._had_text |= seams["had_text"]
        self.has_text |= seams["has_text"]
        if total.unlisted is None:
            _extend(total.deletions, deletions)
            _extend(self._reasons, outcome.reasons)
        else:
            for run in deletions:
                total.unlisted[run.by] = total.unlisted.get(run.by, 0) + run.last - run.first + 1
        total.lines_in += outcome.lines_in
        total.lines_out += outcome.lines_out
        total.bytes_in += outcome.bytes_in
        total.bytes_out += outcome.bytes_out
        # A text is of the kind that it begins as.
        later = {PAGES, DOCUMENTS} if {PAGES, DOCUMENTS} & {*total.marks} else set()
        marks = (mark for mark in outcome.marks if mark not in later)
        total.marks = tuple(dict.fromkeys((*total.marks, *marks)))
        total.oversized += outcome.oversized
        total.doubt += outcome.doubt * outcome.bytes_in

    def result(self) -> Outcome | Failure:
        total = self._total
        if self._failure:
            return replace(self._failure, usage=total.usage)
        emptied = self._had_text and not self.has_text
        doubt = total.doubt / max(total.bytes_in, 1)
        return replace(total, emptied=emptied, doubt=doubt, reasons=self._reasons or ())

    def chunks(self) -> Iterator[bytes]:
        self._spool.seek(0)
        return iter(lambda: self._spool.read(4 * MB), b"")

    def close(self) -> None:
        self._spool.close()


def _extend(runs: list[Deletion], following: Iterable[Deletion]) -> None:
    for run in following:
        if runs and runs[-1].last + 1 == run.first and runs[-1].by == run.by:
            runs[-1] = runs[-1]._replace(last=run.last)
        else:
            # Ranges read back from JSON each carry a copy of the name, and there are millions.
            runs.append(Deletion(run.first, run.last, sys.intern(run.by)))

"""Reads a job's documents back from its stored parts, with the lines that went.

Whatever comes from here has the user's corrections applied.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice, takewhile
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.corrections import Marks
from purify.db.engine import storable
from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult, FailedDocument, JudgedPart
from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import BLANK, Purified, merge
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.formats.header import Header
from purify.pipelines.formats.registry import rows_of
from purify.pipelines.pieces import CorpusOptions, Piece, read_documents
from purify.workers.job_request import JobRequest
from purify.workers.service import Service
from purify.workers.storage import layout, pieces

USER = "user"


@dataclass(frozen=True)
class Judged:
    """Its lines are numbered as in the whole text, except in `purified`."""

    document: Document
    """A whole document, or a section of a large text."""
    result: DocumentResult
    """The row of the whole document."""
    marks: Marks = field(default_factory=dict)
    """The corrections of the whole document."""

    @property
    def first_line(self) -> int:
        return self.document.section.first_line if self.document.section else 1

    @property
    def numbers(self) -> range:
        return range(self.first_line, self.first_line + len(self.document.lines))

    def line(self, number: int) -> str:
        return self.document.lines[number - self.first_line]

    def verdict(self, numbers: range) -> dict[int, str]:
        """Which of these lines the job deleted, before any correction, and who decided."""
        return _within(self.result.deleted, numbers)

    def reasons(self, numbers: range) -> dict[int, str]:
        return _within(self.result.reasons or [], numbers)

    @cached_property
    def corrected(self) -> dict[int, bool]:
        """Whether to keep it, for each line that was corrected."""
        numbers = self.numbers if self.marks else range(0)
        return {
            number: mark.keep
            for number, mark in self.marks.items()
            if number in numbers and mark.fingerprint == corrections.fingerprint(self.line(number))
        }

    @cached_property
    def deleted(self) -> dict[int, str]:
        """Who decided, for each of `document`'s lines that went."""
        judged = self.verdict(self.numbers)
        if not self.corrected:
            return judged
        offset = self.first_line - 1
        named = judged | dict.fromkeys(self.corrected, USER)
        pinned = frozenset(number - offset for number, keep in self.corrected.items() if keep)
        verdict = Verdict({number - offset: by for number, by in named.items()}, pinned)
        deleted = {n + offset: by for n, by in merge(self.document, verdict).deleted.items()}
        if offset:
            # A blank line that opens a section may have gone for following one in the last.
            opening = next((number for number in self.numbers if number not in deleted), 0)
            if named.get(opening) == BLANK:
                deleted[opening] = BLANK
        return deleted

    @property
    def kept(self) -> list[tuple[int, str]]:
        """The lines that stay, each with its number."""
        deleted = self.deleted
        numbered = enumerate(self.document.lines, self.first_line)
        return [(number, line) for number, line in numbered if number not in deleted]

    @property
    def purified(self) -> Purified:
        offset = self.first_line - 1
        deleted = {number - offset: by for number, by in self.deleted.items()}
        # What is shown is what is written: no blank line is to go at a seam on top of these.
        everything = range(1, len(self.numbers) + 1) if self.document.section else ()
        verdict = Verdict(
            deleted,
            frozenset(everything),
            doubt=self.result.doubt,
            kind=self.result.kind,
            reasons={number - offset: why for number, why in self.reasons(self.numbers).items()},
            unread=bool(self.result.unread),
        )
        return Purified(self.document, verdict, deleted)


def _within(ranges: list[Any], numbers: range) -> dict[int, str]:
    start, stop = numbers.start, numbers.stop
    following = islice(ranges, bisect_left(ranges, start, key=lambda run: run[1]), None)
    return {
        number: value
        for first, last, value in takewhile(lambda run: run[0] < stop, following)
        for number in range(max(first, start), min(last + 1, stop))
    }


class Verdicts:
    """The rows of one part's documents, and their corrections."""

    def __init__(
        self, session: Session, job: Job, part: int, marks: Mapping[UUID, Marks] | None = None
    ) -> None:
        of_job = select(DocumentResult).where(DocumentResult.job_id == job.id)
        here = session.scalars(of_job.where(DocumentResult.part == part))
        self._rows = {(result.piece, result.row): result for result in here}
        self._texts: dict[str, DocumentResult | None] = {}
        judged_part = session.get_one(JudgedPart, (job.id, part))
        for piece, name, first_line in judged_part.sections:
            if first_line > 1 and piece == 0:
                earlier = of_job.where(
                    DocumentResult.part < part, DocumentResult.row == 0, DocumentResult.name == name
                )
                last = earlier.order_by(
                    DocumentResult.part.desc(), DocumentResult.piece.desc()
                ).limit(1)
                self._texts[name] = session.scalar(last)
        self._failed: dict[int, set[int]] = {}
        if judged_part.has_failures:
            table = FailedDocument
            rows = select(table.piece, table.row).where(table.job_id == job.id, table.part == part)
            for piece, row in session.execute(rows):
                self._failed.setdefault(piece, set()).add(row)
        results = [*self._rows.values(), *filter(None, self._texts.values())]
        self._marks = corrections.of_file(session, job.file_id, results) if marks is None else marks

    def of(self, piece: int, document: Document) -> Judged | None:
        """Ask in the order of the pieces. None if the document failed."""
        result = self._rows.get((piece, document.row or 0))
        if document.section:
            name = storable(document.name)
            if document.section.first_line == 1:
                self._texts[name] = result
            result = self._texts.get(name)
        return judged(document, result, self._marks) if result else None

    def runs(
        self, piece: int, whole: Piece, options: CorpusOptions
    ) -> Iterator[tuple[Piece, bool]]:
        """The piece in runs of records, each with whether they failed.

        Those that did are not to be parsed again: one of them may have killed a worker.
        """
        if not (failed := self._failed.get(piece)):
            yield whole, False
            return
        rows, header = rows_of(whole, options), whole.header
        for has_failed, run in groupby(range(len(rows)), lambda i: (rows.row(i) or 0) in failed):
            indexes = list(run)
            start, stop = indexes[0], indexes[-1] + 1
            own: Header = {
                "first": header["first"] and not start,
                "last": header["last"] and stop == len(rows),
                "only": [start, stop],
            }
            yield replace(whole, header=header | own), has_failed

    def read(self, piece: int, stored: bytes, options: CorpusOptions) -> Iterator[Judged]:
        for run, has_failed in self.runs(piece, Piece.from_bytes(stored), options):
            for document in [] if has_failed else _documents(run, options):
                if found := self.of(piece, document):
                    yield found


class Location(NamedTuple):
    """Where a document, or a section of one, is stored."""

    part: int
    piece: int
    numbers: range


def judged(document: Document, result: DocumentResult, marks: Mapping[UUID, Marks]) -> Judged:
    own = marks.get(corrections.document_key(result), {}) if marks else {}
    return Judged(document, result, own)


def options_of(service: Service, job: Job) -> CorpusOptions:
    return JobRequest.model_validate(job.request).corpus_options(service.settings.limits)


def read_part(service: Service, job: Job, part: int) -> list[Judged]:
    """The part's documents and sections, in order, without those that failed."""
    with service.transaction() as session:
        verdicts = Verdicts(session, job, part)
    options = options_of(service, job)
    stored = enumerate(pieces.read_all(service.store, layout.part(job.id, part)))
    return [found for piece, data in stored for found in verdicts.read(piece, data, options)]


def locate(session: Session, result: DocumentResult) -> list[Location]:
    """One location for a whole document, or one a section, in order."""
    starts: list[tuple[int, int, int]] = []
    if result.row == 0:
        table = JudgedPart
        later = select(table.part, table.sections).where(
            table.job_id == result.job_id,
            table.part >= result.part,
            func.jsonb_array_length(table.sections) > 0,
        )
        starts = [
            (part, piece, first_line)
            for part, sections in session.execute(later.order_by(table.part))
            for piece, name, first_line in sections
            if name == result.name and (part, piece) > (result.part, result.piece)
        ]
    # An archive may hold a second text of the same name.
    starts = [(result.part, result.piece, 1), *takewhile(lambda start: start[2] > 1, starts)]
    stops = [*(first_line for _, _, first_line in starts[1:]), result.lines_in + 1]
    return [
        Location(part, piece, range(first_line, stop))
        for (part, piece, first_line), stop in zip(starts, stops, strict=True)
    ]


def read_document(
    service: Service, job: Job, result: DocumentResult, lines: range | None = None
) -> Iterator[Judged]:
    """The document, or those of its sections that hold any of `lines`."""
    with service.transaction() as session:
        locations = locate(session, result)
        marks = corrections.of_file(session, job.file_id, [result])
    for location in locations:
        numbers = location.numbers
        if lines is None or (numbers.start < lines.stop and lines.start < numbers.stop):
            yield judged(read_one(service, job, location, result.row), result, marks)


def read_one(service: Service, job: Job, location: Location, row: int) -> Document:
    """Parses this record alone."""
    stored = pieces.read_one(service.store, layout.part(job.id, location.part), location.piece)
    rows = rows_of(Piece.from_bytes(stored), options_of(service, job))
    entry = rows.read(row - (rows.row(0) or 0))
    assert entry is not None
    return entry.document


def _documents(piece: Piece, options: CorpusOptions) -> list[Document]:
    found = read_documents(piece, options)
    return [document for document in found if isinstance(document, Document)]

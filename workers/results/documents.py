"""Reads a job's documents back from its stored parts, as they were judged.

A page's lines are stored. A plain text is cut from its record again, and checked by its digest.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import starmap, takewhile
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.corrections import Marks
from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult, FailedDocument, JudgedPart
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.registry import rows_of
from purify.pipelines.formats.rows import Record, Rows
from purify.pipelines.pieces import CorpusOptions, Limits, Piece
from purify.pipelines.pieces.cleaning import OpenPiece
from purify.pipelines.streams.feed import Unreadable
from purify.workers.errors.refusals import Conflict
from purify.workers.job_request import JobRequest
from purify.workers.results.judged import Judged
from purify.workers.service import Service
from purify.workers.storage import layout, pieces

_NO_LIMITS = Limits(record_mb=1 << 20, line_mb=1 << 20, depth=1 << 30, expansion=1 << 30)


class StoredPart:
    """One part of a job that is done: its documents, with their rows and corrections."""

    def __init__(
        self, service: Service, job: Job, part: int, marks: Mapping[UUID, Marks] | None = None
    ) -> None:
        self._store, self._key, self._options = service.store, _key(job, part), options_of(job)
        self._results: dict[int, dict[int, tuple[DocumentResult, int]]] = defaultdict(dict)
        """By piece and row, each with the digest of the text that is there."""
        self._failed: set[tuple[int, int]] = set()
        with service.transaction() as session:
            self._load(session, job, part)
            results = (result for own in self._results.values() for result, _ in own.values())
            self._marks = (
                corrections.of_file(session, job.file_id, results) if marks is None else marks
            )

    def _load(self, session: Session, job: Job, part: int) -> None:
        table, judged_part = DocumentResult, session.get_one(JudgedPart, (job.id, part))
        of_job = select(table).where(table.job_id == job.id)
        for result in session.scalars(of_job.where(table.part == part)):
            self._results[result.piece][result.row] = result, result.digest
        text = None
        for piece, name, first_line, digest in judged_part.sections:
            if first_line == 1:
                text, _ = self._results[piece].get(0, (None, 0))
            elif piece == 0:
                earlier = of_job.where(table.part < part, table.row == 0, table.name == name)
                last = earlier.order_by(table.part.desc(), table.piece.desc()).limit(1)
                text = session.scalar(last)
            if text:
                self._results[piece][0] = text, digest
            else:
                self._failed.add((piece, 0))
        if judged_part.has_failures:
            failed = select(FailedDocument.piece, FailedDocument.row)
            rows = session.execute(failed.filter_by(job_id=job.id, part=part))
            self._failed.update((piece, row) for piece, row in rows)

    def __iter__(self) -> Iterator[Judged]:
        """Its documents and sections, in order, without those that failed."""
        return (each for _, found in self.opened() for each in found)

    def piece(self, number: int) -> list[Judged]:
        return self._open(number, pieces.read_one(self._store, self._key, number))[1]

    def opened(self) -> Iterator[tuple[OpenPiece, list[Judged]]]:
        return starmap(self._open, enumerate(pieces.read_all(self._store, self._key)))

    def _open(self, number: int, stored: bytes) -> tuple[OpenPiece, list[Judged]]:
        """Open a piece.

        The job's stored results say which records are documents, not today's rules.
        """
        waiting, found = self._results[number].copy(), []

        def read(rows: Rows, index: int) -> Record | None:
            row = rows.row(index) or 0
            if (number, row) in self._failed:
                # It is not parsed again, as it may have killed a worker.
                raise Unreadable("it failed in the job")
            if row not in waiting:
                return None
            record = _as_judged(rows, *waiting[row])
            found.append(judged(record.document, waiting.pop(row)[0], self._marks))
            return record

        opened = OpenPiece(Piece.from_bytes(stored), self._options, read)
        for result, _ in waiting.values():
            raise _changed(result)
        return opened, found


class Location(NamedTuple):
    """Where a document, or a section of one, is stored."""

    part: int
    piece: int
    numbers: range
    digest: int


def judged(document: Document, result: DocumentResult, marks: Mapping[UUID, Marks]) -> Judged:
    own = marks.get(corrections.document_key(result), {}) if marks else {}
    return Judged(document, result, own)


def options_of(job: Job) -> CorpusOptions:
    """For reading what the job has judged. Its records were within the limits of their day."""
    options = JobRequest.model_validate(job.request).corpus_options(_NO_LIMITS)
    return replace(options, accepted=True)


def locate(session: Session, result: DocumentResult) -> list[Location]:
    """One location for a whole document, or one a section, in order."""
    starts: list[tuple[int, int, int, int]] = []
    if result.row == 0:
        table = JudgedPart
        later = select(table.part, table.sections).where(
            table.job_id == result.job_id,
            table.part >= result.part,
            func.jsonb_array_length(table.sections) > 0,
        )
        starts = [
            (part, piece, first_line, digest)
            for part, sections in session.execute(later.order_by(table.part))
            for piece, name, first_line, digest in sections
            if name == result.name and (part, piece) >= (result.part, result.piece)
        ]
    if not starts or starts[0][:2] != (result.part, result.piece):
        starts = [(result.part, result.piece, 1, result.digest)]
    # An archive may hold a second text of the same name.
    starts[1:] = takewhile(lambda start: start[2] > 1, starts[1:])
    stops = [*(start[2] for start in starts[1:]), result.lines_in + 1]
    return [
        Location(part, piece, range(first_line, stop), digest)
        for (part, piece, first_line, digest), stop in zip(starts, stops, strict=True)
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
            yield judged(read_one(service, job, location, result), result, marks)


def read_one(service: Service, job: Job, location: Location, result: DocumentResult) -> Document:
    """Parses this record alone."""
    stored = pieces.read_one(service.store, _key(job, location.part), location.piece)
    rows = rows_of(Piece.from_bytes(stored), options_of(job))
    return _as_judged(rows, result, location.digest).document


def check_stored(job: Job) -> None:
    if not job.is_stored:
        raise Conflict(
            f"the output went to {job.output_url}, and the service kept no copy: "
            "run it again with `store` to review, search or download it here"
        )


def check_readable(job: Job) -> None:
    check_stored(job)
    if job.outdated:
        raise Conflict("an earlier release stored this job: its operator must run `purify migrate`")


def _key(job: Job, part: int) -> str:
    check_readable(job)
    return layout.part(job.id, part)


def _as_judged(rows: Rows, result: DocumentResult, digest: int) -> Record:
    with suppress(Unreadable, InputError, IndexError):
        record = rows.read(result.row - (rows.row(0) or 0))
        if record and record.document.digest == digest:
            return record
    raise _changed(result)


def _changed(result: DocumentResult) -> Conflict:
    place = Document("", result.name, result.row or None).place
    return Conflict(f"{place} no longer reads as it did when it was judged: run the file again")

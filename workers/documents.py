"""Reads a job's documents back from its stored parts, with the lines that went."""

from dataclasses import dataclass

from sqlalchemy import select

from purify.db.engine import storable
from purify.db.models.jobs import Job
from purify.db.models.results import JudgedPart, Result
from purify.pipelines.document import Document
from purify.pipelines.formats.parts import Part, read_documents
from purify.workers import layout, pieces
from purify.workers.job_request import JobRequest
from purify.workers.service import Service


@dataclass(frozen=True)
class Judged:
    document: Document
    """A whole document, or a section of a large text."""
    result: Result
    """The row of the whole document."""

    @property
    def first_line(self) -> int:
        return self.document.section.first_line if self.document.section else 1

    @property
    def deleted(self) -> dict[int, str]:
        """Who decided, for each of `document`'s lines that went, numbered as in the whole text."""
        start, stop = self.first_line, self.first_line + len(self.document.lines)
        return {
            number: by
            for first, last, by in self.result.deleted
            if last >= start and first < stop
            for number in range(max(first, start), min(last + 1, stop))
        }

    @property
    def kept(self) -> list[tuple[int, str]]:
        """The lines that stay, each with its number in the whole text."""
        deleted = self.deleted
        numbered = enumerate(self.document.lines, self.first_line)
        return [(number, line) for number, line in numbered if number not in deleted]


def read_piece(service: Service, job: Job, part: int, piece: int) -> list[Document]:
    stored = pieces.read_one(service.store, layout.part(job.id, part), piece)
    return _documents(service, job, stored)


def read_part(service: Service, job: Job, part: int) -> list[Judged]:
    """The part's documents and sections, in order, without those that failed."""
    with service.transaction() as session:
        of_job = select(Result).where(Result.job_id == job.id)
        rows = {(r.piece, r.row): r for r in session.scalars(of_job.where(Result.part == part))}
        texts: dict[str, Result | None] = {}
        for piece, name, _ in session.get_one(JudgedPart, (job.id, part)).sections:
            if (piece, 0) in rows:
                texts[name] = rows[piece, 0]
            elif name not in texts:
                earlier = of_job.where(Result.part < part, Result.row == 0, Result.name == name)
                texts[name] = session.scalar(earlier.order_by(Result.part.desc()).limit(1))
    judged = []
    for piece, stored in enumerate(pieces.read_all(service.store, layout.part(job.id, part))):
        for document in _documents(service, job, stored):
            result = rows.get((piece, document.row or 0))
            if result is None and document.section:
                result = texts.get(storable(document.name))
            if result is not None:
                judged.append(Judged(document, result))
    return judged


def _documents(service: Service, job: Job, stored: bytes) -> list[Document]:
    options = JobRequest.model_validate(job.request).corpus_options(service.settings.limits)
    found = read_documents(Part.from_bytes(stored), options)
    return [document for document in found if isinstance(document, Document)]

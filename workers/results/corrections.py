"""Restores and deletes lines on a person's word, and gives the results back as labels."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import exists, func, select, tuple_, update
from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.corrections import Mark
from purify.db.keys import Caller
from purify.db.models.corrections import Checked, Correction
from purify.db.models.jobs import Job, Step
from purify.db.models.results import DocumentResult
from purify.workers.access import owned, require
from purify.workers.errors.refusals import Conflict, Refusal
from purify.workers.results import documents, rebuilding
from purify.workers.results.documents import Location
from purify.workers.results.judged import Judged
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service

MOST_LINES = 100_000
HAS_LABELS = exists().where(Checked.job_id == Job.id) | exists().where(
    Correction.file_id == Job.file_id
)
"""Matches a job that has a checked document, or whose file has a correction."""
_PAUSE = timedelta(seconds=3)
_Number = Annotated[int, Field(ge=1, lt=2**53)]
Ranges = list[tuple[_Number, _Number]]


class Edit(BaseModel):
    """Each list holds ranges as `[first, last]`, numbered from 1, both ends included."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    restore: Ranges = []
    delete: Ranges = []
    reset: Ranges = []
    """Lines to hand back to the judge."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ranges = [*self.restore, *self.delete, *self.reset]
        if any(last < first for first, last in ranges):
            raise ValueError("a range ends before it starts")
        total = sum(last - first + 1 for first, last in ranges)
        if not 0 < total <= MOST_LINES:
            raise ValueError(f"name from 1 to {MOST_LINES:,} lines in restore, delete or reset")
        if len(self.wishes()) < total:
            raise ValueError("a line is named twice")
        return self

    def wishes(self) -> dict[int, bool | None]:
        """Whether to keep each line; None to reset it."""
        kinds = ((self.restore, True), (self.delete, False), (self.reset, None))
        return {
            number: keep
            for ranges, keep in kinds
            for first, last in ranges
            for number in range(first, last + 1)
        }


def done_job(session: Session, caller: Caller, job_id: UUID) -> Job:
    job = owned(session, Job, caller, job_id)
    if job.status != "done":
        raise Conflict(f"the job is {job.status}, and its documents can be read once it is done")
    documents.check_readable(job)
    return job


def apply(
    service: Service, caller: Caller, job: Job, result: DocumentResult, edit: Edit
) -> list[tuple[Judged, Judged]]:
    """Returns each section that the edit touched, as it was and as it is."""
    require(caller, "write")
    wishes = edit.wishes()
    if max(wishes) > result.lines_in:
        raise Refusal(f"there is no line {max(wishes):,}: the document has {result.lines_in:,}")
    with service.transaction() as session:
        marks = corrections.of_file(session, job.file_id, [result])
        touched = _touched(session, result, wishes)
    before = [
        documents.judged(documents.read_one(service, job, location, result), result, marks)
        for location in touched
    ]
    new = {
        number: Mark(keep, corrections.fingerprint(section.line(number)))
        for section in before
        for number, keep in wishes.items()
        if keep is not None and number in section.numbers
    }
    # Renumber the corrections made in another job to this job's lines, so that none is lost.
    first = before[0]
    moved = {here: there for here, there in first.placed.items() if here != there}
    new |= {here: first.marks[there] for here, there in moved.items() if here not in wishes}
    gone = {*wishes, *moved.values()} - new.keys()
    with service.transaction() as session:
        if not corrections.change(session, job.file_id, result, new, gone):
            raise Conflict("the file has just been deleted")
        _follow_up(session, job, result, wishes)
    now = {line: mark for line, mark in first.marks.items() if line not in gone} | new
    return [(section, replace(section, marks=now)) for section in before]


def _touched(session: Session, result: DocumentResult, lines: Collection[int]) -> list[Location]:
    locations = documents.locate(session, result)
    return [each for each in locations if any(number in each.numbers for number in lines)]


def _follow_up(session: Session, job: Job, result: DocumentResult, lines: Collection[int]) -> None:
    """Correct the outputs of this job and of the file's newest, which is the one that search sees.

    Those of its other jobs are rebuilt if someone asks for them.
    """
    done = select(Job.id).where(Job.file_id == job.file_id, Job.status == "done")
    newest = session.scalar(done.order_by(Job.created_at.desc(), Job.id.desc()).limit(1))
    for job_id in sorted({job.id, newest or job.id}):
        locked = lock_job(session, job_id)
        if locked is None or locked.status != "done":
            continue
        rebuilding.start(session, locked)
        if job_id == newest and locked.request.get("index", True):
            table = DocumentResult
            same = select(table).filter_by(job_id=job_id, name=result.name, row=result.row)
            found = [result] if job_id == job.id else session.scalars(same).all()
            parts = {at.part for each in found for at in _touched(session, each, lines)}
            _index_again(session, locked, parts)


def _index_again(session: Session, job: Job, parts: set[int]) -> None:
    """After a pause, since corrections come in bursts. A step that is running starts over."""
    steps.add_held(session, job, "index", {part: {} for part in parts})
    theirs = update(Step).where(Step.job_id == job.id, Step.kind == "index", Step.number.in_(parts))
    session.execute(theirs.values(held=False, lease=None, sent_at=None, due_at=func.now() + _PAUSE))


def labels(service: Service, job: Job) -> Iterator[bytes]:
    """A line of JSON for each document that was corrected, or checked and found right."""
    return (_label(result, sections) for result, sections, _ in labelled(service, job))


def labelled(service: Service, job: Job) -> Iterator[tuple[DocumentResult, list[Judged], bool]]:
    """Each document that was corrected or checked, its sections, and whether it was checked."""
    place = (DocumentResult.part, DocumentResult.piece, DocumentResult.row)
    mine = select(*place).where(DocumentResult.job_id == job.id)
    corrected = select(Correction.name, Correction.row).where(Correction.file_id == job.file_id)
    checked = select(Checked.part, Checked.piece, Checked.row).where(Checked.job_id == job.id)
    wanted = mine.where(tuple_(DocumentResult.name, DocumentResult.row).in_(corrected)).union(
        checked
    )
    with service.transaction() as session:
        found = {tuple(row) for row in session.execute(checked)}
        places = sorted(map(tuple, session.execute(wanted)))
    for each in places:
        with service.transaction() as session:
            result = session.get(DocumentResult, (job.id, *each))
        sections = list(documents.read_document(service, job, result)) if result else []
        if result and (each in found or any(section.corrected for section in sections)):
            yield result, sections, each in found


def _label(result: DocumentResult, sections: list[Judged]) -> bytes:
    label: dict[str, Any] = {
        "id": result.document_id or (f"{result.name}:{result.row}" if result.row else result.name),
        "text": "".join(section.document.text for section in sections),
        "junk": sorted(
            number
            for section in sections
            for number in section.deleted
            if not section.line(number).isspace()
        ),
        "corrected": sorted(number for section in sections for number in section.corrected),
    }
    if markup := sections[0].document.markup:
        label["markup"] = markup.to_json()
    return json.dumps(label, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"

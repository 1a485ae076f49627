"""The review page: one document beside the queue."""

import re
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from pydantic import BaseModel
from sqlalchemy.orm import Session

from purify.db.corrections import document_key, of_file
from purify.db.keys import Caller
from purify.db.models.files import Batch
from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult
from purify.pipelines.core.merge import BLANK
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.errors.refusals import NotFound
from purify.workers.job_request import Text
from purify.workers.results import checks, corrections, documents
from purify.workers.service import Service
from purify.workers.web import folding
from purify.workers.web.folding import Line
from purify.workers.web.queue import Queue
from purify.workers.web.rendering import fragment, page
from purify.workers.web.sessions import Reader, Writer

router = APIRouter()

_WINDOW = 300
"""How many lines are sent at a time."""
_LEAD = 30
_BEFORE, _AFTER = 4, 20
"""How many documents of the queue are listed around the open one."""
_FOUND = 50
_PREVIEW_CHARS = 200_000
_COMMENT = re.compile(r"^<!--.*-->$", re.MULTILINE)
_DOCUMENT = "/jobs/{job_id}/review/{address}"

Address = Annotated[str, Path(pattern=r"^[0-9]{1,9}-[0-9]{1,9}-[0-9]{1,18}$")]
Number = Annotated[int, Query(ge=1, lt=2**53)]


class Check(BaseModel):
    checked: bool
    batch: bool = False


@router.get("/jobs/{job_id}/review")
def start_job(service: TheService, caller: Reader, job_id: UUID, find: Text = "") -> Any:
    with service.transaction() as session:
        corrections.done_job(session, caller, job_id)
        return _start(Queue(session, job_id), find.strip())


@router.get("/batches/{batch_id}/review")
def start_batch(service: TheService, caller: Reader, batch_id: UUID, find: Text = "") -> Any:
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
        return _start(Queue(session, batch_id, is_batch=True), find.strip())


@router.get(_DOCUMENT)
def review_page(
    service: TheService,
    caller: Reader,
    job_id: UUID,
    address: Address,
    line: Number | None = None,
    to: Number | None = None,
    batch: bool = False,
) -> Response:
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
        queue = _queue(session, job, batch)
        its_batch = session.get(Batch, queue.id) if queue.is_batch else None
        entries = queue.around(result, _BEFORE, _AFTER + 1)
        place = next(n for n, entry in enumerate(entries) if entry.result is result)
        ending = _ending(queue) if place == len(entries) - 1 and entries[-1].checked else ""
    line = line and min(line, result.lines_in)
    found = range(line, (to or line) + 1) if line else range(0)
    first = line - _LEAD if line and line > _WINDOW - 2 * _LEAD else 1
    lines = _lines(service, job, result, range(first, first + _WINDOW))
    return page(
        "review.html",
        caller=caller,
        job=job,
        batch=its_batch,
        home=queue.home,
        entries=entries[: place + _AFTER + 1],
        place=place,
        shows_end=len(entries) <= place + _AFTER + 1,
        ending=Markup(ending),
        lines=lines,
        runs=folding.fold(lines, found),
        found=found,
    )


@router.get(_DOCUMENT + "/lines")
def more_lines(
    service: TheService, caller: Reader, job_id: UUID, address: Address, first: Number, last: Number
) -> Response:
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
    lines = _lines(service, job, result, range(first, min(last + 1, first + _WINDOW)))
    return HTMLResponse(fragment("folds.html", "runs", folding.fold(lines)))


@router.get(_DOCUMENT + "/deletion")
def nearest_deletion(
    service: TheService,
    caller: Reader,
    job_id: UUID,
    address: Address,
    line: Number,
    side: Literal["earlier", "later"],
) -> dict[str, int | None]:
    """The nearest line beyond `line` that may be deleted. It reads no text, so it may be blank."""
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
        marks = of_file(session, job.file_id, [result]).get(document_key(result), {})
    runs = [(first, last) for first, last, by in result.deleted if by != BLANK]
    runs += [(cut[0], cut[0]) for cut in result.cuts or ()]
    runs += [(n, n) for n, mark in marks.items() if not mark.keep and n <= result.lines_in]
    if side == "later":
        return {"line": min((max(a, line + 1) for a, b in runs if b > line), default=None)}
    return {"line": max((min(b, line - 1) for a, b in runs if a < line), default=None)}


@router.get(_DOCUMENT + "/preview")
def preview(service: TheService, caller: Reader, job_id: UUID, address: Address) -> Response:
    """The document as it is written, with the corrections."""
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
    text = next(documents.read_document(service, job, result)).purified.output
    shown = text[:_PREVIEW_CHARS]
    is_whole = shown == text
    return HTMLResponse(fragment("queue.html", "preview", shown, _COMMENT.sub("", shown), is_whole))


@router.get(_DOCUMENT + "/state")
def state(service: TheService, caller: Reader, job_id: UUID, address: Address) -> dict[str, Any]:
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
        entry = Queue(session, job.id).entry(result)
    return {"flag": entry.flag, "checked": entry.checked, "revision": job.file.revision}


@router.get(_DOCUMENT + "/corrections")
def corrected_lines(
    service: TheService, caller: Reader, job_id: UUID, address: Address
) -> list[tuple[int, str]]:
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
    return [
        (number, "restore" if keep else "delete")
        for section in documents.read_document(service, job, result)
        for number, keep in sorted(section.corrected.items())
    ]


@router.post(_DOCUMENT + "/corrections")
def correct(
    service: TheService, caller: Writer, job_id: UUID, address: Address, edit: corrections.Edit
) -> dict[str, Any]:
    """Returns the lines that were named, as the page may be behind, and any others that changed."""
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
    changed, named = [], edit.wishes()
    for before, after in corrections.apply(service, caller, job, result, edit):
        fates = before.deleted.items() ^ after.deleted.items()
        marks = before.corrected.items() ^ after.corrected.items()
        numbers = {number for number, _ in (*fates, *marks)} | named.keys()
        near = folding.lines_of(
            after, range(min(numbers), max(numbers) + 1), job.request.get("student")
        )
        changed += [line for line in near if line.number in numbers]
    with service.transaction() as session:
        flag = Queue(session, job.id).entry(result).flag
    html = fragment("folds.html", "runs", [folding.Run(changed)])
    return {"html": html, "flag": flag, "revision": job.file.revision + 1}


@router.post(_DOCUMENT + "/check")
def check(
    service: TheService, caller: Writer, job_id: UUID, address: Address, body: Check
) -> dict[str, str]:
    with service.transaction() as session:
        job, result = _document(session, caller, job_id, address)
        checks.mark(session, job, result, body.checked)
        queue = _queue(session, job, body.batch)
        is_last = len(queue.around(result, 0, 1)) == 1
        ending = _ending(queue) if is_last and body.checked else ""
        return {"flag": queue.entry(result).flag, "ending": ending}


def _queue(session: Session, job: Job, of_batch: bool) -> Queue:
    batch_id = job.file.batch_id if of_batch else None
    return Queue(session, batch_id or job.id, is_batch=bool(batch_id))


def _ending(queue: Queue) -> str:
    unchecked = next(iter(queue.first(1, unchecked=True)), None)
    return fragment("queue.html", "ending", queue.home, unchecked)


def _start(queue: Queue, wanted: str) -> dict[str, str]:
    if wanted:
        found = queue.find(wanted, _FOUND + 1)
        if not found:
            raise NotFound(f"no document here has “{wanted}” as its title, site, id, row or name")
        listed = fragment("queue.html", "found", found[:_FOUND], len(found) > _FOUND)
        return {"go": found[0].link} | ({"html": listed} if found[1:] else {})
    entries = queue.first(1, unchecked=True) or queue.first(1)
    if not entries:
        raise NotFound("there is no document to review")
    return {"go": entries[0].link}


def _document(
    session: Session, caller: Caller, job_id: UUID, address: str
) -> tuple[Job, DocumentResult]:
    job = corrections.done_job(session, caller, job_id)
    result = session.get(DocumentResult, (job_id, *map(int, address.split("-"))))
    if result is None:
        raise NotFound("the job has no such document")
    return job, result


def _lines(service: Service, job: Job, result: DocumentResult, wanted: range) -> list[Line]:
    sections = documents.read_document(service, job, result, wanted)
    student = job.request.get("student")
    return [line for section in sections for line in folding.lines_of(section, wanted, student)]

"""Routes that stream a job's documents as pages of JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, TypeVar
from uuid import UUID

from fastapi import APIRouter, Query
from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult, FailedDocument
from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.lines import to_deletions
from purify.pipelines.core.verdict import shown_doubt
from purify.pipelines.formats.rows import page_fields
from purify.workers.access import owned
from purify.workers.api.callers import Reader, TheService
from purify.workers.api.paging import Limit
from purify.workers.api.streaming import JsonLines
from purify.workers.errors.refusals import Conflict
from purify.workers.jobs.views import failure_view
from purify.workers.results import documents
from purify.workers.results.judged import Judged
from purify.workers.service import Service

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["results"])

Row = TypeVar("Row", DocumentResult, FailedDocument)
Cursor = Annotated[
    str | None,
    Query(
        pattern=r"^[0-9]{1,9}-[0-9]{1,9}-[0-9]{1,18}$",
        description="The last page's `X-Next-Cursor` header, which the final page lacks.",
    ),
]


@router.get("/results", response_class=JsonLines)
def results(
    service: TheService, caller: Reader, job_id: UUID, cursor: Cursor = None, limit: Limit = 1000
) -> JsonLines:
    """A line a document, in order, as corrected. A large text has a null `text`: download it."""
    with service.transaction() as session:
        job = owned(session, Job, caller, job_id)
        if job.status != "done":
            # Parts finish in any order, so a cursor could skip rows that are yet to come.
            raise Conflict(f"the job is {job.status}, and results are listed once it is done")
        documents.check_readable(job)
        rows, headers = _page(session, DocumentResult, job_id, cursor, limit)
    return JsonLines(_with_texts(service, job, rows), headers=headers)


@router.get("/failures", response_class=JsonLines)
def failures(
    service: TheService, caller: Reader, job_id: UUID, cursor: Cursor = None, limit: Limit = 100
) -> JsonLines:
    """A line a failed document, with the reason and the whole record."""
    with service.transaction() as session:
        owned(session, Job, caller, job_id)
        rows, headers = _page(session, FailedDocument, job_id, cursor, limit)
    lines = (
        _line(
            failure_view(row).model_dump()
            | {"record": None if row.record is None else row.record.decode(errors="surrogatepass")}
        )
        for row in rows
    )
    return JsonLines(lines, headers=headers)


def _page(
    session: Session, table: type[Row], job_id: UUID, cursor: str | None, limit: int
) -> tuple[Sequence[Row], dict[str, str]]:
    order = (table.part, table.piece, table.row)
    query = select(table).where(table.job_id == job_id).order_by(*order).limit(limit + 1)
    if cursor:
        query = query.where(tuple_(*order) > tuple(map(int, cursor.split("-"))))
    rows = session.scalars(query).all()
    if len(rows) <= limit:
        return rows, {}
    last = rows[limit - 1]
    return rows[:limit], {"X-Next-Cursor": f"{last.part}-{last.piece}-{last.row}"}


def _with_texts(service: Service, job: Job, rows: Sequence[DocumentResult]) -> Iterator[bytes]:
    for part, of_part in groupby(rows, lambda row: row.part):
        stored = documents.StoredPart(service, job, part)
        for piece, together in groupby(of_part, lambda row: row.piece):
            found = {each.result.row: each for each in stored.piece(piece)}
            yield b"".join(_result(service, job, found[row.row]) for row in together)


def _result(service: Service, job: Job, judged: Judged) -> bytes:
    row, is_large = judged.result, judged.document.section is not None
    text = None if is_large else judged.purified.output
    fields: dict[str, Any] = {"name": row.name, "row": row.row or None, "id": row.document_id}
    fields["text"] = text
    if not is_large and (page := judged.purified.metadata):
        fields["page"] = page
    told = ("deleted", "lines_in", "lines_out", "emptied", "tokens", "dollars")
    fields |= {name: getattr(row, name) for name in told} | {"doubt": shown_doubt(row.doubt)}
    fields |= {"kind": row.kind, "reasons": row.reasons or [], "unread": bool(row.unread)}
    fields["cuts"] = row.cuts or []
    fields |= page_fields(judged.document)
    if judged.marks:
        fields |= _corrected(documents.read_document(service, job, row) if is_large else [judged])
    return _line(fields)


def _corrected(sections: Iterable[Judged]) -> dict[str, Any]:
    deleted: dict[int, str] = {}
    cuts: list[Cut] = []
    lines, had_text, has_text = 0, False, False
    for section in sections:
        deleted |= section.deleted
        cuts += section.cuts
        lines += len(section.numbers)
        had_text |= bool(section.document.text.strip())
        has_text |= any(line.strip() for _, line in section.kept)
    return {
        "deleted": to_deletions(deleted),
        "cuts": cuts,
        "lines_out": lines - len(deleted),
        "emptied": had_text and not has_text,
    }


def _line(fields: dict[str, Any]) -> bytes:
    # A lone surrogate comes out as the JSON escape that it came in as.
    return json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"

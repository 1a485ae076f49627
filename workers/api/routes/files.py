"""Routes for files that are already here."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel
from sqlalchemy import select

from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.api.callers import Reader, TheService, Writer
from purify.workers.api.paging import Cursor, Limit, newest_first
from purify.workers.files import retention
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import FileView, JobView, file_view, job_views

router = APIRouter(prefix="/api/files", tags=["files"])

Inherit = Annotated[
    bool,
    Query(description="Settings left out stay those of the newest job; if false, the defaults."),
]


class FilePage(BaseModel):
    files: list[FileView]
    next: str | None


@router.get("")
def list_files(
    service: TheService, caller: Reader, cursor: Cursor = None, limit: Limit = 100
) -> FilePage:
    with service.transaction() as session:
        mine = select(File).where(File.owner == caller.owner)
        files, following = newest_first(session, File, mine, cursor, limit)
        return FilePage(files=list(map(file_view, files)), next=following)


@router.get("/{file_id}")
def get_file(service: TheService, caller: Reader, file_id: UUID) -> FileView:
    with service.transaction() as session:
        return file_view(owned(session, File, caller, file_id))


@router.post("/{file_id}/jobs")
def purify_again(
    service: TheService,
    caller: Writer,
    file_id: UUID,
    body: JobRequest | None = None,
    inherit: Inherit = True,
) -> JobView:
    """Purify the original again, with other settings."""
    job_id = lifecycle.purify_again(service, caller, file_id, body or JobRequest(), inherit=inherit)
    with service.transaction() as session:
        return job_views(session, [owned(session, Job, caller, job_id)])[0]


@router.delete("/{file_id}", status_code=204)
def delete_file(service: TheService, caller: Writer, file_id: UUID) -> None:
    """Delete the file, its jobs, results, outputs, passages and tokens."""
    retention.delete_file(service, caller, file_id)

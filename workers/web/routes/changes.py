"""The page that shows what a rerun changed."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from sqlalchemy import Select, select

from purify.db.batches import latest_jobs
from purify.db.models.files import Batch
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.results import changes, corrections
from purify.workers.service import Service
from purify.workers.web.queue import Queue
from purify.workers.web.rendering import page
from purify.workers.web.sessions import Reader

router = APIRouter()

_DOCUMENTS = 20
Skip = Annotated[int, Query(ge=0, lt=2**31)]


@router.get("/jobs/{job_id}/changes")
def of_job(service: TheService, caller: Reader, job_id: UUID, skip: Skip = 0) -> Response:
    with service.transaction() as session:
        name = corrections.done_job(session, caller, job_id).file.path
    return _page(service, name, job_id, select(Job).where(Job.id == job_id), skip, is_batch=False)


@router.get("/batches/{batch_id}/changes")
def of_batch(service: TheService, caller: Reader, batch_id: UUID, skip: Skip = 0) -> Response:
    with service.transaction() as session:
        name = owned(session, Batch, caller, batch_id).name or "Unnamed batch"
    jobs = latest_jobs(batch_id, Job.status == "done")
    return _page(service, name, batch_id, jobs, skip, is_batch=True)


def _page(
    service: Service, name: str, source: UUID, jobs: Select[Job], skip: int, *, is_batch: bool
) -> Response:
    with service.transaction() as session:
        count, found = changes.find(session, jobs, skip, _DOCUMENTS)
        queue = Queue(session, source, is_batch)
        entries = [queue.entry(change.new) for change in found]
    return page(
        "changes.html",
        name=name,
        home=queue.home,
        count=count,
        changed=zip(entries, (changes.lines(service, change) for change in found), strict=True),
        following=skip + _DOCUMENTS if skip + _DOCUMENTS < count else None,
    )

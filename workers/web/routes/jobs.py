"""The list of jobs, the page of one, and what its buttons do."""

from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlsplit
from uuid import UUID

from fastapi import APIRouter, Form, Response
from pydantic import AwareDatetime, BaseModel
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from purify.db.corrections import count as count_corrections
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.routes.jobs import Resume
from purify.workers.api.streaming import attachment
from purify.workers.files import downloads, retention
from purify.workers.files.downloads import Variant
from purify.workers.job_request import JobRequest
from purify.workers.jobs import forecasts, lifecycle
from purify.workers.jobs.views import batch_view, job_views
from purify.workers.judging import students
from purify.workers.results import corrections, stats
from purify.workers.results.rebuilding import NotReady
from purify.workers.scheduler.wakeups import live_workers
from purify.workers.service import Service
from purify.workers.web import sessions
from purify.workers.web.queue import Queue
from purify.workers.web.rendering import page
from purify.workers.web.sessions import Reader, Writer

router = APIRouter()

PAGE = 30
WORST = 10
Next = dict[str, str]
"""What the page does after an action: `go` to an address, `save` one, say that it must `wait` and
ask again, or else load itself again."""


class Wanted(BaseModel):
    variant: Variant = "purified"
    job_id: UUID | None = None


@router.get("/jobs")
def jobs_page(service: TheService, caller: Reader, before: AwareDatetime | None = None) -> Response:
    """A batch is one row, once a file has reached it."""
    has_files = exists().where(File.batch_id == Batch.id)
    found: list[Any] = []
    with service.transaction() as session:
        for table, only in ((Job, Job.batch_id.is_(None)), (Batch, has_files)):
            mine = select(table).where(table.owner == caller.owner, only)
            if before:
                mine = mine.where(table.created_at < before)
            found += session.scalars(mine.order_by(table.created_at.desc()).limit(PAGE + 1))
        found.sort(key=lambda row: row.created_at, reverse=True)
        shown = found[:PAGE]
        views: list[Any] = job_views(session, [row for row in shown if isinstance(row, Job)])
        views += [batch_view(session, row) for row in shown if isinstance(row, Batch)]
    views.sort(key=lambda view: view.created_at, reverse=True)
    older: datetime | None = shown[-1].created_at if len(found) > PAGE else None
    return page(
        "jobs.html",
        caller=caller,
        views=views,
        older=older and older.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        flower=_flower(service),
    )


@router.get("/jobs/{job_id}")
def job_page(service: TheService, caller: Reader, job_id: UUID) -> Response:
    with service.transaction() as session:
        job = owned(session, Job, caller, job_id)
        (view,) = job_views(session, [job])
        is_done = job.status == "done"
        corrected = count_corrections(session, job.file_id)
        values = {
            "worst": Queue(session, job.id).first(WORST) if is_done else [],
            "forecast": forecasts.forecast(session, job) if job.status == "paused" else None,
            "batch_id": job.file.batch_id,
            "students": students.listed(session, caller.owner),
            "newest": (lifecycle.latest(session, job.file_id) or job).id,
            "has_labels": has_labels(session, select(Job).where(Job.id == job.id)),
        }
    return page(
        "job.html",
        caller=caller,
        job=view,
        request=JobRequest.model_validate(job.request),
        settings=service.settings,
        corrected=corrected,
        stats=stats.summed(service, [job]) if is_done and view.counts.documents > 1 else None,
        no_worker=job.status == "queued" and not live_workers(service.redis, "purify"),
        **values,
    )


@router.post("/jobs/{job_id}/cancel")
def cancel(service: TheService, caller: Writer, job_id: UUID) -> Next:
    lifecycle.cancel(service, caller, job_id)
    return {}


@router.post("/jobs/{job_id}/retry")
def retry(service: TheService, caller: Writer, job_id: UUID) -> Next:
    lifecycle.retry(service, caller, job_id)
    return {}


@router.post("/jobs/{job_id}/resume")
def resume(service: TheService, caller: Writer, job_id: UUID, body: Resume) -> Next:
    lifecycle.resume(service, caller, job_id, body.budget)
    return {}


@router.post("/files/{file_id}/again")
def again(service: TheService, caller: Writer, file_id: UUID, body: JobRequest) -> Next:
    return {"go": f"/jobs/{lifecycle.purify_again(service, caller, file_id, body)}"}


def has_labels(session: Session, jobs: Select[Job]) -> bool:
    labelled = jobs.where(Job.status == "done", corrections.HAS_LABELS)
    return bool(session.scalar(select(labelled.exists())))


@router.get("/jobs/{job_id}/labels")
def check_labels(service: TheService, caller: Reader, job_id: UUID) -> Next:
    """Refuses whatever the form would be refused for, while the page can still say so."""
    with service.transaction() as session:
        corrections.done_job(session, caller, job_id)
    return {}


@router.post("/jobs/{job_id}/labels")
def labels(service: TheService, job_id: UUID, secret: Annotated[str, Form()] = "") -> Response:
    """Asked for by a form, which lets the browser save the answer as it comes."""
    caller = sessions.reader(service, secret)
    with service.transaction() as session:
        job = corrections.done_job(session, caller, job_id)
    name = f"{job.file.filename.partition('.')[0]}_labels.jsonl"
    return attachment(corrections.labels(service, job), name)


@router.get("/files/{file_id}")
def file_page(service: TheService, caller: Reader, file_id: UUID) -> Next:
    with service.transaction() as session:
        job = lifecycle.latest(session, owned(session, File, caller, file_id).id)
    return {"go": f"/jobs/{job.id}" if job else "/jobs"}


@router.post("/files/{file_id}/download")
def download(service: TheService, caller: Reader, file_id: UUID, body: Wanted) -> Next:
    try:
        link = downloads.issue(
            service, caller, file_id, body.variant, job_id=body.job_id, wait=False
        )
    except NotReady:
        return {"wait": "Applying your corrections. The download will start by itself."}
    return {"save": link.path}


@router.post("/files/{file_id}/delete")
def delete(service: TheService, caller: Writer, file_id: UUID) -> Next:
    retention.delete_file(service, caller, file_id)
    return {"go": "/jobs"}


def _flower(service: Service) -> str | None:
    """Without any password that the operator wrote into it."""
    address = urlsplit(service.settings.flower_url or "")
    if address.scheme not in ("http", "https"):
        return None
    return address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()

"""The list of jobs, the page of one, and what its buttons do."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Form, Response
from pydantic import AwareDatetime, BaseModel
from sqlalchemy import select

from purify.db.batches import is_latest
from purify.db.corrections import count as count_corrections
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job, Status
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.streaming import attachment
from purify.workers.files import downloads
from purify.workers.files.downloads import Variant
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import forecasts, lifecycle
from purify.workers.jobs.views import batch_view, job_views
from purify.workers.judging import students
from purify.workers.results import corrections, stats
from purify.workers.results.rebuilding import NotReady
from purify.workers.scheduler.wakeups import live_workers
from purify.workers.teaching import checking
from purify.workers.web import facts, sessions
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
def jobs_page(
    service: TheService,
    caller: Reader,
    before: AwareDatetime | None = None,
    name: Text = "",
    status: Status | Literal[""] = "",
) -> Response:
    """A batch is one row, once a file has reached it. It is listed if any of its files would be."""
    named = File.path.icontains(name.strip(), autoescape=True)
    lone = Job.batch_id.is_(None) & Job.file.has(named) & facts.with_status(status)
    in_it = select(Job.id).join(File).where(File.batch_id == Batch.id, is_latest())
    is_named = named | Batch.name.icontains(name.strip(), autoescape=True)
    found: list[Any] = []
    with service.transaction() as session:
        batches = in_it.where(is_named, facts.with_status(status)).exists()
        for table, only in ((Job, lone), (Batch, batches)):
            mine = select(table).where(table.owner == caller.owner, only)
            if before:
                mine = mine.where(table.created_at < before)
            found += session.scalars(mine.order_by(table.created_at.desc()).limit(PAGE + 1))
        found.sort(key=lambda row: row.created_at, reverse=True)
        shown = found[:PAGE]
        views: list[Any] = job_views(session, [row for row in shown if isinstance(row, Job)])
        views += [batch_view(session, row) for row in shown if isinstance(row, Batch)]
        ids = [row.id for row in shown]
        replaced = set(session.scalars(select(Job.id).where(Job.id.in_(ids), ~is_latest())))
    views.sort(key=lambda view: view.created_at, reverse=True)
    older: datetime | None = shown[-1].created_at if len(found) > PAGE else None
    return page(
        "jobs.html",
        caller=caller,
        views=views,
        name=name,
        status=status,
        replaced=replaced,
        older=older and older.isoformat(),
        flower=facts.flower(service, caller),
    )


@router.get("/jobs/{job_id}")
def job_page(service: TheService, caller: Reader, job_id: UUID) -> Response:
    with service.transaction() as session:
        job = owned(session, Job, caller, job_id)
        (view,) = job_views(session, [job])
        is_done, itself = job.status == "done", select(Job).where(Job.id == job.id)
        runs = select(Job).where(Job.file_id == job.file_id).order_by(Job.created_at.desc())
        values = {
            "worst": Queue(session, job.id).first(WORST) if is_done else [],
            "forecast": forecasts.forecast(session, job) if job.status == "paused" else None,
            "check": checking.newest(session, caller, job.id),
            "batch_id": job.file.batch_id,
            "students": students.listed(session, caller.owner),
            "runs": job_views(session, session.scalars(runs.limit(PAGE)).all()),
            "has_labels": facts.has_labels(session, itself),
            "is_rerun": facts.is_rerun(session, itself),
            "is_waiting": facts.is_waiting(session, itself),
            "corrected": count_corrections(session, job.file_id),
            "vector_seconds": facts.vector_seconds(service, session, job, view.index),
        }
    return page(
        "job.html",
        caller=caller,
        job=view,
        error_kind=job.error_kind,
        request=facts.request_of(job),
        settings=service.settings,
        most_budget=lifecycle.most_budget(service, caller),
        is_settling=facts.is_settling(job),
        flower=facts.flower(service, caller, job.id),
        stats=stats.summed(service, [job]) if is_done and view.counts.documents > 1 else None,
        no_worker=job.status == "queued" and not live_workers(service.redis, "purify"),
        **values,
    )


@router.post("/files/{file_id}/again")
def again(service: TheService, caller: Writer, file_id: UUID, body: JobRequest) -> Next:
    return {"go": f"/jobs/{lifecycle.purify_again(service, caller, file_id, body)}"}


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

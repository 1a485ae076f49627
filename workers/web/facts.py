"""What the pages say of jobs, beyond their views in the API."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlsplit
from uuid import UUID

from sqlalchemy import ColumnElement, Select, exists, func, select, true
from sqlalchemy.orm import Session

from purify.db.batches import HAS_FAILURES, any_job, latest_jobs
from purify.db.keys import Caller
from purify.db.models.jobs import Job, Step
from purify.db.models.passages import PassageSource
from purify.db.models.results import DocumentResult
from purify.pipelines.options.llm import NO_CAP
from purify.workers.job_request import JobRequest
from purify.workers.results import changes, corrections
from purify.workers.scheduler.wakeups import live_workers
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

_SETTLING = timedelta(minutes=10)
_VECTOR_SECONDS_A_BYTE = 120e-6
"""Of the default model, on one core."""


def with_status(status: str) -> ColumnElement[bool]:
    """Matches the jobs with this status. `failed` also matches those with failed documents."""
    return HAS_FAILURES if status == "failed" else Job.status == status if status else true()


def usual_job(session: Session, batch_id: UUID) -> Job | None:
    """A job with the batch's own settings, rather than that of a file that was run again alone."""
    usual_first = latest_jobs(batch_id).order_by(Job.batch_id.is_(None), Job.created_at.desc())
    return session.scalar(usual_first.limit(1))


def request_of(job: Job) -> JobRequest:
    """With the budget that it has now, which a resume may have changed."""
    request = JobRequest.model_validate(job.request)
    if job.run and job.model:
        return request.model_copy(update={"budget": NO_CAP if job.budget is None else job.budget})
    return request


def has_labels(session: Session, jobs: Select[Job]) -> bool:
    return any_job(session, jobs.where(Job.status == "done", corrections.HAS_LABELS))


def is_rerun(session: Session, jobs: Select[Job]) -> bool:
    """Whether there is a run to compare with. One that only wrote to a bucket kept no verdicts."""
    before = exists().where(DocumentResult.job_id == changes.run_before())
    return any_job(session, jobs.where(Job.status == "done", before))


def is_waiting(session: Session, jobs: Select[Job]) -> bool:
    """Whether one of them has counted its lines, and needs the rest of its batch to go on."""
    counted = (Step.job_id == Job.id, Step.kind == "count", Step.notes.has_key("counted"))
    return any_job(session, jobs.where(exists().where(*counted)))


def is_settling(job: Job) -> bool:
    """Whether its cost may still rise: requests that were under way when it ended are paid for."""
    is_cut_short = job.status in ("cancelled", "failed") and job.model is not None
    return is_cut_short and datetime.now(UTC) - (job.finished_at or job.created_at) < _SETTLING


def vector_seconds(service: Service, session: Session, job: Job, state: str) -> float | None:
    """How long a local model needs for the vectors that are still to be made."""
    settings = SearchSettings.read()
    if state not in ("waiting", "running") or not settings.wants_vectors or settings.embedding_url:
        return None
    done = select(func.count()).where(PassageSource.job_id == job.id, PassageSource.embedded)
    size: float = job.counts.get("bytes_out", 0) / (job.progress or 1)
    left = size * max(1 - (session.scalar(done) or 0) / (job.parts_planned or 1), 0)
    return left * _VECTOR_SECONDS_A_BYTE / (len(live_workers(service.redis, "index")) or 1)


def flower(service: Service, caller: Caller, job_id: UUID | None = None) -> str | None:
    """For operators alone, and without any password that was written into it."""
    address = urlsplit(service.settings.flower_url or "")
    if address.scheme not in ("http", "https") or not caller.may("admin"):
        return None
    home = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    # Flower's list takes no search in its address, but puts `name` into its search box.
    return f"{home.rstrip('/')}/tasks?name={quote(f'purify kwargs:{job_id}')}" if job_id else home

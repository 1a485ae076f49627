"""Starts, shows and steers the jobs that compare a run with an LLM."""

from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from purify.db.batches import any_job, latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch
from purify.db.models.jobs import Job
from purify.db.models.teachings import Check
from purify.pipelines.teaching.checking.report import CAVEAT, Report
from purify.workers.access import owned
from purify.workers.errors.refusals import Conflict, Refusal
from purify.workers.job_request import Dollars, Text
from purify.workers.jobs import lifecycle
from purify.workers.service import Service
from purify.workers.teaching.studies import CHECKS, StudyView, shown


class CheckRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    sample: int = Field(default=300, ge=1, le=5000)
    """Documents for the LLM to judge."""
    seed: int = Field(default=0, ge=-(2**31), le=2**31)
    """Another draws another sample."""
    criteria: Text | None = Field(default=None, max_length=8000)
    """For the LLM. By default, those that the run was judged by."""
    model: Text | None = Field(default=None, max_length=200)
    """If it is given, it must be the service's."""
    budget: Dollars | None = None
    """In US dollars. The check pauses there."""


class CheckView(StudyView):
    check_id: UUID
    model: str
    caveat: str = CAVEAT
    report: Report | None


def start(
    service: Service, caller: Caller, source_id: UUID, is_batch: bool, request: CheckRequest
) -> UUID:
    if not (model := service.settings.llm.model):
        raise Refusal(
            "a check needs a model, and this service has none: its operator can name one with "
            "--model or PURIFY_MODEL. `purify check INPUT --model NAME` needs no service"
        )
    if request.model not in (None, model):
        raise Refusal(f"this service checks with its own model, {model}, not {request.model}")
    lifecycle.check_budget(service, caller, request.budget)
    with service.transaction() as session:
        name = _name_if_ready(session, caller, source_id, is_batch)
        return CHECKS.start(
            service,
            session,
            Check(source_id=source_id, is_batch=is_batch, source_name=name),
            owner=caller.owner,
            request=request.model_dump(exclude_defaults=True),
            model=model,
            budget=service.settings.cap(request.budget),
        )


def _name_if_ready(session: Session, caller: Caller, source_id: UUID, is_batch: bool) -> str:
    """A batch can be checked while it runs, by the files that are done."""
    if not is_batch:
        job = owned(session, Job, caller, source_id, keep=True)
        if job.status != "done":
            raise Conflict(f"the job is {job.status}, and can be checked once it is done")
        return job.file.path
    batch = owned(session, Batch, caller, source_id, keep=True)
    if not any_job(session, latest_jobs(source_id, Job.status == "done")):
        raise Conflict("no file of the batch is done")
    return batch.name or "Unnamed batch"


def get(service: Service, caller: Caller, check_id: UUID) -> CheckView:
    with service.transaction() as session:
        return _view(session, *CHECKS.owned(session, caller, check_id))


def newest(session: Session, caller: Caller, source_id: UUID) -> CheckView | None:
    """The newest check of a job or a batch, unless its files have been run again since."""
    own = CHECKS.of(caller.owner).where(Check.source_id == source_id)
    if not (row := session.execute(own.limit(1)).first()):
        return None
    newer = latest_jobs(source_id, Job.created_at > row[1].created_at)
    return None if session.scalar(select(newer.exists())) else _view(session, *row)


def _view(session: Session, check: Check, job: Job) -> CheckView:
    own = {"check_id": job.id, "model": job.model, "report": check.report or None}
    return CheckView.model_validate(own | shown(session, check, job))

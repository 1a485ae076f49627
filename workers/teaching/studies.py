"""Starts and steers teachings and checks. Each is a job with no file and one step."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Generic, Self, TypeVar, cast
from uuid import UUID

from pydantic import BaseModel, model_validator
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from purify.db.keys import Caller
from purify.db.models.jobs import UNFINISHED, WITH_TEACHINGS, ErrorKind, Job, Status, StepKind
from purify.db.models.teachings import Check, Study, Teaching
from purify.db.spending import spent
from purify.pipelines.core.verdict import Usage
from purify.workers.errors.refusals import Conflict, NotFound
from purify.workers.jobs import lifecycle
from purify.workers.jobs.views import Cost, View
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service

Row = TypeVar("Row", bound=Study)


class Source(BaseModel):
    """What a caller wants studied."""

    job_id: UUID | None = None
    batch_id: UUID | None = None

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if (self.job_id is None) == (self.batch_id is None):
            raise ValueError("give either a job_id or a batch_id")
        return self

    @property
    def source(self) -> tuple[UUID, bool]:
        """Its id, and whether it is a batch."""
        return cast(UUID, self.batch_id or self.job_id), bool(self.batch_id)


class StudyView(View):
    job_id: UUID | None
    batch_id: UUID | None
    """It reads this batch, or else that job."""
    status: Status
    budget: float | None
    cost: Cost
    error: str | None
    error_kind: ErrorKind | None
    created_at: datetime
    finished_at: datetime | None


@dataclass(frozen=True)
class Studies(Generic[Row]):
    table: type[Row]
    noun: str
    step: StepKind

    def start(self, service: Service, session: Session, row: Row, **columns: Any) -> UUID:
        """`columns` are those of its job."""
        job = Job(**columns)
        lifecycle.check_backlog(service, session, job.owner)
        session.add(job)
        session.flush()
        row.id = job.id
        session.add(row)
        steps.add(session, job, self.step)
        return job.id

    def cancel(self, service: Service, caller: Caller, job_id: UUID) -> None:
        with service.transaction() as session:
            lifecycle.cancel_locked(session, self.owned(session, caller, job_id, lock=True)[1])

    def resume(self, service: Service, caller: Caller, job_id: UUID, budget: float | None) -> None:
        lifecycle.check_budget(service, caller, budget)
        with service.transaction() as session:
            _, job = self.owned(session, caller, job_id, lock=True)
            if job.status not in UNFINISHED:
                raise Conflict(f"the {self.noun} has already ended as {job.status}")
            lifecycle.resume_locked(service, session, job, budget, self.step)

    def of(self, owner: str) -> Select[Row, Job]:
        """Newest first."""
        both = select(self.table, Job).join(Job, Job.id == self.table.id).options(WITH_TEACHINGS)
        return both.where(Job.owner == owner).order_by(Job.created_at.desc())

    def owned(
        self, session: Session, caller: Caller, job_id: UUID, *, lock: bool = False
    ) -> tuple[Row, Job]:
        row = session.execute(self.of(caller.owner).where(Job.id == job_id)).first()
        if not row or (lock and not lock_job(session, job_id)):
            raise NotFound(f"no such {self.noun}: {job_id}")
        return row[0], row[1]


TEACHINGS, CHECKS = Studies(Teaching, "teaching", "teach"), Studies(Check, "check", "check")


def shown(session: Session, row: Study, job: Job) -> dict[str, Any]:
    """The fields of `StudyView`."""
    names = ("status", "budget", "error", "created_at", "finished_at")
    return {name: getattr(job, name) for name in names} | {
        "error_kind": job.error_kind if job.error else None,
        "job_id": None if row.is_batch else row.source_id,
        "batch_id": row.source_id if row.is_batch else None,
        "cost": asdict(spent(session, [job.id]).get(job.id, Usage())),
    }

"""A worker's hold on a step. Only the holder can commit, so a step may run twice without harm."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from purify.db.migrate import still_current
from purify.db.models.jobs import WITH_TEACHINGS, Job, Step
from purify.pipelines.options.corpus import CorpusOptions
from purify.workers.job_request import JobRequest
from purify.workers.scheduler import dispatch
from purify.workers.service import Service

_PLAIN = {"synchronize_session": False}
# Every commit of a step begins with this, so it is built once.
_LOCK_JOB = (
    select(Job)
    .where(Job.id == bindparam("job_id"))
    .with_for_update(key_share=True, of=Job)
    .options(WITH_TEACHINGS)
    .execution_options(populate_existing=True)
)


class LeaseLost(Exception):
    """Another worker has the step now, its job was cancelled or deleted, or the schema is new."""


@dataclass
class Lease:
    service: Service
    step: Step
    job: Job
    """As it was when the lease was taken."""
    lost: threading.Event = field(default_factory=threading.Event)
    """Set by `renew`, so that long work can stop early."""

    @cached_property
    def request(self) -> JobRequest:
        budget = "none" if self.job.budget is None else self.job.budget
        return JobRequest.model_validate(self.job.request | {"budget": budget})

    @property
    def options(self) -> CorpusOptions:
        return self.request.corpus_options(self.service.settings.limits)

    def check(self) -> None:
        if self.lost.is_set():
            raise LeaseLost

    @contextmanager
    def advance(self, **changes: Any) -> Iterator[tuple[Session, Job]]:
        """A transaction that commits only if the lease is still ours, with the job locked."""
        change = update(Step).values(lease_until=_expiry(self.service)).values(**changes)
        with self._fenced(change) as locked:
            yield locked

    @contextmanager
    def finish(self) -> Iterator[tuple[Session, Job]]:
        """Like `advance`, and the step is done in the same commit."""
        with self._fenced(delete(Step)) as (session, job):
            dispatch.owners(session).add(job.owner)
            yield session, job

    @contextmanager
    def put_back(self, seconds: float = 0, **changes: Any) -> Iterator[tuple[Session, Job]]:
        """Like `advance`, and the step is ready again after `seconds`."""
        due = func.now() + timedelta(seconds=seconds)
        with self.advance(lease=None, sent_at=None, due_at=due, **changes) as (session, job):
            dispatch.owners(session).add(job.owner)
            yield session, job

    @contextmanager
    def _fenced(self, change: Any) -> Iterator[tuple[Session, Job]]:
        with self.service.transaction() as session:
            job = lock_job(session, self.job.id)
            ours = change.where(
                Step.id == self.step.id, Step.lease == self.step.lease, still_current()
            )
            if job is None or not session.scalar(ours.returning(Step.id), execution_options=_PLAIN):
                raise LeaseLost
            yield session, job


def lock_job(session: Session, job_id: UUID) -> Job | None:
    return session.scalar(_LOCK_JOB, {"job_id": job_id})


def take(service: Service, step_id: int) -> Lease | None:
    """None if the step is done, held, not yet due, or another worker's."""
    free = (
        select(Step.id)
        .where(Step.id == step_id, ~Step.held, Step.lease.is_(None), Step.due_at <= func.now())
        .where(still_current())
        .with_for_update(skip_locked=True)
    )
    claim = (
        update(Step)
        .where(Step.id == free.scalar_subquery())
        .values(lease=uuid4(), lease_until=_expiry(service), sent_at=func.now())
    )
    with service.transaction() as session:
        step = session.scalar(claim.returning(Step), execution_options=_PLAIN)
        job = session.get(Job, step.job_id, options=[WITH_TEACHINGS]) if step else None
    return Lease(service, step, job) if step and job else None


def renew(service: Service, leases: Collection[Lease]) -> None:
    ours = select(Step.lease).where(Step.lease.in_([lease.step.lease for lease in leases]))
    # A locked row is being committed or deleted, and waiting for it could deadlock.
    unlocked = Step.lease.in_(ours.with_for_update(skip_locked=True))
    with service.transaction() as session:
        change = update(Step).where(unlocked).values(lease_until=_expiry(service))
        session.execute(change, execution_options=_PLAIN)
        held = set(session.scalars(ours))
    for lease in leases:
        if lease.step.lease not in held:
            lease.lost.set()


def _expiry(service: Service) -> Any:
    return func.clock_timestamp() + timedelta(seconds=service.settings.lease_seconds)


def lock_file(session: Session, file_id: UUID) -> None:
    """Taken by whoever changes which of a file's jobs search finds, after the job's lock."""
    session.execute(select(func.pg_advisory_xact_lock(3, func.hashtext(str(file_id)))))

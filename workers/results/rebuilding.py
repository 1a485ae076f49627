"""Keeps a job's outputs up with the corrections of its file. The `rebuild` step writes them.

Each set of corrections has a stamp, and its outputs are listed in `Job.outputs` as
`VARIANT.STAMP`, beside the job's own.
"""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn, TypeVar

from sqlalchemy import ColumnElement, Update, func, select, update
from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.models.jobs import Job, Step
from purify.workers.errors.refusals import Conflict, NotFound, Unavailable
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service

T = TypeVar("T")

_BYTES_A_SECOND = 20e6


class NotReady(Unavailable):
    """Ask again with `revision`, so that later corrections do not prolong the wait."""

    def __init__(self, revision: int, waited: float) -> None:
        super().__init__("the corrections are being applied: ask again in a moment")
        self.revision = revision
        self.seconds = min(0.05 + waited / 10, 1)


def pause_for(job: Job) -> float:
    """Corrections come in bursts, and the larger the file, the more a needless rebuild costs."""
    return 1 + job.file.size / _BYTES_A_SECOND


def start(session: Session, job: Job) -> None:
    """After a correction. The caller holds the job's lock."""
    steps.add(session, job, "rebuild")
    due = func.now() + timedelta(seconds=pause_for(job))
    session.execute(_waiting_step(job).where(Step.sent_at.is_(None)).values(due_at=due))


def name_of(session: Session, job: Job, variant: str, revision: int) -> str | None:
    """The key in `job.outputs` that has the corrections up to `revision`, if one has yet."""
    if not corrections.any_in(session, job.file_id):
        return variant
    # The lock keeps a rebuild from retiring this output as one that nobody has fetched.
    if lock_job(session, job.id) is None or job.rebuilt.get("revision", -1) < revision:
        return None
    job.rebuilt = job.rebuilt | {"fetched": True}
    return ".".join(filter(None, [variant, job.rebuilt["stamp"]]))


def hurry(service: Service, job: Job, revision: int) -> NoReturn:
    """Start the rebuild now. Raises NotReady, or the error that makes waiting useless."""
    with service.transaction() as session:
        locked = lock_job(session, job.id)
        if locked is None:
            raise NotFound(f"no such job: {job.id}")
        if locked.status != "done":
            raise Conflict("the job changed while its corrections were applied: ask again")
        if locked.rebuilt.get("revision", -1) >= revision:
            raise NotReady(revision, 0)
        # Report a failed rebuild once. The next request tries again.
        if error := locked.rebuilt.get("error"):
            locked.rebuilt = locked.rebuilt | {"error": None}
        else:
            steps.add(session, locked, "rebuild")
            later = _waiting_step(job).where(Step.due_at > func.now())
            session.execute(later.values(due_at=func.now()))
            state = select(Step.errors, Step.lease, Step.created_at, func.now())
            errors, lease, since, now = session.execute(state.where(*_of(job))).one()
            waited = (now - since).total_seconds()
    if error:
        raise Conflict(f"the corrections could not be applied: {error}")
    if errors and not lease:
        raise Unavailable("the corrections cannot be applied for now: the service's logs say why")
    raise NotReady(revision, waited)


def when_ready(ask: Callable[[int | None], T]) -> T:
    """Calls `ask` until it raises no NotReady."""
    revision = None
    while True:
        try:
            return ask(revision)
        except NotReady as pending:
            revision = pending.revision
            time.sleep(pending.seconds)


def _of(job: Job) -> tuple[ColumnElement[bool], ...]:
    return Step.job_id == job.id, Step.kind == "rebuild"


def _waiting_step(job: Job) -> Update:
    """An update of the job's waiting step, unless that is backing off after an error."""
    return update(Step).where(*_of(job), Step.lease.is_(None), Step.errors == 0)

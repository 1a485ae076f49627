"""Adds a job's steps, and lets them out a few at a time.

The caller holds the job's row lock. Locks are always taken job first, then steps.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import case, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from purify.db.bulk import insert_all
from purify.db.models.jobs import Job, Step, StepKind
from purify.workers.scheduler import dispatch
from purify.workers.scheduler.lanes import COMPUTE, INDEX, MODEL, SHARD, TEACH, WEBHOOK, Lane
from purify.workers.service import Service

_LANES = {"index": INDEX, "notify": WEBHOOK, "teach": TEACH, "check": TEACH}


def add(session: Session, job: Job, kind: StepKind, number: int = 0) -> None:
    """Add a step that is to run at its owner's next turn."""
    row = insert(Step).values(_row(job, kind, number) | {"held": False})
    session.execute(row.on_conflict_do_nothing())
    dispatch.owners(session).add(job.owner)


def add_first(session: Session, jobs: Sequence[Job], kind: StepKind, *, held: bool = False) -> None:
    """Add a step to each of these new jobs."""
    insert_all(session, Step, [_row(job, kind, 0) | {"held": held} for job in jobs])
    dispatch.owners(session).update(job.owner for job in jobs)


def add_held(
    session: Session, job: Job, kind: StepKind, notes_by_number: Mapping[int, dict[str, Any]]
) -> None:
    """Add steps that wait for `release`."""
    rows = [
        _row(job, kind, number) | {"held": True, "notes": notes}
        for number, notes in notes_by_number.items()
    ]
    for start in range(0, len(rows), 1000):
        session.execute(insert(Step).values(rows[start : start + 1000]).on_conflict_do_nothing())


def release(service: Service, session: Session, job: Job, kind: StepKind) -> None:
    """Let out as many held steps as keep the workers busy, and no more.

    A huge job thus never fills the queue or every thread, and a small one gets in between.
    """
    if job.status == "paused" or (kind == "part" and _is_counting(session, job)):
        return
    mine = (Step.job_id == job.id, Step.kind == kind)
    out = session.scalar(select(func.count()).where(*mine, ~Step.held, Step.due_at <= func.now()))
    room = _width(service, job, kind) - (out or 0)
    if room <= 0:
        return
    following = select(Step.id).where(*mine, Step.held).order_by(Step.number).limit(room)
    change = update(Step).values(
        held=False,
        # It goes behind the steps that its owner's other jobs have waiting.
        due_at=func.greatest(Step.due_at, func.now()),
        sent_at=case((Step.lease.is_not(None), Step.sent_at)),
    )
    session.execute(
        change.where(Step.id.in_(following)), execution_options={"synchronize_session": False}
    )
    dispatch.owners(session).add(job.owner)


def _is_counting(session: Session, job: Job) -> bool:
    """No part is judged before the repeated lines are known."""
    if not job.request.get("drop_repeated"):
        return False
    counting = select(Step.id).where(Step.job_id == job.id, Step.kind == "count")
    return not job.planned or session.scalar(counting) is not None


def _width(service: Service, job: Job, kind: StepKind) -> int:
    """How many of a job's steps may be out at once.

    An LLM's parts mostly wait, so they get more.
    """
    lane = _lane(job, kind)
    return service.dispatcher.workers(lane.queue) * {INDEX: 1, MODEL: 12}.get(lane, 3)


def _lane(job: Job, kind: StepKind) -> Lane:
    if kind == "part" and job.model:
        return MODEL
    return SHARD if kind in ("part", "count") and not job.is_stored else _LANES.get(kind, COMPUTE)


def _priority(job: Job, kind: StepKind) -> int:
    """A lone upload goes before a batch, and a batch finishes files before it starts more."""
    if job.batch_id is None:
        return 0
    return 2 if kind == "plan" else 1


def _row(job: Job, kind: StepKind, number: int) -> dict[str, Any]:
    return {
        "job_id": job.id,
        "kind": kind,
        "number": number,
        "owner": job.owner,
        "queue": _lane(job, kind).queue,
        "lane": _lane(job, kind).name,
        "priority": _priority(job, kind),
    }


class Failed(str):
    """What is said of a try at a step that went wrong. Flower shows it as a failure."""

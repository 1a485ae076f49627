"""Starts the job that ends a batch with a destination. It has no file, and one step."""

from uuid import UUID

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from purify.db.batches import in_batch
from purify.db.models.files import Batch, File
from purify.db.models.jobs import WITH_TEACHINGS, Job
from purify.workers.scheduler import steps


def start(session: Session, owner: str, batch_id: UUID, destination: str) -> None:
    """It takes the place of any earlier one."""
    session.execute(delete(Job).where(*_of(batch_id)))
    # Inside the destination, since nothing else is allowed; and hidden, so that readers skip it.
    url = f"{destination}.purify/{batch_id}.jsonl"
    job = Job(owner=owner, batch_id=batch_id, request={"destination": destination}, output_url=url)
    session.add(job)
    session.flush()
    steps.add(session, job, "manifest")


def start_after_last(session: Session, ended: Job) -> None:
    """The caller holds the owner's lock, so of two jobs that end at once, one sees the other."""
    if not (ended.output_url and ended.file_id and (batch_id := ended.file.batch_id)):
        return
    going = select(Job.id).where(Job.owner == ended.owner, Job.finished_at.is_(None))
    # Look for an unfinished job: first by the quick index, then among files run again alone.
    started_with_it = going.where(Job.batch_id == batch_id, Job.file_id.is_not(None))
    if session.scalar(started_with_it.limit(1)):
        return
    if session.scalar(going.where(in_batch(batch_id)).limit(1)):
        return
    files = session.scalar(select(func.count()).where(File.batch_id == batch_id))
    if (session.get_one(Batch, batch_id).announced or 0) <= (files or 0):
        start(session, ended.owner, batch_id, ended.request["destination"])


def of_batch(session: Session, batch_id: UUID) -> Job | None:
    return session.scalar(select(Job).where(*_of(batch_id)).options(WITH_TEACHINGS))


def _of(batch_id: UUID) -> tuple[ColumnElement[bool], ...]:
    return Job.batch_id == batch_id, Job.file_id.is_(None)

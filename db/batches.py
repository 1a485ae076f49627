"""What a batch holds: its files, and the newest job of each.

Its status, counts, outputs, labels and review queue all come from `latest_jobs`, so a file that
is purified again, alone or with the rest, counts by its new job everywhere.
"""

from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, ScalarSelect, Select, exists, select, tuple_
from sqlalchemy.orm import Session, aliased

from purify.db.models.files import File
from purify.db.models.jobs import Job

HAS_FAILURES = (Job.status == "failed") | (Job.counts["failed"].as_integer() > 0)
"""Matches a job whose file failed, or some of whose documents did."""


def in_batch(batch_id: UUID) -> ColumnElement[bool]:
    """Matches every job of the batch's files, earlier runs included."""
    file = aliased(File)
    return Job.file_id.in_(select(file.id).where(file.batch_id == batch_id))


def is_latest() -> ColumnElement[bool]:
    """Matches a job that is the newest of its file."""
    other = aliased(Job)
    newer = tuple_(other.created_at, other.id) > tuple_(Job.created_at, Job.id)
    return ~exists().where(other.file_id == Job.file_id, newer)


def latest_jobs(batch_id: UUID, *conditions: Any) -> Select[Job]:
    return select(Job).where(in_batch(batch_id), is_latest(), *conditions)


def earlier_job() -> ScalarSelect[UUID]:
    """For a job that failed or was cancelled, the id of the last earlier one that is done."""
    other = aliased(Job)
    before = select(other.id).where(
        Job.status.in_(("failed", "cancelled")),
        other.file_id == Job.file_id,
        other.created_at < Job.created_at,
        other.status == "done",
    )
    return before.order_by(other.created_at.desc()).limit(1).scalar_subquery()


def any_job(session: Session, jobs: Select[Job]) -> bool:
    return bool(session.scalar(select(jobs.exists())))

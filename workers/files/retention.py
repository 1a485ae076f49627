"""Deletes files with all that came from them, on request or when their time is up."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session, aliased

from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.db.models.teachings import Check, Teaching
from purify.workers.access import owned
from purify.workers.service import Service
from purify.workers.storage import layout, trash

log = logging.getLogger(__name__)


def delete_file(service: Service, caller: Caller, file_id: UUID) -> None:
    with service.transaction() as session:
        owned(session, File, caller, file_id)
    delete_files(service, [file_id])


def delete_files(service: Service, file_ids: Sequence[UUID]) -> None:
    with service.transaction() as session:
        folders = _delete_rows(service, session, file_ids)
    for folder in folders:
        try:
            service.store.delete_folder(folder)
        except OSError as error:
            log.warning("the store kept a deleted file (%s); the sweeper will remove it", error)


def delete_old_files(service: Service) -> None:
    if not (days := service.settings.retention_days):
        return
    cutoff = func.now() - timedelta(days=days)
    recent = select(Job.id).where(
        Job.file_id == File.id, Job.finished_at.is_(None) | (Job.finished_at > cutoff)
    )
    teaching = aliased(Job)
    own_jobs = select(Job.id).where(Job.file_id == File.id).correlate(File)
    taught_from = select(Teaching.id).where(
        (Teaching.source_id == File.batch_id) | Teaching.source_id.in_(own_jobs),
        teaching.id == Teaching.id,
        teaching.finished_at.is_(None) | (teaching.finished_at > cutoff),
    )
    unused = (~recent.exists(), ~taught_from.exists())
    old = select(File.id).where(File.created_at < cutoff, *unused).limit(1)
    for _ in range(1000):
        with service.transaction() as session:
            file_id = session.scalar(old.with_for_update(skip_locked=True))
            if file_id is None:
                return
            _delete_rows(service, session, [file_id])


def _delete_rows(service: Service, session: Session, file_ids: Sequence[UUID]) -> list[str]:
    """Every other table follows by its foreign key. Returns the folders left to remove."""
    theirs = File.id.in_(file_ids)
    session.execute(select(File.id).where(theirs).order_by(File.id).with_for_update())
    job_ids = session.scalars(delete(Job).where(Job.file_id.in_(file_ids)).returning(Job.id)).all()
    batch_ids = session.scalars(delete(File).where(theirs).returning(File.batch_id)).all()
    sources = list(job_ids)
    for batch_id, gone in Counter(filter(None, batch_ids)).items():
        same = Batch.id == batch_id
        # With the lock, a file that is being added is either seen here or finds no batch.
        session.execute(select(Batch.id).where(same).with_for_update())
        session.execute(update(Batch).where(same).values(announced=Batch.announced - gone))
        others = select(File.id).where(File.batch_id == batch_id).exists()
        sources += session.scalars(delete(Batch).where(same, ~others).returning(Batch.id))
    for table in (Teaching, Check):
        session.execute(
            delete(Job).where(Job.id.in_(select(table.id).where(table.source_id.in_(sources))))
        )
    folders = [*map(layout.upload_folder, file_ids), *map(layout.job_folder, job_ids)]
    # A worker may write to the job's folder until it learns that its lease is gone.
    trash.add(session, folders, service.settings.lease_seconds)
    return folders

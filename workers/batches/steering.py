"""Cancels, retries, resumes, runs again and deletes all the files of a batch."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID, uuid4

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from purify.db.batches import HAS_FAILURES, in_batch, latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.destinations import manifests
from purify.workers.errors.refusals import Conflict, NotFound
from purify.workers.files import retention
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.service import Service

_UNFINISHED = Job.finished_at.is_(None)
_DELETED_AT_ONCE = 100


def cancel(service: Service, caller: Caller, batch_id: UUID) -> None:
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
        running = session.scalars(select(Job.id).where(in_batch(batch_id), _UNFINISHED)).all()
    _cancel(service, caller, running)


def retry(service: Service, caller: Caller, batch_id: UUID) -> None:
    """In one commit, or the first files would count repeated lines without the rest."""
    went_wrong = HAS_FAILURES | (Job.status == "cancelled") | Job.index_error.is_not(None)
    ended = latest_jobs(batch_id, ~_UNFINISHED, went_wrong).order_by(Job.id)
    with service.transaction() as session:
        _keep_files(session, caller, batch_id)
        jobs = session.scalars(ended.with_for_update(key_share=True, of=Job)).all()
        if jobs:
            lifecycle.check_backlog(service, session, caller.owner, len(jobs))
        for job in jobs:
            lifecycle.reopen(service, session, job)
        if not jobs and (manifest := manifests.of_batch(session, batch_id)) and manifest.error:
            manifests.start(session, caller.owner, batch_id, manifest.request["destination"])


def resume(service: Service, caller: Caller, batch_id: UUID, budget: float | None) -> None:
    """Resume the paused jobs. A new budget also applies to files that were run again alone."""
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
        jobs = latest_jobs(batch_id, _UNFINISHED).with_only_columns(Job.group_id, Job.id)
        one_of_each_group = dict(session.execute(jobs).all())
    for job_id in one_of_each_group.values():
        with suppress(Conflict, NotFound):
            lifecycle.resume(service, caller, job_id, budget)


def stop_waiting(service: Service, caller: Caller, batch_id: UUID) -> None:
    """Takes the files that have come as the whole batch."""
    with service.transaction() as session:
        batch = owned(session, Batch, caller, batch_id)
        batch.announced = session.scalar(select(func.count()).where(File.batch_id == batch_id))
        if job := session.scalar(latest_jobs(batch_id).limit(1)):
            manifests.start_after_last(session, job)


def purify_again(
    service: Service, caller: Caller, batch_id: UUID, request: JobRequest, *, inherit: bool = False
) -> None:
    """Every file gets a new job, or none does. They share a new budget.

    The unfinished jobs that they replace are cancelled, as nobody would fetch their outputs.
    """
    rerun_id = uuid4()
    with service.transaction() as session:
        if not _keep_files(session, caller, batch_id):
            raise Conflict("the batch has no files")
        jobs = sorted(session.scalars(latest_jobs(batch_id)), key=lambda job: job.file.path)
        replaced = [job.id for job in jobs if job.finished_at is None]
        lifecycle.check_backlog(service, session, caller.owner, len(jobs) - len(replaced))
        for job in jobs:
            own = lifecycle.inherited(job, request) if inherit else request
            lifecycle.check_budget(service, caller, own.budget)
            lifecycle.start(service, session, job.file, own, batch_id, rerun_id)
    _cancel(service, caller, replaced)


def delete_batch(service: Service, caller: Caller, batch_id: UUID) -> None:
    """If this is cut off, the files that are left are still a batch, which can be deleted."""
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
    some = select(File.id).where(File.batch_id == batch_id).limit(_DELETED_AT_ONCE)
    while True:
        with service.transaction() as session:
            # An upload into the batch waits for this lock, and then finds no batch.
            session.execute(select(Batch.id).where(Batch.id == batch_id).with_for_update())
            if not (file_ids := session.scalars(some).all()):
                session.execute(delete(Batch).where(Batch.id == batch_id))
                return
        retention.delete_files(service, file_ids)


def _keep_files(session: Session, caller: Caller, batch_id: UUID) -> Sequence[UUID]:
    """The batch's files, none of which can be deleted until the transaction ends."""
    owned(session, Batch, caller, batch_id)
    files = select(File.id).where(File.batch_id == batch_id).order_by(File.id)
    return session.scalars(files.with_for_update(read=True, key_share=True)).all()


def _cancel(service: Service, caller: Caller, job_ids: Sequence[UUID]) -> None:
    for job_id in job_ids:
        with suppress(Conflict, NotFound):  # The job has ended or been deleted meanwhile.
            lifecycle.cancel(service, caller, job_id)

"""Finds the lines that a job's documents share with others of its file or its batch.

The job's parts are held until it has the list of those lines. Each job counts its own file. The
one that finds all of its batch counted adds the counts up, and writes the list of each.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, exists, func, select, update
from sqlalchemy.orm import Session

from purify.db.batches import in_batch, is_latest
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job, Step
from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.piece import Piece
from purify.pipelines.judges.line_counts import COUNT, LineCounts
from purify.pipelines.judges.repeated import distinct_hashes
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaning import OpenPiece
from purify.workers.job_request import JobRequest
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease
from purify.workers.service import Service
from purify.workers.storage import layout, pieces
from purify.workers.storage.originals import Original

_PATIENCE = timedelta(hours=1)
"""For the next file of a batch that is still being uploaded."""
_CHUNK_BYTES = COUNT.itemsize << 18


def run(lease: Lease) -> str:
    service, job = lease.service, lease.job
    if not service.store.exists(layout.repeated_lines(job.id)):
        if not lease.step.notes.get("counted"):
            _store(service, layout.line_counts(job.id), _count(service, job))
            with lease.advance(notes={"counted": True}):
                pass
        with service.transaction() as session:
            delay = _delay(session, job)
            fellows = [] if delay else session.scalars(_fellows(job)).all()
        if delay:
            with lease.put_back(delay):
                return "counted; waiting for the rest of its batch"
        _share_out(service, fellows)
    with lease.finish() as (session, locked):
        steps.release(service, session, locked, "part")
    return "repeated lines found"


def _fellows(job: Job) -> Select[Job]:
    """The job and, if its file came in a batch, the newest job of each other file."""
    if job.file.batch_id is None:
        return select(Job).where(Job.id == job.id)
    usable = is_latest() & Job.status.not_in(("failed", "cancelled"))
    is_fellow = (Job.id == job.id) | ((Job.file_id != job.file_id) & usable)
    return select(Job).where(in_batch(job.file.batch_id), is_fellow)


def _has_count_step(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(Step.job_id == Job.id, Step.kind == "count", *conditions)


def _delay(session: Session, job: Job) -> float:
    """Seconds until it is worth looking again, or 0 if the whole batch has been counted."""
    if job.file.batch_id is None:
        return 0
    batch = session.get_one(Batch, job.file.batch_id)
    silence = func.max(File.created_at) < func.now() - _PATIENCE
    files, is_abandoned = session.execute(
        select(func.count(), silence).where(File.batch_id == batch.id)
    ).one()
    earlier = select(Job.id).where(Job.file_id == job.file_id, Job.created_at < job.created_at)
    # A job that is run again takes the batch as it is.
    missing = 0 if session.scalar(select(earlier.exists())) else (batch.announced or 0) - files
    if missing > 0 and is_abandoned:
        raise InputError(
            f"repeated lines are counted over the whole batch, which still lacks {missing:,} of "
            "its files: send them and retry, or run this file again"
        )
    uncounted = ~Job.planned | _has_count_step(Step.notes["counted"].astext.is_(None))
    if missing > 0 or session.scalar(select(_fellows(job).where(uncounted).exists())):
        # Only a safety net, as the job that adds the counts up wakes the others.
        return 2 + max(files, batch.announced or 0) / 10
    return 0


def _share_out(service: Service, fellows: Sequence[Job]) -> None:
    with closing(LineCounts()) as counts:
        for job in fellows:
            for chunk in _counts_of(service, job):
                counts.add_totals(chunk)
        shared = np.concatenate([each[each["documents"] > 1] for each in counts.totals()])
    with service.transaction() as session:
        theirs = Step.job_id.in_(select(func.unnest([job.id for job in fellows])))
        waiting = select(Step.job_id, Step.id).where(theirs, Step.kind == "count")
        step_of = dict(session.execute(waiting).all())
    for job in fellows:
        if job.id in step_of and not service.store.exists(layout.repeated_lines(job.id)):
            own = _repeated(_counts_of(service, job), shared, job.request["drop_repeated"])
            _store(service, layout.repeated_lines(job.id), own)
            with service.transaction() as session:
                wake = update(Step).where(Step.id == step_of[job.id], Step.lease.is_(None))
                session.execute(wake.values(due_at=func.now()))


def _repeated(chunks: Iterable[bytes], shared: NDArray[Any], least: int) -> Iterator[bytes]:
    """A job keeps only its own lines' hashes, so that nothing of a deleted file stays with it."""
    for chunk in chunks if len(shared) else ():
        own = np.frombuffer(chunk, COUNT)["hash"]
        found = shared[np.searchsorted(shared["hash"], own).clip(max=len(shared) - 1)]
        yield own[(found["hash"] == own) & (found["documents"] >= least)].tobytes()


def _counts_of(service: Service, job: Job) -> Iterator[bytes]:
    """A job's line counts. One that does not drop repeated lines has none, so they are made now."""
    key = layout.line_counts(job.id)
    if not service.store.exists(key):
        yield from _count(service, job)
        return
    with service.store.open(key) as stream:
        yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")


def _count(service: Service, job: Job) -> Iterator[bytes]:
    options = JobRequest.model_validate(job.request).corpus_options(service.settings.limits)
    with closing(LineCounts()) as counts:
        for piece in _pieces(service, job, options):
            hashes = distinct_hashes(OpenPiece(piece, options).documents)
            counts.add(hashes, section="section" in piece.header, last=piece.header["last"])
        yield from (totals.tobytes() for totals in counts.totals())


def _pieces(service: Service, job: Job, options: CorpusOptions) -> Iterator[Piece]:
    if not job.is_stored:
        yield from Original(service.store, job).pieces(options)
        return
    for number in range(job.parts_planned):
        yield from map(
            Piece.from_bytes, pieces.read_all(service.store, layout.part(job.id, number))
        )


def _store(service: Service, key: str, chunks: Iterable[bytes]) -> None:
    with service.store.draft(key) as draft:
        for chunk in chunks:
            draft.write(chunk)
        draft.publish()

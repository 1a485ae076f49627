"""Makes a part findable: by keyword in one step, and by meaning in a later one.

The steps for vectors are numbered after the job's parts, so all of its keywords come first.
"""

import random
import threading
import time

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from purify.db.models.jobs import Job, Step
from purify.db.models.passages import PassageSource
from purify.workers.destinations.outdated import is_outdated
from purify.workers.jobs import lifecycle
from purify.workers.results import documents
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease, lock_file, lock_job
from purify.workers.search.embedding.base import EmbedderBusy, Loading, NoVectors
from purify.workers.search.embedding.embedders import embedder
from purify.workers.search.index import sources, vectors
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

_TURN_SECONDS = 5
_LONGEST_WAIT = 900
_MOST_BUSY_TRIES = 6
# A worker on both queues must keep its threads for cleaning.
_slots = threading.Semaphore(2)


def run(lease: Lease) -> str:
    settings = SearchSettings.read()
    if lease.step.number < lease.job.parts_planned:
        return _add_keywords(lease, settings)
    if not _slots.acquire(blocking=False):
        return _wait(lease, "other parts are being embedded")
    try:
        return _add_vectors(lease, settings)
    except Loading as reason:
        return _wait(lease, str(reason))
    except NoVectors as reason:
        tries = lease.step.notes.get("tries", 0)
        if isinstance(reason, EmbedderBusy) and tries < _MOST_BUSY_TRIES:
            with lease.put_back(2**tries, notes={"tries": tries + 1}):
                return f"waiting {2**tries} s: {reason}"
        _finish(lease)
        return f"no vectors: {reason}"
    finally:
        _slots.release()


def _add_keywords(lease: Lease, settings: SearchSettings) -> str:
    part, collection = lease.step.number, sources.collection_of(lease.job.owner)
    passages = [sources.name_draft(collection, lease.job.file.path)] if part == 0 else []
    for judged in documents.StoredPart(lease.service, lease.job, part):
        lease.check()
        result = judged.result
        place = sources.Place(result.name, result.part, result.piece, result.row)
        layout = judged.document.layout
        passages += sources.drafts(collection, place, judged.kept, result.document_id, layout)
    with lease.finish() as (session, job):
        lock_file(session, job.file_id)
        of_file = select(PassageSource.id).join(Job).where(Job.file_id == job.file_id)
        # A newer job decides what search finds, even if it asked not to be indexed.
        superseded = lifecycle.latest_with_output(session, job.file_id) is not job
        superseded |= bool(session.scalar(select(Job.id).where(Job.id == job.id, is_outdated())))
        if not superseded:
            replaced = (PassageSource.part == part) | (PassageSource.part >= job.parts_planned)
            source = PassageSource(
                collection=collection, job_id=job.id, part=part, stamp=str(job.run)
            )
            sources.store(session, source, passages, session.scalars(of_file.where(replaced)).all())
            if settings.wants_vectors:
                _add_vector_steps(session, job, PassageSource.part == part)
        steps.release(lease.service, session, job, "index")
    return "the file has a newer output" if superseded else f"{len(passages)} passages"


def _add_vectors(lease: Lease, settings: SearchSettings) -> str:
    service, part = lease.service, lease.step.number - lease.job.parts_planned
    with service.transaction() as session:
        vectors.check_model(session, settings.embedding_model)
        ours = select(PassageSource.id).where(
            PassageSource.job_id == lease.job.id, PassageSource.part == part
        )
        source_id = session.scalar(ours)
    model = embedder(settings, wait=_TURN_SECONDS)
    added, deadline = 0, time.monotonic() + _TURN_SECONDS
    while source_id and (count := vectors.embed_batch(service, model, source_id)):
        added += count
        lease.check()
        if count == model.batch_size and time.monotonic() > deadline:
            with lease.put_back(notes={}):
                return f"{added} vectors; giving way"
    with lease.finish() as (session, job):
        # A retry may have stored the part anew in the meantime.
        _add_vector_steps(session, job, PassageSource.part == part)
        steps.release(service, session, job, "index")
    if added:
        _catch_up(service)
    return f"{added} vectors"


def _add_vector_steps(session: Session, job: Job, *which: ColumnElement[bool]) -> None:
    lacking = select(PassageSource.part).where(
        PassageSource.job_id == job.id, ~PassageSource.embedded, *which
    )
    numbers = (job.parts_planned + (part or 0) for part in session.scalars(lacking))
    steps.add_held(session, job, "index", {number: {} for number in numbers})


def _catch_up(service: Service) -> None:
    """Queue some jobs that were indexed while the model was unavailable.

    Each of them queues more.
    """
    idle = ~exists().where(Step.job_id == PassageSource.job_id)
    behind = select(PassageSource.job_id).where(
        ~PassageSource.embedded, PassageSource.job_id.is_not(None), idle
    )
    with service.transaction() as session:
        job_ids = set(session.scalars(behind.order_by(func.random()).limit(4)))
    for job_id in filter(None, job_ids):
        with service.transaction() as session:
            if job := lock_job(session, job_id):
                _add_vector_steps(session, job)
                steps.release(service, session, job, "index")


def _wait(lease: Lease, reason: str) -> str:
    """Put the step off, for longer if many others wait, so that their retries cost little."""
    rivals = (Step.queue == "index", ~Step.held, Step.priority <= lease.step.priority)
    with lease.service.transaction() as session:
        waiting = session.scalar(select(func.count()).where(*rivals)) or 0
    seconds = random.uniform(1, min(3 + waiting / 2, _LONGEST_WAIT))
    with lease.put_back(seconds):
        return f"waiting {seconds:.0f} s: {reason}"


def _finish(lease: Lease) -> None:
    with lease.finish() as (session, job):
        steps.release(lease.service, session, job, "index")

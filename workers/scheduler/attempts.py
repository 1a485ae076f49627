"""One try at a step, and what follows from each way that it can go wrong."""

import importlib
import logging
import random
from contextlib import suppress

from sqlalchemy import delete

from purify.db.engine import storable
from purify.db.models.jobs import ErrorKind, Step
from purify.db.models.results import JudgedPart
from purify.db.spending import spent_in_all
from purify.pipelines.core.errors import (
    InputError,
    ModelAway,
    ModelError,
    NotYet,
    Paused,
    PurifyError,
)
from purify.pipelines.judges.llm.ledger.async_ledger import OverBudget
from purify.workers.errors.faults import DATABASE_FAULTS, describe, is_transient
from purify.workers.jobs import lifecycle
from purify.workers.judging.quarantine import SUSPECT_CRASHES, Trail
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease, LeaseLost, lock_job
from purify.workers.service import DATABASE_AWAY
from purify.workers.storage import layout, trash

log = logging.getLogger(__name__)

_MOST_ERRORS = 120
"""With waits that grow to 30 s, a fault of the surroundings gets about an hour to pass."""
_WEIGHT_OF_A_BUG = _MOST_ERRORS // 3
_MOST_DEATHS_ALONE = 3
_KINDS: dict[type[Exception], ErrorKind] = {
    OverBudget: "budget",
    Paused: "provider",
    ModelError: "model",
    InputError: "input",
}


def attempt(lease: Lease) -> str:
    try:
        try:
            return _run(lease)
        except LeaseLost:
            raise
        except Exception as error:
            return _record(lease, error)
    except LeaseLost:
        with suppress(*DATABASE_FAULTS):
            lease.service.patiently(_discard_writes, lease)
        return "gave way: the step is no longer this worker's"


def decline(lease: Lease) -> str:
    """For a step that this worker has no slot for. Another worker may."""
    with suppress(LeaseLost, *DATABASE_FAULTS), lease.put_back(random.uniform(0.1, 1)):
        pass
    return "put back: this worker has no room for it"


def _run(lease: Lease) -> str:
    step = lease.step
    if step.crashes >= SUSPECT_CRASHES:
        trail = Trail(lease)
        if trail.deaths.get("start", 0) >= _MOST_DEATHS_ALONE:
            return _give_up(lease, f"its worker died at each try of the {step.kind} step")
        trail.go("start")
    remark: str = importlib.import_module(f"purify.workers.tasks.{step.kind}").run(lease)
    return remark


def _discard_writes(lease: Lease) -> None:
    """A worker that froze may have written after the trash was emptied, or its file deleted."""
    job_id, step = lease.job.id, lease.step
    if lease.job.file_id is None:
        return  # Such a job writes to the store only in its last commit, if at all.
    output = layout.output_folder(job_id, step.lease)
    cleaned = layout.cleaned(job_id, step.number, step.lease)
    with lease.service.transaction() as session:
        # The commit may have succeeded though its answer was lost, so check what is in use first.
        if (job := lock_job(session, job_id)) is None:
            trash.add(session, [layout.job_folder(job_id), layout.upload_folder(lease.job.file_id)])
        elif step.kind in ("merge", "rebuild"):
            if output not in (layout.folder_of(each["key"]) for each in job.outputs.values()):
                trash.add(session, [output])
        elif step.kind == "part":
            stored = session.get(JudgedPart, (job_id, step.number))
            if stored is None or stored.key != cleaned:
                trash.add(session, [cleaned])


def _record(lease: Lease, error: Exception) -> str:
    """If Postgres is away, wait for it a while: a lease left to run out counts as a crash."""
    try:
        return lease.service.patiently(_handle, lease, error)
    except DATABASE_AWAY:
        return "Postgres is away; the step will run again"


def _handle(lease: Lease, error: Exception) -> str:
    if isinstance(error, NotYet):
        with lease.put_back(error.seconds) as (session, job):
            steps.release(lease.service, session, job, lease.step.kind)
        return f"waiting {error.seconds:.0f} s for an answer"
    if isinstance(error, Paused):
        with lease.put_back() as (session, job):
            if job.run == lease.job.run:
                lifecycle.pause(session, job, str(error))
                job.error_kind = _kind_of(error)
        return "paused"
    away = isinstance(error, ModelAway) and _has_had_a_model(lease)
    if isinstance(error, PurifyError) and not (away or is_transient(error)):
        return _give_up(lease, str(error), _kind_of(error))

    passing = away or is_transient(error)
    errors = lease.step.errors + (1 if passing else _WEIGHT_OF_A_BUG)
    cause = "the LLM's server is not answering" if away else describe(error)
    reason = f"the {lease.step.kind} step failed: {cause}"
    log.log(logging.WARNING if passing else logging.ERROR, reason, exc_info=error)
    if errors >= _MOST_ERRORS:
        return _give_up(lease, reason, _kind_of(error))
    with lease.put_back(min(errors, 30) if passing else 1, errors=errors) as (_, job):
        if job.status in ("queued", "running"):
            job.error = f"{reason}; trying again"
    return steps.Failed(f"{reason}; trying again")


def _has_had_a_model(lease: Lease) -> bool:
    """Whether any model has ever answered. If none has, a wrong address is likely: fail early."""
    with lease.service.transaction() as session:
        return spent_in_all(session).completion_tokens > 0


def _kind_of(error: Exception) -> ErrorKind | None:
    return next((kind for cause, kind in _KINDS.items() if isinstance(error, cause)), None)


def _give_up(lease: Lease, reason: str, error_kind: ErrorKind | None = None) -> str:
    kind = lease.step.kind
    with lease.finish() as (session, job):
        if kind == "index":
            job.index_error = storable(reason)
            session.execute(delete(Step).where(Step.job_id == job.id, Step.kind == kind))
        elif kind == "rebuild":
            job.rebuilt = job.rebuilt | {"error": storable(reason)}
        elif kind != "notify":
            lifecycle.end(session, job, "failed", storable(reason))
            job.error_kind = error_kind
    # The reason may quote the file, so it is told to the file's owner alone.
    return steps.Failed("failed: the job has the reason")

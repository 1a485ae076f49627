"""What comes out of a batch: its outputs by name, a zip file of them, and its labels."""

import io
import time
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import func, select

from purify.db.batches import earlier_job, latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch
from purify.db.models.jobs import UNFINISHED, Job
from purify.pipelines.streams.names import distinct_names, output_name, unused_name
from purify.workers.access import owned
from purify.workers.errors.refusals import Conflict
from purify.workers.files import downloads
from purify.workers.results import corrections, documents
from purify.workers.service import Service
from purify.workers.storage.names import safe_filename

_BLOCK = 1 << 20
_EARLIER = "An earlier run has outputs: add --earlier to `purify download`, or ?earlier=true."


def contents(
    service: Service, caller: Caller, batch_id: UUID, *, earlier: bool = False
) -> tuple[Batch, dict[str, Job]]:
    """The newest job of each file, by the name that `purify clean` would give its output.

    With `earlier`, a rerun that failed or was cancelled gives way to the last job that is done.
    """
    query = latest_jobs(batch_id)
    if earlier:
        ids = query.with_only_columns(func.coalesce(earlier_job(), Job.id)).correlate(None)
        query = select(Job).where(Job.id.in_(ids))
    with service.transaction() as session:
        batch = owned(session, Batch, caller, batch_id)
        jobs = sorted(session.scalars(query), key=lambda job: job.file.path)
    paths = [job.file.path for job in jobs]
    wanted = [output_name(job.file.path, documents.options_of(job)) for job in jobs]
    return batch, dict(zip(distinct_names(paths, wanted), jobs, strict=True))


def zipped(
    service: Service, caller: Caller, batch_id: UUID, *, earlier: bool = False
) -> tuple[Iterator[bytes], str]:
    """The bytes, which are made while they are sent, and the name to save them under."""
    batch, named = contents(service, caller, batch_id, earlier=earlier)
    done = _done(service, batch, named)
    lacks = "".join(f"{line}\n" for line in _lacks(service, batch, named.values()))
    name = f"{_name(batch)}_purified{'_incomplete' if lacks else ''}.zip"
    return _zip(service, done, lacks), name


def labels(service: Service, caller: Caller, batch_id: UUID) -> tuple[Iterator[bytes], str]:
    """The lines, and the name to save them under."""
    batch, named = contents(service, caller, batch_id, earlier=True)
    done = _done(service, batch, named)
    lines = (line for job in done.values() for line in corrections.labels(service, job))
    return lines, f"{_name(batch)}_labels.jsonl"


def _name(batch: Batch) -> str:
    return safe_filename(batch.name or "batch")


def _done(service: Service, batch: Batch, named: Mapping[str, Job]) -> dict[str, Job]:
    """The jobs that are done. Refuses an unfinished batch, whose export would look complete."""
    if going := Counter(job.status for job in named.values() if job.status in UNFINISHED):
        files = ", ".join(f"{count:,} {status}" for status, count in going.items())
        raise Conflict(f"the batch has not ended (files: {files}): let it finish, or cancel it")
    done = {name: job for name, job in named.items() if job.status == "done"}
    if not done:
        hint = f". {_EARLIER}" if _rerun_in_vain(service, batch) else ""
        raise Conflict(f"no file of the batch is done{hint}")
    for job in done.values():
        documents.check_stored(job)
    return done


def _rerun_in_vain(service: Service, batch: Batch) -> set[UUID]:
    """The files whose newest job has no output, though an earlier one has."""
    files = latest_jobs(batch.id, earlier_job().is_not(None)).with_only_columns(Job.file_id)
    with service.transaction() as session:
        return set(session.scalars(files))


def _lacks(service: Service, batch: Batch, jobs: Collection[Job]) -> Iterator[str]:
    if (missing := (batch.announced or 0) - len(jobs)) > 0:
        yield f"{missing:,} of the batch's {batch.announced:,} files never arrived."
    rerun = _rerun_in_vain(service, batch)
    for job in jobs:
        path = job.file.path
        if job.status != "done":
            why = f"it failed: {job.error}" if job.status == "failed" else "it was cancelled"
            yield f"{path} is left out, as {why}"
        elif job.file_id in rerun:
            yield f"{path} is from an earlier run: its last failed or was cancelled."
        if job.status == "done" and (failed := job.counts.get("failed")):
            how = f"`purify jobs {job.id} --failures`"
            yield f"{path} lacks the documents that failed ({failed:,}): {how} gives them."
    if any(job.status != "done" and job.file_id in rerun for job in jobs):
        yield _EARLIER


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def _zip(service: Service, jobs: Mapping[str, Job], lacks: str) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        if lacks:
            archive.writestr(unused_name("INCOMPLETE.txt", set(jobs)), lacks)
        for name, job in jobs.items():
            stored = downloads.output(service, job)
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.file_size, member.external_attr = stored.size, 0o644 << 16
            with service.store.open(stored.key) as source, archive.open(member, "w") as target:
                while block := source.read(_BLOCK):
                    target.write(block)
                    yield pipe.drain()
    yield pipe.drain()

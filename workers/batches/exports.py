"""What comes out of a batch: its outputs by name, a zip file of them, and its labels."""

import io
import time
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from purify.db.batches import latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch
from purify.db.models.jobs import UNFINISHED, Job
from purify.pipelines.streams.names import distinct_names, output_name
from purify.workers.access import owned
from purify.workers.errors.refusals import Conflict
from purify.workers.files import downloads
from purify.workers.results import corrections, documents
from purify.workers.service import Service
from purify.workers.storage.names import safe_filename

_BLOCK = 1 << 20


def contents(service: Service, caller: Caller, batch_id: UUID) -> tuple[Batch, dict[str, Job]]:
    """The newest job of each file, by the name that `purify clean` would give its output."""
    with service.transaction() as session:
        batch = owned(session, Batch, caller, batch_id)
        jobs = sorted(session.scalars(latest_jobs(batch_id)), key=lambda job: job.file.path)
    paths = [job.file.path for job in jobs]
    wanted = [output_name(job.file.path, documents.options_of(job)) for job in jobs]
    return batch, dict(zip(distinct_names(paths, wanted), jobs, strict=True))


def zipped(service: Service, caller: Caller, batch_id: UUID) -> tuple[Iterator[bytes], str]:
    """The bytes, which are made while they are sent, and the name to save them under."""
    name, done = _done(service, caller, batch_id)
    return _zip(service, done), f"{name}_purified.zip"


def labels(service: Service, caller: Caller, batch_id: UUID) -> tuple[Iterator[bytes], str]:
    """The lines, and the name to save them under."""
    name, done = _done(service, caller, batch_id)
    lines = (line for job in done.values() for line in corrections.labels(service, job))
    return lines, f"{name}_labels.jsonl"


def _done(service: Service, caller: Caller, batch_id: UUID) -> tuple[str, dict[str, Job]]:
    """An export that lacked the files at work, or paused, would pass for the whole."""
    batch, named = contents(service, caller, batch_id)
    if going := Counter(job.status for job in named.values() if job.status in UNFINISHED):
        files = ", ".join(f"{count:,} {status}" for status, count in going.items())
        raise Conflict(f"the batch has not ended (files: {files}): let it finish, or cancel it")
    done = {name: job for name, job in named.items() if job.status == "done"}
    if not done:
        raise Conflict("no file of the batch is done")
    return safe_filename(batch.name or "batch"), done


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def _zip(service: Service, jobs: Mapping[str, Job]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, job in jobs.items():
            stored = downloads.output(service, job)
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.file_size, member.external_attr = stored.size, 0o644 << 16
            with service.store.open(stored.key) as source, archive.open(member, "w") as target:
                while block := source.read(_BLOCK):
                    target.write(block)
                    yield pipe.drain()
    yield pipe.drain()

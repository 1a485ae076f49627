"""Writes a job's outputs anew, with the corrections. No judge is asked: the verdicts are stored."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from uuid import UUID

from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.corrections import Marks
from purify.db.models.jobs import Job
from purify.db.store import Stored
from purify.workers.destinations import copying
from purify.workers.results import outputs, rebuilding
from purify.workers.results.documents import StoredPart
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, trash

_HOUR = 3600


def run(lease: Lease) -> str:
    # The revision was read before the corrections, so they are at least that new.
    revision = lease.job.file.revision
    with lease.service.transaction() as session:
        marks = corrections.of_file(session, lease.job.file_id)
    stamp = _stamp(marks)
    is_new = stamp and f"purified.{stamp}" not in lease.job.outputs
    made = outputs.write(lease, _replay(lease, marks)).outputs if is_new else {}
    if lease.job.output_url and copying.is_current(lease):
        name = f"purified.{stamp}" if stamp else "purified"
        output = made.get("purified") or Stored(**lease.job.outputs[name])
        copying.copy_out(lease, output, lease.job.counts)
    with lease.finish() as (session, job):
        _retire_others(session, job, stamp)
        if made:
            outputs.keep(session, lease)
            job.outputs = job.outputs | {f"{v}.{stamp}": asdict(s) for v, s in made.items()}
        job.rebuilt = {"revision": revision, "stamp": stamp, "fetched": not made}
        # Read after the job's lock, which a correction holds until it has committed.
        session.refresh(job.file)
        if job.file.revision > revision:
            rebuilding.start(session, job)
    return f"{len(marks)} documents corrected"


def _stamp(marks: Mapping[UUID, Marks]) -> str:
    listed = [(key.int, [(n, *mark) for n, mark in own.items()]) for key, own in marks.items()]
    return hashlib.sha256(repr(listed).encode()).hexdigest()[:24] if marks else ""


def _retire_others(session: Session, job: Job, current: str) -> None:
    wanted = ("", current)
    for name, stored in job.outputs.items():
        if (stamp := _stamp_in(name)) not in wanted:
            # A download that has begun may still be reading it.
            is_unread = stamp == job.rebuilt.get("stamp") and not job.rebuilt["fetched"]
            trash.add(session, [layout.folder_of(stored["key"])], 0 if is_unread else _HOUR)
    job.outputs = {name: each for name, each in job.outputs.items() if _stamp_in(name) in wanted}


def _stamp_in(name: str) -> str:
    return name.partition(".")[2]


def _replay(lease: Lease, marks: Mapping[UUID, Marks]) -> Iterator[outputs.PartPiece]:
    for part in range(lease.job.parts_planned):
        lease.check()
        stored = StoredPart(lease.service, lease.job, part, marks)
        for number, (piece, found) in enumerate(stored.opened()):
            yield outputs.PartPiece.of(number, piece.finish([each.purified for each in found]))

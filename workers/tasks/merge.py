"""Joins the cleaned parts into the output, and ends the job."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from sqlalchemy import delete, select, update

from purify.db import corrections, results, totals
from purify.db.engine import storable
from purify.db.models.jobs import Job
from purify.db.models.passages import PassageSource
from purify.db.models.results import DocumentResult, FailedDocument, JudgedPart
from purify.db.store import Stored
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.outcome import Failure, Outcome
from purify.workers.destinations import copying
from purify.workers.destinations.written import is_overtaken
from purify.workers.jobs import lifecycle
from purify.workers.results import checks, outputs, stats
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease, lock_file
from purify.workers.storage import layout, pieces, trash


def run(lease: Lease) -> str:
    parts = _CleanedParts(lease)
    written = outputs.write(lease, parts, parts.store_text)
    counts = written.stats.job_counts()
    if written.first_failure and not written.outputs:
        others = f" (and {counts['failed'] - 1:,} more)" if counts["failed"] > 1 else ""
        return _end(lease, counts, {}, storable(written.first_failure.message) + others)
    with lease.advance() as (session, job):
        checks.inherit(session, job)
        is_corrected = corrections.any_in(session, job.file_id)  # Then the rebuild copies it.
        is_due = job.output_url and not is_corrected and not is_overtaken(session, job)
    if is_due:
        copying.copy_out(lease, written.outputs["purified"], counts)
    if not (lease.step.crashes or lease.step.errors):
        # The summary can be made later, so a second try skips it in case it caused the failure.
        stats.prepare(lease.service, lease.job, written.stats)
    return _end(lease, counts, written.outputs, None)


class _CleanedParts:
    """A job's cleaned pieces in order. It remembers where the text that is being joined began."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._text_start: tuple[int, int] | None = None

    def __iter__(self) -> Iterator[outputs.PartPiece]:
        lease = self._lease
        with lease.service.transaction() as session:
            in_order = select(JudgedPart.key).where(JudgedPart.job_id == lease.job.id)
            keys = session.scalars(in_order.order_by(JudgedPart.part)).all()
        for part, key in enumerate(keys):
            lease.check()
            for piece in _cleaned(lease, key):
                if piece.cleaned.seams:
                    self._text_start = self._text_start or (part, piece.number)
                yield piece

    def store_text(self, result: Outcome | Failure) -> None:
        assert self._text_start
        _store_text(self._lease, *self._text_start, result)
        self._text_start = None


def _cleaned(lease: Lease, key: str) -> Iterator[outputs.PartPiece]:
    try:
        yield from map(outputs.PartPiece.from_bytes, pieces.read_all(lease.service.store, key))
    except FileNotFoundError:
        # As after a restore from a backup that was taken while the job ran.
        with lease.advance() as (session, job):
            session.execute(
                update(JudgedPart).where(JudgedPart.job_id == job.id).values(has_failures=True)
            )
        raise InputError("the store has lost a cleaned part: retry the job") from None


def _store_text(lease: Lease, part: int, piece: int, result: Outcome | Failure) -> None:
    """The row of a text that spans sections. An earlier try may have stored it."""
    with lease.advance() as (session, job):
        replaced = 0
        for table in (DocumentResult, FailedDocument):
            same = (table.job_id == job.id, table.part == part, table.piece == piece)
            replaced += len(session.execute(delete(table).where(*same).returning(table.row)).all())
        results.store(session, job.id, part, [(piece, result)])
        if not replaced:
            totals.add(
                session, job.id, {"documents" if isinstance(result, Outcome) else "failed": 1}
            )


def _end(lease: Lease, counts: Counter[str], made: dict[str, Stored], error: str | None) -> str:
    with lease.finish() as (session, job):
        unused = {layout.folder_of(old["key"]) for old in job.outputs.values()}
        if not counts["failed"]:
            # With failures the cleaned parts stay, so that a retry need not judge them again.
            unused.add(layout.cleaned_folder(job.id))
        trash.add(session, unused)
        outputs.keep(session, lease)
        job.rebuilt = {}
        job.counts = dict(counts)
        job.outputs = {variant: asdict(stored) for variant, stored in made.items()}
        lifecycle.end(session, job, "failed" if error else "done", error)
        if not error and corrections.any_in(session, job.file_id):
            steps.add(session, job, "rebuild")
        if not error and lease.request.index:
            lifecycle.index(lease.service, session, job)
        elif not error:
            # Search must not go on finding what an older job kept and this one deleted.
            lock_file(session, job.file_id)
            older = select(Job.id).where(
                Job.file_id == job.file_id, Job.created_at < job.created_at
            )
            session.execute(delete(PassageSource).where(PassageSource.job_id.in_(older)))
    remark = f"{job.status}: {counts['documents']} documents, {counts['failed']} failed"
    return steps.Failed(remark) if error else remark

"""Cleans a whole file from its source to its destination, as `purify clean` does.

Nothing of it is stored. It is the one part of its job, and starts again if its worker dies.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from tempfile import NamedTemporaryFile
from typing import Any

from sqlalchemy import delete

from purify.db import results, totals
from purify.db.engine import storable
from purify.db.models.files import Batch
from purify.db.models.outputs import WrittenOutput
from purify.db.models.results import FailedDocument
from purify.pipelines.core.outcome import Failure
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.judges.rules import NoJudge
from purify.pipelines.pieces import CleanedPiece, Piece
from purify.pipelines.runner import remote
from purify.pipelines.runner.checkpoint import Checkpoint
from purify.pipelines.runner.contents import Digest, digest_of
from purify.pipelines.runner.delivery import Delivery
from purify.pipelines.runner.engines import AsyncEngine, Engine, in_order
from purify.pipelines.runner.plan import Target
from purify.pipelines.runner.work import Work
from purify.workers.destinations import written
from purify.workers.errors.refusals import Conflict
from purify.workers.jobs import lifecycle
from purify.workers.judging import sites
from purify.workers.judging.judges import judges
from purify.workers.judging.quarantine import SUSPECT_CRASHES
from purify.workers.results import stats
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, trash
from purify.workers.storage.originals import Original

_PROGRESS_SECONDS = 3
_FAILURES_A_COMMIT = 1000
_FAILURES_QUOTED = 100
"""How many of a file's failed records are stored whole. More could fill Postgres."""


def run(lease: Lease) -> str:
    job, original = lease.job, Original(lease.service.store, lease.job)
    if delay := sites.wait_for_batch(lease):
        with lease.put_back(delay):
            return "waiting for the other pages of its batch"
    progress, digest = _Progress(lease), Digest()
    input_stamp = job.file.sha256 or remote.stamp(original.source.path)
    if _has_same_content(lease, original, input_stamp):
        return _skip(lease, input_stamp)
    with ExitStack() as stack:
        record = stack.enter_context(closing(Checkpoint([], None)))
        target = Target(job.output_url, [original.source])
        delivery = Delivery(target, "", lease.options, record, progress)
        stack.callback(delivery.discard)
        engine, work = _engine(lease, stack)
        stack.callback(engine.close)
        pieces = stack.enter_context(closing(original.pieces(lease.options)))
        pieces = stack.enter_context(closing(sites.in_sites(lease, digest.through(pieces))))
        cleaned = in_order(((one.position, one) for one in pieces), engine, work, lease.check)
        for number, (position, data) in enumerate(cleaned):
            delivery.add(0, number, data or b"", stored=False)
            progress.reach(position)
        # A worker that has lost its lease stops here, before it writes.
        with lease.advance() as (session, _):
            if written.is_overtaken(session, job):
                raise Conflict(f"a later run has written {job.output_url}, so it was left as it is")
            session.execute(delete(FailedDocument).where(FailedDocument.job_id == job.id))
        delivery.finish()
        # Where no document was cleaned, the first failures stand for the whole file.
        most = None if delivery.stats.job_counts()["documents"] else _FAILURES_QUOTED
        first = _store_failures(lease, islice(record.failures(""), most))
    return _end(lease, delivery, first, input_stamp, digest.value)


def _engine(
    lease: Lease, stack: ExitStack
) -> tuple[Engine, Callable[[list[Piece], Judge], list[bytes]]]:
    def work(pieces: list[Piece], _judge: Judge) -> list[bytes]:
        cleaned = judges().clean(lease, pieces)
        return [b"".join(map(CleanedPiece.to_bytes, shares)) for shares in cleaned]

    if lease.request.calls_model:
        return AsyncEngine(NoJudge(), lease.service.settings.llm.max_inflight_bytes), work
    if lease.step.crashes < SUSPECT_CRASHES:
        return Engine(NoJudge()), work
    # A document may have killed the worker. In a process of its own it fails alone.
    from purify.pipelines.runner.pool import Pool

    settings, repeated = judges().settings(lease), None
    if lease.request.drop_repeated:
        file = stack.enter_context(NamedTemporaryFile(prefix="purify-", buffering=0))  # noqa: SIM115
        file.write(lease.service.store.get(layout.repeated_lines(lease.job.id)))
        repeated = file.name
    apart = Work(settings=settings, options=lease.options, repeated=repeated)
    return Pool(make_judge(settings), 1, None), apart


def _has_same_content(lease: Lease, original: Original, stamp: str | None) -> bool:
    """Whether the input has a new stamp but its old content. A retry or rerun is never skipped."""
    job = lease.job
    with lease.service.transaction() as session:
        was = session.get(WrittenOutput, (job.owner, job.output_url))
        if not was or (was.batch_id and was.batch_id == job.file.batch_id):
            return False
        recipe = written.recipe_of_job(lease.service, session, job)
    return (
        (was.recipe, was.input, was.input_size) == (recipe, original.name, original.size)
        and was.stamp == remote.stamp(was.url)
        and (
            was.input_stamp == stamp
            or was.input_digest == digest_of(original.pieces(lease.options), lease.check)
        )
    )


def _skip(lease: Lease, input_stamp: str | None) -> str:
    with lease.finish() as (session, job):
        was = session.get_one(WrittenOutput, (job.owner, job.output_url))
        if job.file.batch_id not in (None, was.batch_id):
            written.take_over(
                session, session.get_one(Batch, job.file.batch_id), [was.url], "unchanged"
            )
        was.input_stamp = input_stamp
        job.parts_done, job.counts = 1, {"unchanged": 1}
        lifecycle.end(session, job, "done")
    return "done: its content has not changed"


def _store_failures(lease: Lease, lines: Iterable[bytes]) -> Failure | None:
    """Store the failures, and return the first.

    They are numbered, as an archive may repeat a name.
    """
    failures, first = enumerate(map(Failure.from_json_line, lines)), None
    numbered = (
        (n, one if n < _FAILURES_QUOTED else replace(one, record=None)) for n, one in failures
    )
    while some := list(islice(numbered, _FAILURES_A_COMMIT)):
        first = first or some[0][1]
        with lease.advance() as (session, job):
            results.store(session, job.id, 0, some)
    return first


def _end(
    lease: Lease, delivery: Delivery, first: Failure | None, input_stamp: str | None, digest: str
) -> str:
    counts: Counter[str] = delivery.stats.job_counts()
    error = None
    if first and not counts["documents"]:
        others = f" (and {counts['failed'] - 1:,} more)" if counts["failed"] > 1 else ""
        error = storable(first.message) + others
    with lease.finish() as (session, job):
        job.parts_done, job.counts = 1, dict(counts)
        if delivery.written:
            written.note(
                lease.service,
                session,
                job,
                delivery.stamp,
                is_final=not (error or delivery.worth_retrying),
                input_stamp=input_stamp,
                input_digest=digest,
            )
        sites.note(job, delivery.stats)
        stats.keep(session, job, delivery.stats)
        if lease.request.drop_repeated:
            trash.add(session, [layout.line_counts(job.id)])
        totals.add(session, job.id, {name: counts[name] for name in ("documents", "failed")})
        lifecycle.end(session, job, "failed" if error else "done", error)
    remark = f"{job.status}: {counts['documents']} documents, {counts['failed']} failed"
    return steps.Failed(remark) if error else remark


class _Progress:
    """Watches the delivery. What it is told of failures is read from the record afterwards."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._next = time.monotonic() + 1  # A small file is done before anyone would look.

    def reach(self, position: int) -> None:
        self._lease.check()
        if time.monotonic() >= self._next:
            with self._lease.advance() as (_, job):
                job.progress = position / (job.file.size + 1)
                if job.status != "paused":
                    job.status, job.error = "running", None
            self._next = time.monotonic() + _PROGRESS_SECONDS

    def stage(self, name: str, total: int | None) -> None: ...

    def advance(self, size: int, documents: int = 0, *, earlier: bool = False) -> None: ...

    def failure(self, message: str) -> None: ...

    def diff(self, place: str, lines: Sequence[Any]) -> None: ...

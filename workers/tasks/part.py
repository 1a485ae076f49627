"""Judges one part, and stores its results. The last to finish starts the merge."""

import logging
from collections import Counter, defaultdict
from functools import partial
from typing import Any

from purify.db import results, totals
from purify.db.engine import storable
from purify.db.models.results import JudgedPart
from purify.pipelines.core.errors import Paused
from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.pieces import CleanedPiece, Piece
from purify.pipelines.pieces.cleaning import with_stored
from purify.pipelines.stats.stats import Stats
from purify.workers.jobs import forecasts, lifecycle
from purify.workers.judging import sites
from purify.workers.judging.judges import judges
from purify.workers.judging.quarantine import Cleaned, Quarantine
from purify.workers.results import outputs
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, pieces
from purify.workers.tasks import shard

log = logging.getLogger(__name__)


def run(lease: Lease) -> str:
    if not lease.job.is_stored:
        return shard.run(lease)
    service, step = lease.service, lease.step
    stored = pieces.read_all(service.store, layout.part(step.job_id, step.number))
    part = list(map(Piece.from_bytes, stored))
    try:
        clean, rehearse = partial(judges().clean, lease), partial(judges().rehearse, lease)
        cleaned = Quarantine(lease, clean, rehearse).clean(part)
    except Paused as stop:
        _note_pause(lease, part, stop)
        raise

    _store_documents(lease, part, cleaned)
    key = layout.cleaned(step.job_id, step.number, step.lease)
    stored_pieces = (outputs.PartPiece.of(piece, done).to_bytes() for piece, done in cleaned)
    service.store.put(key, pieces.pack(stored_pieces, pieces.PASSING))

    stats = Stats()
    for _, done in cleaned:
        stats.merge(done.stats)
    counts = stats.job_counts()
    whole = [(piece, r) for piece, done in cleaned if not done.seams for r in _results(done)]
    sections = [_section(part[piece], piece, done) for piece, done in cleaned if done.seams]
    failures = sum(len(done.failures) for _, done in cleaned)
    with lease.finish() as (session, job):
        results.store(session, job.id, step.number, whole)
        judged = JudgedPart(
            job_id=job.id,
            part=step.number,
            key=key,
            sections=sections,
            counts=dict(counts),
            share=step.notes["share"],
            has_failures=bool(failures),
        )
        session.add(judged)
        job.parts_done += 1
        job.progress += judged.share - step.notes.get("credited", 0)
        job.counts = dict(Counter(job.counts) + counts)
        sites.note(job, stats)
        if job.status != "paused":
            job.status, job.error = "running", None
        steps.release(service, session, job, "part")
        lifecycle.merge_if_ready(session, job)
        totals.add(session, job.id, {name: counts[name] for name in ("documents", "failed")})
    return (
        f"{job.parts_done} of {job.parts_planned}{'' if job.planned else '+'} parts done; "
        f"{counts['documents']} documents and {len(sections)} sections here, {failures} failed"
    )


def _store_documents(lease: Lease, part: list[Piece], cleaned: Cleaned) -> None:
    """Puts the lines of its pages in the place of their sources.

    The part gives the same documents before and after, so this need not wait for the commit.
    """
    new: dict[int, dict[int, Any]] = defaultdict(dict)
    for number, done in cleaned:
        new[number] |= done.stored
    if any(new.values()):
        options = lease.options
        own = (with_stored(one, new[n], options) if new[n] else one for n, one in enumerate(part))
        packed = pieces.pack((piece.to_bytes() for piece in own), pieces.JUDGED)
        lease.check()
        lease.service.store.put(layout.part(lease.job.id, lease.step.number), packed)


def _note_pause(lease: Lease, part: list[Piece], stop: Paused) -> None:
    try:
        left = judges().estimate(lease, part)
    except Exception:
        # A document that cannot be read must not turn the pause into a failure.
        log.warning("a paused part could not be priced", exc_info=True)
    else:
        forecasts.note_pause(lease, left, getattr(stop, "reservation", 0))


def _results(cleaned: CleanedPiece) -> list[Outcome | Failure]:
    return [*cleaned.outcomes, *cleaned.failures]


def _section(piece: Piece, number: int, cleaned: CleanedPiece) -> tuple[int, str, int, int]:
    digest = cleaned.outcomes[0].digest if cleaned.outcomes else 0
    return number, storable(piece.header["name"]), piece.header["section"]["first_line"], digest

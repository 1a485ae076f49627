"""Sums up what a job removed, once, so that a large job's page opens as fast as a small one's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

from sqlalchemy import select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from purify.db.engine import storable
from purify.db.models.corrections import Overview
from purify.db.models.jobs import Job
from purify.pipelines.stats.stats import BINS, Stats
from purify.workers.results.documents import StoredPart
from purify.workers.results.judged import Judged
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service

T = TypeVar("T")

_SAMPLED_PARTS = 20
_SAMPLED_CHARS = 5 << 20
_HELD_LINES = 200

_HISTOGRAM = text("""
    SELECT CASE WHEN emptied THEN :bins - 1
           ELSE least((bytes_in - bytes_out) * :bins / greatest(bytes_in, 1), :bins - 1) END,
           count(*)
    FROM results WHERE job_id = :job GROUP BY 1
""")
_DECIDERS = text("""
    SELECT run ->> 2, CAST(sum(CAST(run -> 1 AS bigint) - CAST(run -> 0 AS bigint) + 1) AS bigint)
    FROM results, jsonb_array_elements(deleted) AS run WHERE job_id = :job GROUP BY 1
""")


def prepare(service: Service, job: Job, counted: Stats) -> None:
    """For the merge. A job of one part is summed up when it is first looked at, if ever."""
    if job.parts_planned > 1:
        _store(service, job, counted)


def summed(service: Service, jobs: Sequence[Job]) -> dict[str, Any]:
    """`Stats.report` without totals, and `sampled`: how many documents gave their lines."""
    with service.transaction() as session:
        rows = session.scalars(select(Overview).where(Overview.job_id.in_(j.id for j in jobs)))
        ready = {(row.job_id, row.run): row.figures for row in rows}
    each = [
        ready.get((job.id, job.run)) or _store(service, job, _recounted(service, job))
        for job in jobs
    ]
    total = Stats()
    for figures in each:
        deleted_by, lines = Counter(figures["deciders"]), Counter(dict(figures["lines"]))
        total.merge(Stats(histogram=figures["bins"], deleted_by=deleted_by, lines=lines))
    return total.report() | {"sampled": sum(figures["sampled"] for figures in each)}


def spread(items: Sequence[T], most: int) -> list[T]:
    """Up to `most` of them, at even distances."""
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]


def _recounted(service: Service, job: Job) -> Stats:
    """What the merge counted, from the rows of the documents."""
    with service.transaction() as session:
        bins: dict[int, int] = dict(
            session.execute(_HISTOGRAM, {"job": job.id, "bins": BINS}).all()
        )
        deciders: dict[str, int] = dict(session.execute(_DECIDERS, {"job": job.id}).all())
    return Stats(histogram=[bins.get(n, 0) for n in range(BINS)], deleted_by=Counter(deciders))


def _store(service: Service, job: Job, counted: Stats) -> dict[str, Any]:
    stats, sampled = Stats(), 0
    # The sections of one text are one document.
    for _, sections in groupby(_sample(service, job), _place):
        stats.see_lines(judged.line(n) for judged in sections for n in judged.deleted)
        sampled += 1
    figures = _figures(counted, stats, sampled)
    with service.transaction() as session:
        if lock_job(session, job.id):
            _put(session, job, figures)
    return figures


def keep(session: Session, job: Job, counted: Stats) -> None:
    """For a job whose documents are not stored, and so cannot be sampled."""
    _put(session, job, _figures(counted, Stats(), 0))


def _figures(counted: Stats, sample: Stats, sampled: int) -> dict[str, Any]:
    return {
        "bins": counted.histogram,
        "deciders": counted.deleted_by,
        "lines": [[storable(line), n] for line, n in sample.lines.most_common(_HELD_LINES)],
        "sampled": sampled,
    }


def _put(session: Session, job: Job, figures: dict[str, Any]) -> None:
    new = {"run": job.run, "figures": figures}
    row = insert(Overview).values(job_id=job.id, **new)
    session.execute(row.on_conflict_do_update(index_elements=["job_id"], set_=new))


def _place(judged: Judged) -> tuple[int, int, int]:
    return judged.result.part, judged.result.piece, judged.result.row


def _sample(service: Service, job: Job) -> Iterator[Judged]:
    """Documents from the starts of parts all over the file, or all of a small file."""
    chosen = spread(range(job.parts_planned if job.is_stored else 0), _SAMPLED_PARTS)
    for part in chosen:
        room = _SAMPLED_CHARS // len(chosen)
        for judged in StoredPart(service, job, part, marks={}):
            yield judged
            if (room := room - len(judged.document.text)) <= 0:
                break

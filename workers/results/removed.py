"""What a job removed, as it stands after the corrections."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from sqlalchemy import select

from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult
from purify.pipelines.core.outcome import outcome_of
from purify.pipelines.stats.excerpt import Line, excerpt
from purify.workers.results import corrections, documents
from purify.workers.service import Service

_READ_DOCUMENTS, _READ_SECTIONS = 20, 40


def corrected_counts(service: Service, job: Job) -> Counter[str]:
    counts = Counter[str](job.counts)
    for result, sections, _ in corrections.labelled(service, job):
        outcomes = [outcome_of(section.purified) for section in sections]
        counts["lines_out"] += sum(each.lines_out for each in outcomes) - result.lines_out
        counts["bytes_out"] += sum(each.bytes_out for each in outcomes) - result.bytes_out
        counts["cuts"] += sum(each.cut_count for each in outcomes) - len(result.cuts or ())
        counts["emptied"] += all(each.emptied for each in outcomes) - result.emptied
    return +counts


def first_changes(service: Service, job: Job) -> Iterator[Line]:
    """The excerpts of the first documents that lost something, and of those corrected."""
    table = DocumentResult
    changed = select(table).where(table.job_id == job.id, table.bytes_out < table.bytes_in)
    with service.transaction() as session:
        in_order = changed.order_by(table.part, table.piece, table.row)
        results = session.scalars(in_order.limit(_READ_DOCUMENTS)).all()
    corrected = (own for _, own, _ in corrections.labelled(service, job))
    judged = (documents.read_document(service, job, result) for result in results)
    for section in islice(chain.from_iterable(chain(judged, corrected)), _READ_SECTIONS):
        yield from excerpt(section.purified)

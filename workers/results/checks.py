"""The marks on documents that a person has read and found right."""

from sqlalchemy import Select, and_, delete, select, tuple_
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, aliased

from purify.db import corrections
from purify.db.corrections import Marks
from purify.db.models.corrections import Checked
from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult
from purify.pipelines.core.merge import BLANK

_KEY = ("job_id", "part", "piece", "row")


def mark(session: Session, job: Job, result: DocumentResult, checked: bool) -> None:
    """Check or uncheck a document. Unchecking covers all runs, or the next would inherit it."""
    if not checked:
        same = _checked_in_file(job).where(
            DocumentResult.name == result.name, DocumentResult.row == result.row
        )
        keys = same.with_only_columns(*(getattr(DocumentResult, name) for name in _KEY))
        key = tuple_(*(getattr(Checked, name) for name in _KEY))
        session.execute(delete(Checked).where(key.in_(keys.correlate(None))))
    else:
        _add(session, [result])


def inherit(session: Session, job: Job) -> None:
    """Carry checks over from earlier runs, for the documents whose deletions are the same."""
    earlier = _checked_in_file(job).where(Job.id != job.id)
    if not session.scalar(select(earlier.exists())):
        return
    new = aliased(DocumentResult)
    alike = ("name", "row", "lines_in", "bytes_in")
    same_text = and_(*(getattr(new, name) == getattr(DocumentResult, name) for name in alike))
    pairs = session.execute(earlier.add_columns(new).join(new, same_text & (new.job_id == job.id)))
    marks = corrections.of_file(session, job.file_id)
    unchanged = []
    for was, now in pairs:
        own = marks.get(corrections.document_key(now), {})
        if _deleted(was, own) == _deleted(now, own) and was.cuts == now.cuts:
            unchanged.append(now)
    _add(session, unchanged)


def _checked_in_file(job: Job) -> Select[DocumentResult]:
    its_mark = and_(*(getattr(Checked, name) == getattr(DocumentResult, name) for name in _KEY))
    checked = select(DocumentResult).join(Checked, its_mark).join(Job, Job.id == Checked.job_id)
    return checked.where(Job.file_id == job.file_id)


def _deleted(result: DocumentResult, marks: Marks) -> set[int]:
    """The deleted lines after corrections, less the blank ones, which follow from the rest."""
    ranges = (range(first, last + 1) for first, last, by in result.deleted if by != BLANK)
    judged = {number for numbers in ranges for number in numbers if number not in marks}
    return judged | {number for number, mark in marks.items() if not mark.keep}


def _add(session: Session, results: list[DocumentResult]) -> None:
    if rows := [{name: getattr(result, name) for name in _KEY} for result in results]:
        session.execute(insert(Checked).on_conflict_do_nothing(), rows)

"""What a run decided otherwise than the run of the same file before it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, Select, func, literal_column, select
from sqlalchemy.orm import Session, aliased

from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult
from purify.pipelines.core.cuts import Cut, by_line
from purify.pipelines.core.merge import BLANK
from purify.workers.results import documents
from purify.workers.service import Service

_OLD, _NEW = aliased(DocumentResult, name="was"), aliased(DocumentResult, name="is_now")


class ChangedLine(NamedTuple):
    number: int | None
    """None if the new run did not read the line at all."""
    text: str
    is_deleted: bool
    is_corrected: bool
    """A correction decides it, so the output is as it was."""
    cuts: Sequence[Cut] = ()

    @property
    def fate(self) -> object:
        return self.is_deleted, [(cut.start, cut.end) for cut in self.cuts]


@dataclass(frozen=True)
class Change:
    old: DocumentResult
    new: DocumentResult


def run_before() -> ScalarSelect[Any]:
    """Of a job: the id of its file's last job before it that is done."""
    other = aliased(Job)
    before = select(other.id).where(
        other.file_id == Job.file_id, other.created_at < Job.created_at, other.status == "done"
    )
    return before.order_by(other.created_at.desc()).limit(1).correlate(Job).scalar_subquery()


def find(session: Session, jobs: Select[Job], skip: int, most: int) -> tuple[int, list[Change]]:
    """How many documents of these jobs changed, and some: those that lost most come first."""
    runs = jobs.with_only_columns(Job.id, run_before().label("before")).subquery()
    lost = _OLD.bytes_out - _NEW.bytes_out
    changed = (
        select(_OLD, _NEW, func.count().over())
        .select_from(runs)
        .join(_NEW, _NEW.job_id == runs.c.id)
        .join(_OLD, (_OLD.job_id == runs.c.before) & (_OLD.row == _NEW.row))
        .where(_OLD.name == _NEW.name, _differs())
        .order_by(lost <= 0, func.abs(lost).desc(), _NEW.name, _NEW.row)
    )
    rows = session.execute(changed.offset(skip).limit(most)).all()
    return rows[0][2] if rows else 0, [Change(old, new) for old, new, _ in rows]


def _differs() -> ColumnElement[bool]:
    """Who deleted a line makes no difference."""

    def deleted(table: str) -> ColumnElement[Any]:
        return literal_column(f"""(
            SELECT range_agg(int8range(CAST(run -> 0 AS bigint), CAST(run -> 1 AS bigint), '[]'))
            FROM jsonb_array_elements({table}.deleted) AS run WHERE run ->> 2 != '{BLANK}'
        )""")

    by_lines = (_OLD.deleted != _NEW.deleted) & deleted("was").is_distinct_from(deleted("is_now"))
    return (
        by_lines
        | _OLD.cuts.is_distinct_from(_NEW.cuts)
        | (_OLD.bytes_in != _NEW.bytes_in)
        | (_OLD.digest != _NEW.digest)
    )


def lines(service: Service, change: Change) -> list[ChangedLine]:
    was, now = (_verdicts(service, result) for result in (change.old, change.new))
    if (change.old.bytes_in, change.old.digest) == (change.new.bytes_in, change.new.digest):
        return [new for old, new in zip(was, now, strict=False) if old.fate != new.fate]
    return list(_by_text(was, list(now)))


def _by_text(was: Iterable[ChangedLine], now: list[ChangedLine]) -> Iterator[ChangedLine]:
    """For runs that read the document into different lines."""
    lost = Counter(line.text for line in was if not line.is_deleted)
    lost.subtract(line.text for line in now if not line.is_deleted)
    for line in now:
        step = 1 if line.is_deleted else -1
        if lost[line.text] * step > 0:
            lost[line.text] -= step
            yield line
    yield from (ChangedLine(None, text, True, False) for text in lost.elements())


def _verdicts(service: Service, result: DocumentResult) -> Iterator[ChangedLine]:
    """Every line that is not blank."""
    with service.transaction() as session:
        job = session.get_one(Job, result.job_id)
    for section in documents.read_document(service, job, result):
        deleted, corrected = section.verdict(section.numbers), section.corrected
        cuts = by_line(section.cuts_within(section.numbers))
        for number in section.numbers:
            if (text := section.line(number).rstrip("\r\n")).strip():
                spans = cuts.get(number, ())
                yield ChangedLine(number, text, number in deleted, number in corrected, spans)

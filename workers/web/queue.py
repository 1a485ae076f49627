"""The review queue: the documents of a job or a batch, the likeliest to be wrong first."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import (
    REAL,
    ColumnElement,
    Exists,
    and_,
    case,
    cast,
    exists,
    func,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session, aliased, defer

from purify.db.batches import in_batch, is_latest
from purify.db.corrections import document_key
from purify.db.models.corrections import Checked, Correction
from purify.db.models.jobs import Job
from purify.db.models.results import DocumentResult

_GUTTED = 2
"""The `suspicion` of a document that kept next to nothing, as db/results.py computes it."""
_UNSURE = 0.25


@dataclass(frozen=True)
class QueueItem:
    result: DocumentResult
    in_batch: bool
    checked: bool = False
    corrected: bool = False

    @property
    def address(self) -> str:
        result = self.result
        return f"/jobs/{result.job_id}/review/{result.part}-{result.piece}-{result.row}"

    @property
    def link(self) -> str:
        return self.address + ("?batch=1" if self.in_batch else "")

    @property
    def share(self) -> float:
        result = self.result
        removed = result.bytes_in - result.bytes_out
        return 1 if result.emptied else removed / max(result.bytes_in, 1)

    @property
    def flag(self) -> str:
        if self.checked or self.corrected:
            return "Checked" if self.checked else "Corrected"
        if self.result.suspicion >= _GUTTED:
            return "Emptied" if self.result.emptied else "Mostly deleted"
        return "Unsure" if self.result.doubt >= _UNSURE else ""


@dataclass(frozen=True)
class Queue:
    session: Session
    id: UUID
    is_batch: bool = False

    @property
    def home(self) -> str:
        return f"/{'batches' if self.is_batch else 'jobs'}/{self.id}"

    def find(self, wanted: str, most: int) -> list[QueueItem]:
        """The one with this id or row, or else those with it in their title, site, id or name."""
        table = DocumentResult
        exact = [table.document_id == wanted]
        if wanted.isascii() and wanted.isdigit() and len(wanted) < 16:
            exact.append(table.row == int(wanted))
        for way in exact:
            if found := self._take(most, only=way):
                return found
        # The rows of one file share its name, so that says nothing about any of them.
        name = case((table.row == 0, table.name), else_="")
        about = func.concat_ws(" ", table.title, table.site, table.document_id, name)
        words = (about.icontains(word, autoescape=True) for word in wanted.split())
        return self._take(most, only=and_(*words)) or self._take(
            most, only=table.name.endswith(wanted, autoescape=True)
        )

    def first(self, count: int, *, unchecked: bool = False) -> list[QueueItem]:
        return self._take(count, only=~_is_checked(DocumentResult) if unchecked else None)

    def around(self, current: DocumentResult, before: int, after: int) -> list[QueueItem]:
        earlier = self._take(before, current, backwards=True)
        return [*reversed(earlier), self.entry(current), *self._take(after, current)]

    def entry(self, result: DocumentResult) -> QueueItem:
        file_id = self.session.get_one(Job, result.job_id).file_id
        place = (result.job_id, result.part, result.piece, result.row)
        return self._entries([(result, file_id, bool(self.session.get(Checked, place)))])[0]

    def _has_job(self) -> ColumnElement[bool]:
        own = in_batch(self.id) & is_latest() if self.is_batch else Job.id == self.id
        return own & (Job.status == "done")

    def _take(
        self,
        count: int,
        start: DocumentResult | None = None,
        *,
        backwards: bool = False,
        only: ColumnElement[bool] | None = None,
    ) -> list[QueueItem]:
        """Reads no more than `count` rows of each job, by the index on suspicion."""

        def ordered(query: Any, columns: tuple[Any, ...], most: int) -> Any:
            return query.order_by(*(c if backwards else c.desc() for c in columns)).limit(most)

        of_job = select(DocumentResult).where(DocumentResult.job_id == Job.id)
        if only is not None:
            of_job = of_job.where(only)
        if start:
            mark = (cast(start.suspicion, REAL), start.part, start.piece, start.row)
            rank = tuple_(*_rank(DocumentResult))
            of_job = of_job.where(rank >= tuple_(*mark) if backwards else rank <= tuple_(*mark))
        near = aliased(DocumentResult, ordered(of_job, _rank(DocumentResult), count + 1).lateral())
        query = (
            select(near, Job.file_id, _is_checked(near))
            .select_from(Job)
            .join(near, true())
            .where(self._has_job())
            .options(defer(near.deleted))
        )
        if start:
            rank, bound = tuple_(*_rank(near), near.job_id), tuple_(*mark, start.job_id)
            query = query.where(rank > bound if backwards else rank < bound)
        rows = self.session.execute(ordered(query, (*_rank(near), near.job_id), count))
        return self._entries([tuple(row) for row in rows])

    def _entries(self, rows: list[tuple[Any, ...]]) -> list[QueueItem]:
        keys = [(file_id, document_key(result)) for result, file_id, _ in rows]
        table = Correction
        found = select(table.file_id, table.document).where(
            table.file_id.in_({file_id for file_id, _ in keys}),
            table.document.in_({document for _, document in keys}),
        )
        corrected = set(map(tuple, self.session.execute(found.distinct())))
        return [
            QueueItem(result, self.is_batch, checked, key in corrected)
            for (result, _, checked), key in zip(rows, keys, strict=True)
        ]


def _rank(table: type[DocumentResult]) -> tuple[Any, ...]:
    return table.suspicion, table.part, table.piece, table.row


def _is_checked(table: type[DocumentResult]) -> Exists:
    names = ("job_id", "part", "piece", "row")
    return exists().where(*(getattr(Checked, name) == getattr(table, name) for name in names))

"""Pages of rows, newest first, by a cursor that stays right while rows come and go."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar
from uuid import UUID

from fastapi import Query
from sqlalchemy import tuple_
from sqlalchemy.orm import Session

from purify.db.models.files import File
from purify.db.models.jobs import Job

Row = TypeVar("Row", File, Job)
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[
    str | None, Query(pattern=r"^[0-9]{1,17}-[0-9a-f]{32}$", description="The last page's `next`.")
]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def newest_first(
    session: Session, table: type[Row], query: Any, cursor: str | None, limit: int
) -> tuple[Sequence[Row], str | None]:
    """A page of `query`, and the cursor of the next if there is one."""
    if cursor:
        ticks, row_id = cursor.split("-")
        last = (_EPOCH + int(ticks) * _TICK, UUID(row_id))
        query = query.where(tuple_(table.created_at, table.id) < last)
    query = query.order_by(table.created_at.desc(), table.id.desc()).limit(limit + 1)
    rows: Sequence[Row] = session.scalars(query).all()
    if len(rows) <= limit:
        return rows, None
    end = rows[limit - 1]
    return rows[:limit], f"{(end.created_at - _EPOCH) // _TICK}-{end.id.hex}"

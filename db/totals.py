"""Counts of all that the service has ever done."""

from collections.abc import Mapping
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from purify.db.models.jobs import Total

_SHARDS = 16


def add(session: Session, job_id: UUID, amounts: Mapping[str, int]) -> None:
    # In the order of their names, so that two commits cannot wait for each other.
    rows = [
        {"name": name, "shard": job_id.int % _SHARDS, "value": amount}
        for name, amount in sorted(amounts.items())
        if amount
    ]
    if rows:
        new = insert(Total).values(rows)
        summed = {"value": Total.value + new.excluded.value}
        session.execute(new.on_conflict_do_update(index_elements=["name", "shard"], set_=summed))


def read(session: Session) -> dict[str, int]:
    sums = session.execute(select(Total.name, func.sum(Total.value)).group_by(Total.name))
    return {name: int(value) for name, value in sums}

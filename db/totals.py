"""Counts of all that the service has ever done."""

from collections.abc import Mapping
from uuid import UUID

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from purify.db.models.jobs import Total

_SHARDS = 16
# In the order of their names, so that two commits cannot wait for each other.
_ADD = text("""
    INSERT INTO totals (name, shard, value)
    SELECT name, :shard, amount
    FROM unnest(CAST(:names AS text[]), CAST(:amounts AS int8[])) AS new (name, amount)
    ORDER BY name
    ON CONFLICT (name, shard) DO UPDATE SET value = totals.value + excluded.value
""")


def add(session: Session, job_id: UUID, amounts: Mapping[str, int]) -> None:
    if amounts := {name: amount for name, amount in amounts.items() if amount}:
        values = {"names": list(amounts), "amounts": list(amounts.values())}
        session.execute(_ADD, values | {"shard": job_id.int % _SHARDS})


def read(session: Session) -> dict[str, int]:
    sums = session.execute(select(Total.name, func.sum(Total.value)).group_by(Total.name))
    return {name: int(value) for name, value in sums}

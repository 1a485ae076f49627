"""What jobs have paid, and the money that is set aside for their requests.

These statements run for every request to a model, so they are written out, not built each time.
Budgets are in the table `purses`, and reservations in `holds`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import Select, select, text
from sqlalchemy.orm import Session

from purify.db import totals
from purify.db.models.jobs import Job
from purify.db.models.ledger import Spending
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.ledger.base import Bill, Grant, Reservation, grant

_COUNTS = ("requests", "prompt_tokens", "completion_tokens")
_NANO = 10**9

_PAY = text("""
    WITH paid AS (
        INSERT INTO spending AS old (job_id, requests, prompt_tokens, completion_tokens, dollars)
        SELECT id, :requests, :prompt_tokens, :completion_tokens, :dollars
        FROM jobs WHERE id = :job
        ON CONFLICT (job_id) DO UPDATE SET
            requests = old.requests + excluded.requests,
            prompt_tokens = old.prompt_tokens + excluded.prompt_tokens,
            completion_tokens = old.completion_tokens + excluded.completion_tokens,
            dollars = old.dollars + excluded.dollars
    )
    DELETE FROM holds WHERE owner = :owner AND id = ANY(:ended)
""")
_CHARGE = text("""
    INSERT INTO purses VALUES (:budget_id, :dollars)
    ON CONFLICT (id) DO UPDATE SET spent = purses.spent + excluded.spent RETURNING spent
""")
_RESERVED = text("""
    SELECT coalesce(sum(likely) FILTER (WHERE until <= now()), 0),
           coalesce(sum(most) FILTER (WHERE until > now()), 0)
    FROM holds WHERE purse_id = :budget_id AND id <> :id
""")
_RESERVE = text("""
    INSERT INTO holds (owner, id, purse_id, most, likely, until)
    VALUES (:owner, :id, :budget_id, :most, :likely, now() + make_interval(secs => :seconds))
    ON CONFLICT (owner, id) DO UPDATE SET
        purse_id = :budget_id, most = :most, likely = :likely, until = excluded.until
""")


def sample_budget(owner: str) -> UUID:
    """The budget that all of an owner's samples share today, since they belong to no job."""
    return UUID(bytes=_todays_prefix() + hashlib.sha256(owner.encode()).digest()[:8])


def todays_sample_budgets() -> tuple[UUID, UUID]:
    """The least and the greatest id that `sample_budget` can give."""
    prefix = _todays_prefix()
    return UUID(bytes=prefix + bytes(8)), UUID(bytes=prefix + b"\xff" * 8)


def _todays_prefix() -> bytes:
    return b"\0try" + datetime.now(UTC).toordinal().to_bytes(4)


def spent(session: Session, job_ids: Sequence[UUID] | Select[UUID]) -> dict[UUID, Usage]:
    """Jobs that have paid nothing are left out."""
    rows = session.scalars(select(Spending).where(Spending.job_id.in_(job_ids)))
    return {
        r.job_id: Usage(r.requests, r.prompt_tokens, r.completion_tokens, r.dollars) for r in rows
    }


def spent_in_all(session: Session) -> Usage:
    """With conversations and deleted jobs. The dollars are those of models with a known price."""
    sums = totals.read(session)
    requests, prompt, completion = (sums.get(f"llm_{name}", 0) for name in _COUNTS)
    return Usage(requests, prompt, completion, sums.get("llm_nanodollars", 0) / _NANO)


def pay(session: Session, job: Job, bills: Sequence[Bill]) -> None:
    """The caller holds a lock that keeps the job from being deleted, unless it is gone already."""
    usage = sum((bill.usage for bill in bills), Usage())
    _charge(session, job, sum((bill.usage.dollars or 0) + bill.unseen for bill in bills))
    ended = [bill.reservation for bill in bills if bill.reservation]
    session.execute(_PAY, asdict(usage) | {"job": job.id, "owner": job.owner, "ended": ended})
    count(session, job.id, usage)


def count(session: Session, payer: UUID, usage: Usage) -> None:
    """Add what a job or a conversation has paid to the service's totals."""
    amounts = {f"llm_{name}": getattr(usage, name) for name in _COUNTS}
    totals.add(session, payer, amounts | {"llm_nanodollars": round((usage.dollars or 0) * _NANO)})


def reserve(session: Session, job: Job, reservation: Reservation, budget: float) -> Grant:
    paid = _charge(session, job, 0)
    values = asdict(reservation) | {"budget_id": job.group_id, "owner": job.owner}
    lost, reserved = session.execute(_RESERVED, values).one()
    answer = grant(reservation, budget, spent=paid + lost, reserved=reserved)
    if answer == "granted":
        session.execute(_RESERVE, values)
    return answer


def _charge(session: Session, job: Job, dollars: float) -> float:
    """Locks the budget, and returns what it has spent."""
    values = {"budget_id": job.group_id, "dollars": dollars}
    return float(session.execute(_CHARGE, values).scalar_one())

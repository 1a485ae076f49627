"""How far a paused job has come, and what budget would finish it.

A part counts as done only when all its requests are answered, and a pause leaves many parts half
answered. So each of them notes on its step what it has left.
"""

import math
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from purify.db.models.files import File
from purify.db.models.jobs import UNFINISHED, Job, Step
from purify.db.models.ledger import Budget
from purify.pipelines.stats.cost import Estimate
from purify.workers.scheduler.leases import Lease

_MARGIN = 1.25


@dataclass(frozen=True)
class Forecast:
    """In US dollars, for all the jobs that share a budget."""

    spent: float
    left: float
    budget: float
    """One that should be enough."""


def note_pause(lease: Lease, left: Estimate, reservation: float) -> None:
    """Record what a paused part has `left` to ask, and the `reservation` of its dearest request."""
    notes = lease.step.notes
    before = notes.get("credited", 0)
    answered = (left.stored - left.repeated) / max(left.windows - left.repeated, 1)
    credited = max(notes["share"] * answered, before)
    noted = {"credited": credited, "left": left.dollars, "reservation": reservation}
    with lease.advance(notes=notes | noted) as (_, job):
        job.progress += credited - before


def forecast(session: Session, paused: Job) -> Forecast | None:
    """None unless it was the budget that stopped the job."""
    fellows = (Job.owner == paused.owner, Job.group_id == paused.group_id)
    size, dollars = File.size + 1, Step.notes["left"].as_float()
    open_share = Step.notes["share"].as_float() - Step.notes["credited"].as_float()
    reservations = Step.notes["reservation"].as_float()
    noted = select(func.sum(size * open_share), func.sum(dollars), func.max(reservations))
    noted = noted.select_from(Step).join(Job).join(File).where(*fellows, dollars.is_not(None))
    noted_bytes, left, reservation = session.execute(noted).one()
    if not reservation:
        return None
    ahead = func.sum(size * (1 - Job.progress)).filter(Job.status.in_(UNFINISHED))
    sums = select(func.sum(size * Job.progress), ahead).select_from(Job).join(File).where(*fellows)
    done_bytes, bytes_ahead = session.execute(sums).one()
    spent = session.scalar(select(Budget.spent).where(Budget.id == paused.group_id)) or 0
    # The parts that have not begun are priced like those that have.
    price = (spent + left) / max(done_bytes + noted_bytes, 1)
    left += price * max((bytes_ahead or 0) - noted_bytes, 0)
    return Forecast(spent, left, _rounded_up(spent + _MARGIN * left + reservation))


def _rounded_up(dollars: float) -> float:
    """To two digits, and to whole cents."""
    places = min(1 - math.floor(math.log10(dollars)), 2)
    return round(math.ceil(dollars * 10.0**places) / 10.0**places, 2)

"""What LLM jobs have paid, and the verdicts that they paid for."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, JobKey


class StoredVerdict(Base):
    """A window's verdict. It holds no text, and goes when the job that paid for it is deleted."""

    __tablename__ = "verdicts"

    owner: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    note: Mapped[dict[str, Any]]


class Spending(Base):
    __tablename__ = "spending"

    job_id: Mapped[JobKey]
    requests: Mapped[int]
    prompt_tokens: Mapped[int]
    completion_tokens: Mapped[int]
    dollars: Mapped[float | None]
    """None if the model's price is unknown."""


class Budget(Base):
    """What counts against one budget: that of a job, or of all the jobs of a folder upload."""

    __tablename__ = "purses"

    id: Mapped[UUID] = mapped_column(primary_key=True)
    spent: Mapped[float]


class StoredReservation(Base):
    """Set aside for a request. After `until`, its worker is dead and `likely` counts as spent."""

    __tablename__ = "holds"

    owner: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    budget_id: Mapped[UUID] = mapped_column("purse_id", index=True)
    most: Mapped[float]
    likely: Mapped[float]
    until: Mapped[datetime]

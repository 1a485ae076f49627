"""Jobs that compare a run with an LLM."""

from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base


class Check(Base):
    """As with a teaching, its status, step and spending are those of a job with no file."""

    __tablename__ = "checks"

    id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    source_id: Mapped[UUID] = mapped_column(index=True)
    """The job or batch that it checks, and is deleted with."""
    is_batch: Mapped[bool]
    source_name: Mapped[str]
    report: Mapped[dict[str, Any]] = mapped_column(server_default="{}")

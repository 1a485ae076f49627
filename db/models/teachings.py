"""Jobs that teach a student from a run, or compare one with an LLM."""

from typing import Any
from uuid import UUID

from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, JobKey


class Study(Base):
    """What a job with no file is for. Its status, step and spending are those of that job."""

    __abstract__ = True

    id: Mapped[JobKey]
    source_id: Mapped[UUID] = mapped_column(index=True)
    """The job or batch that it reads, and is deleted with."""
    is_batch: Mapped[bool]
    source_name: Mapped[str]
    report: Mapped[dict[str, Any]] = mapped_column(server_default="{}")


class Teaching(Study):
    __tablename__ = "teachings"

    stage: Mapped[str | None]
    student: Mapped[str | None]
    """The hash of the student that it made, which may have been deleted since."""


class Check(Study):
    __tablename__ = "checks"

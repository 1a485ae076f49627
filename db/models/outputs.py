"""What jobs have written to destinations."""

from typing import Literal
from uuid import UUID

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base

Change = Literal["added", "changed", "unchanged", "removed", "stale"]


class WrittenOutput(Base):
    """It outlives its job, so that a later submission knows what to skip and what is Purify's."""

    __tablename__ = "outputs"
    __table_args__ = (Index(None, "owner", "destination"),)

    owner: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str] = mapped_column(primary_key=True)
    stamp: Mapped[str | None]
    """The output's stamp when it was written. None if it was dropped as empty, or removed."""
    destination: Mapped[str]
    source: Mapped[str | None]
    """The prefix or glob that was submitted. None for an upload."""
    input: Mapped[str]
    input_stamp: Mapped[str | None]
    input_size: Mapped[int]
    input_digest: Mapped[str | None]
    recipe: Mapped[str | None]
    """A hash of the settings and all else that shaped the output.

    None if a retry might do better.
    """
    documents: Mapped[int]
    failed: Mapped[int]
    job_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("jobs.id", ondelete="SET NULL"), index=True
    )
    batch_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("batches.id", ondelete="SET NULL"), index=True
    )
    """The last batch that wrote, skipped or removed the output."""
    change: Mapped[Change] = mapped_column(Text)
    """What that batch did to it. A stale one is still there, though its input is gone."""
    listed: Mapped[bool]
    """Whether a manifest has told of that change. Until one has, a later batch takes it over."""

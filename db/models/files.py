"""What was uploaded."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, func
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, Now, Zero


class Batch(Base):
    """Files that came as one corpus."""

    __tablename__ = "batches"

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    owner: Mapped[str]
    name: Mapped[str]
    announced: Mapped[int | None]
    """How many files its sender meant to upload, so that a broken-off upload shows."""
    submission: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """If it was named by its `source`: whether to `sync`, a hash of the listed `corpus`, and how
    many files were `skipped` as unchanged."""
    created_at: Mapped[Now]


class File(Base):
    __tablename__ = "files"
    __table_args__ = (
        UniqueConstraint("owner", "idempotency_key"),
        UniqueConstraint("batch_id", "path"),
        Index(None, "owner", "created_at", "id"),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    owner: Mapped[str]
    batch_id: Mapped[UUID | None] = mapped_column(ForeignKey("batches.id"))
    filename: Mapped[str]
    path: Mapped[str]
    """Its place in its batch's folder; the file name if it came alone."""
    key: Mapped[str]
    """Where the original lies in the store."""
    size: Mapped[int]
    sha256: Mapped[str | None]
    """None until a file submitted by its URL has been copied into the store."""
    source_url: Mapped[str | None]
    source_stamp: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    revision: Mapped[Zero]
    """Counts the changes to its corrections."""
    created_at: Mapped[Now] = mapped_column(index=True)


class Student(Base):
    """A trained judge, stored at `students/{sha256}`."""

    __tablename__ = "students"
    __table_args__ = (UniqueConstraint("owner", "name"),)

    owner: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    criteria: Mapped[str | None]
    """Copied from the student's file. None for a student stored before this column existed."""
    created_at: Mapped[Now]


class Trash(Base):
    """A folder of the store that no row refers to. It is listed until it is gone."""

    __tablename__ = "trash"

    folder: Mapped[str] = mapped_column(primary_key=True)
    after: Mapped[datetime]
    """When the sweeper may remove it."""
    lease: Mapped[UUID | None]
    """The lease of the step that is writing the folder, which is kept while that lease lasts."""
    error: Mapped[str | None]
    """Why it could not be removed at the last try."""

    @staticmethod
    def in_seconds(seconds: float) -> ColumnElement[datetime]:
        return func.now() + timedelta(seconds=seconds)

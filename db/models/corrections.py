"""What people did on the web pages, and what the pages keep ready."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey, Integer
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, JobKey, Now


class Correction(Base):
    """A person's decision on one line. It belongs to the file, so it outlives any job."""

    __tablename__ = "corrections"

    file_id: Mapped[UUID] = mapped_column(
        ForeignKey("files.id", ondelete="CASCADE"), primary_key=True
    )
    document: Mapped[UUID] = mapped_column(primary_key=True)
    """A hash of the document's name and row: a name can be too long for an index."""
    line: Mapped[int] = mapped_column(primary_key=True)
    keep: Mapped[bool]
    fingerprint: Mapped[int]
    """Of the line's text. A run that reads another field finds other text under this number."""
    name: Mapped[str]
    row: Mapped[int]
    created_at: Mapped[Now]


class Checked(Base):
    """A person has read this job's version of a document, and found it right."""

    __tablename__ = "checked_documents"

    job_id: Mapped[JobKey]
    part: Mapped[int] = mapped_column(Integer, primary_key=True)
    piece: Mapped[int] = mapped_column(Integer, primary_key=True)
    row: Mapped[int] = mapped_column(primary_key=True)


class Overview(Base):
    """What a job removed, summed up."""

    __tablename__ = "overviews"

    job_id: Mapped[JobKey]
    run: Mapped[int]
    """The job's `run` when this was made. A retry makes it stale."""
    figures: Mapped[dict[str, Any]]


class PageSession(Base):
    """A browser that has signed in. It acts as its key, and ends with it."""

    __tablename__ = "page_sessions"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    key_id: Mapped[UUID] = mapped_column(ForeignKey("api_keys.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime] = mapped_column(index=True)

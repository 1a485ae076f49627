"""What a job found: a row a part, a row a cleaned document, a row a failed one."""

from typing import Any
from uuid import UUID

from sqlalchemy import REAL, ForeignKey, Index, Integer
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, Zero


class _OfJob:
    job_id: Mapped[UUID] = mapped_column(
        ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True, sort_order=-3
    )
    part: Mapped[int] = mapped_column(Integer, primary_key=True, sort_order=-2)
    """From 0. A text that spans several pieces is listed under its first."""


class _OfDocument(_OfJob):
    piece: Mapped[int] = mapped_column(Integer, primary_key=True, sort_order=-1)
    """From 0, within the part."""
    row: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    """Among the file's records, from 1; or 0 if the document is the whole file."""
    name: Mapped[str]
    document_id: Mapped[str | None]


class JudgedPart(_OfJob, Base):
    __tablename__ = "parts"

    key: Mapped[str]
    """Where its cleaned form waits for the merge."""
    sections: Mapped[list[Any]]
    """`[piece, name, first line, digest]` for each piece that is a section of a large text."""
    counts: Mapped[dict[str, Any]]
    has_failures: Mapped[bool]
    share: Mapped[float]
    """How much of the file it is, from 0 to 1."""


class DocumentResult(_OfDocument, Base):
    __tablename__ = "results"
    __table_args__ = (Index(None, "job_id", "suspicion", "part", "piece", "row"),)

    deleted: Mapped[list[Any]]
    """`[first, last, who decided]` for each range, numbered from 1, both ends included."""
    lines_in: Mapped[int]
    lines_out: Mapped[int]
    bytes_in: Mapped[int]
    bytes_out: Mapped[int]
    emptied: Mapped[bool]
    doubt: Mapped[float] = mapped_column(REAL)
    suspicion: Mapped[float] = mapped_column(REAL)
    """Orders the review queue: the higher, the likelier that the verdict is wrong."""
    tokens: Mapped[int]
    dollars: Mapped[float | None]
    kind: Mapped[str | None]
    """`page` or `document`, if the judge asked."""
    reasons: Mapped[list[Any] | None]
    """`[first, last, reason]` for the deleted ranges that have one."""
    cuts: Mapped[list[Any] | None]
    """`[line, start, end, who decided]` for what went from inside the lines that stay."""
    unread: Mapped[bool | None]
    """True if the judge could not read it."""
    digest: Mapped[Zero]
    """Of the text that was judged. A large text has one for each section, in its parts' rows."""
    title: Mapped[str | None]
    site: Mapped[str | None]
    """The host of its URL, if its record has one."""


class FailedDocument(_OfDocument, Base):
    __tablename__ = "failures"

    reason: Mapped[str]
    record: Mapped[bytes | None]
    """The record whole. It is bytes because `text` holds neither NUL nor half a surrogate pair."""

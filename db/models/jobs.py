"""Jobs, and the steps that they still have to take."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    ForeignKey,
    Identity,
    Index,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, joinedload, mapped_column, relationship

from purify.db.models.base import Base, Now, Zero
from purify.db.models.files import File

Status = Literal["queued", "running", "paused", "done", "failed", "cancelled"]
ErrorKind = Literal["budget", "provider", "model", "input"]
UNFINISHED = ("queued", "running", "paused")
StepKind = Literal[
    "plan", "count", "part", "merge", "rebuild", "index", "notify", "teach", "check", "manifest"
]


class Job(Base):
    """One run of purifying over one file; or else a teaching, a check or a batch's manifest.

    Those have no file, so the inner join leaves them out of every query for jobs. The queue's own
    code loads them with `WITH_TEACHINGS`.
    """

    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "owner", "created_at", "id"),
        Index("jobs_unfinished_idx", "owner", postgresql_where=text("finished_at IS NULL")),
        Index(None, "output_url", postgresql_where=text("output_url IS NOT NULL")),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    file_id: Mapped[UUID] = mapped_column(
        ForeignKey("files.id", ondelete="CASCADE"), index=True, nullable=True
    )
    batch_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("batches.id", ondelete="CASCADE"), index=True
    )
    """None for a job that ran one file of a batch again: the file's `batch_id` says where it is."""
    rerun_id: Mapped[UUID | None] = mapped_column(index=True)
    """Shared by the jobs that ran a whole batch again, or that named one `budget_group`."""
    owner: Mapped[str]
    status: Mapped[Status] = mapped_column(Text, default="queued")
    request: Mapped[dict[str, Any]]
    """The caller's choices: a `JobRequest`."""
    model: Mapped[str | None]
    budget: Mapped[float | None]
    run: Mapped[Zero]
    """Counts resumes and retries, so that a step from before one cannot undo it."""
    parts_planned: Mapped[Zero]
    planned: Mapped[bool] = mapped_column(default=False)
    parts_done: Mapped[Zero]
    progress: Mapped[float] = mapped_column(default=0.0)
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    sites: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    """The first few whose templates were learnt."""
    outputs: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """By variant, each a `Stored`."""
    output_url: Mapped[str | None]
    """Where in its destination its output goes."""
    rebuilt: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """Of its newest corrected outputs: the file's `revision`, their `stamp`, whether they have
    been `fetched`; and the `error` of a rebuild that failed."""
    error: Mapped[str | None]
    error_kind: Mapped[ErrorKind | None] = mapped_column(Text)
    """What caused its last pause or failure, if that is known."""
    index_error: Mapped[str | None]
    outdated: Mapped[bool] = mapped_column(server_default="false")
    """An earlier release stored its documents, and `purify migrate` has yet to bring them over."""
    created_at: Mapped[Now]
    finished_at: Mapped[datetime | None]

    file: Mapped[File] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_stored(self) -> bool:
        """Whether the service keeps its documents and its output."""
        return not self.output_url or bool(self.request.get("store"))

    @property
    def input_name(self) -> str:
        """An output may hold it, so for a destination it is the name that the command would use."""
        return (self.output_url and self.file.source_url) or self.file.path

    @hybrid_property
    def group_id(self) -> UUID:
        """The same for jobs that were started together, which share a budget."""
        return self.rerun_id or self.batch_id or self.id

    @group_id.inplace.expression
    @classmethod
    def _group_id_in_sql(cls) -> ColumnElement[UUID]:
        return func.coalesce(cls.rerun_id, cls.batch_id, cls.id)


WITH_TEACHINGS = joinedload(Job.file, innerjoin=False)


class Step(Base):
    """Work that is still to do. The row goes in the commit that stores the work's result."""

    __tablename__ = "steps"
    __table_args__ = (
        UniqueConstraint("job_id", "kind", "number"),
        Index(None, "job_id", "kind", "held", "number"),
        Index(
            "steps_ready_idx",
            *("owner", "lane", "priority", "due_at", "id"),
            postgresql_where=text("NOT held AND sent_at IS NULL"),
        ),
        Index(
            "steps_sent_idx",
            *("lane", "owner"),
            postgresql_where=text("NOT held AND sent_at IS NOT NULL"),
        ),
        Index("steps_leased_idx", "lease", postgresql_where=text("lease IS NOT NULL")),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    kind: Mapped[StepKind] = mapped_column(Text)
    number: Mapped[int]
    owner: Mapped[str]
    queue: Mapped[str]
    lane: Mapped[str]
    priority: Mapped[int]
    """Among its owner's steps: the lowest goes first."""
    held: Mapped[bool]
    """Not to be run yet: its job is paused, or has enough steps out."""
    due_at: Mapped[Now]
    sent_at: Mapped[datetime | None]
    """When its message was sent, or None while it waits. A sent step fills its owner's share."""
    lease: Mapped[UUID | None]
    lease_until: Mapped[datetime | None]
    crashes: Mapped[Zero]
    """How often a lease on it ran out."""
    errors: Mapped[Zero]
    notes: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    created_at: Mapped[Now]


class Ending(Base):
    """The feed of finished jobs. Within an owner, `id` rises in the order of commits."""

    __tablename__ = "endings"
    __table_args__ = (Index(None, "owner", "id"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    owner: Mapped[str]
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)


class Total(Base):
    """A total for the metrics, which outlives deleted jobs.

    It is spread over several rows (shards), so that commits do not wait for each other.
    """

    __tablename__ = "totals"

    name: Mapped[str] = mapped_column(primary_key=True)
    shard: Mapped[int] = mapped_column(primary_key=True)
    value: Mapped[int]

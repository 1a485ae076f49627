"""What search looks through: passages, where they came from, and their vectors."""

from uuid import UUID

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import ARRAY, ForeignKey, Identity, Index, Integer, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base


class PassageSource(Base):
    """One part of a job, or one system document. Its passages come and go together."""

    __tablename__ = "sources"
    __table_args__ = (
        UniqueConstraint("job_id", "part"),
        Index("sources_unembedded_idx", "shelf", postgresql_where=text("NOT embedded")),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    collection: Mapped[str] = mapped_column("shelf", index=True)
    """Who may search it: `owner:NAME`, or `system`."""
    job_id: Mapped[UUID | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    part: Mapped[int | None] = mapped_column(Integer)
    path: Mapped[str | None] = mapped_column(unique=True)
    """Of a system document."""
    stamp: Mapped[str]
    """Differs whenever the passages would: the job's run, or the document's hash."""
    version: Mapped[int] = mapped_column(Integer)
    """Of the way that passages are cut and terms are made."""
    size: Mapped[int] = mapped_column(Integer)
    """How many passages it has."""
    embedded: Mapped[bool]
    """Whether each of them has its vector."""


class Passage(Base):
    __tablename__ = "passages"
    __table_args__ = (
        UniqueConstraint("source_id", "number"),
        # Each term of a query reads the whole list of pending entries, so it is kept short.
        Index(
            None, "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 256}
        ),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"))
    number: Mapped[int] = mapped_column(Integer)
    """From 0, within its source."""
    name: Mapped[str]
    part: Mapped[int] = mapped_column(Integer)
    piece: Mapped[int] = mapped_column(Integer)
    row: Mapped[int]
    """With the source's job, `part`, `piece` and `row` are the document's key in `results`."""
    first_line: Mapped[int | None]
    """In the original document. None for the passage that holds the document's name."""
    last_line: Mapped[int | None]
    page: Mapped[int | None] = mapped_column(Integer)
    """Or slide. No passage runs over two."""
    text: Mapped[str]
    terms: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    """Its terms, hashed with the collection, so that a search reads no other's entries."""


class Vector(Base):
    """Apart from `passages`, as an update there would index all of a passage's terms again.

    The HNSW index is made when the model is recorded, since it needs the model's width.
    """

    __tablename__ = "vectors"

    passage_id: Mapped[int] = mapped_column(
        ForeignKey("passages.id", ondelete="CASCADE"), primary_key=True
    )
    collection: Mapped[str] = mapped_column("shelf", index=True)
    vector: Mapped[list[float]] = mapped_column(HALFVEC())


class EmbeddingModel(Base):
    """The model that made every vector. There is one row at most."""

    __tablename__ = "embedding_model"

    id: Mapped[bool] = mapped_column(primary_key=True, default=True)
    name: Mapped[str]
    revision: Mapped[str | None]
    dimensions: Mapped[int] = mapped_column(Integer)

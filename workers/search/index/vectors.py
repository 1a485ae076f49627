"""Vectors in pgvector: which model made them, adding them, and finding the nearest."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pgvector import HalfVector
from sqlalchemy import exists, func, select, text, update
from sqlalchemy.orm import Session

from purify.db.models.passages import EmbeddingModel, Passage, PassageSource, Vector
from purify.workers.search.embedding.base import Embedder, NoVectors, Vectors
from purify.workers.service import Service

EXACT_UP_TO = 10_000
"""A collection with no more vectors is scanned. HNSW would mostly meet those of others."""
_MOST_INDEXED_DIMENSIONS = 4000
_LOCK = func.hashtext("purify embedding model")


def check_model(
    session: Session, name: str, dimensions: int | None = None, revision: str | None = None
) -> bool:
    """Whether a model is recorded. Raises NoVectors if it is another."""
    table = EmbeddingModel
    recorded = session.execute(select(table.name, table.dimensions, table.revision)).first()
    if recorded and (recorded.name != name or dimensions not in (None, recorded.dimensions)):
        now = f"{name} ({dimensions} dimensions)" if dimensions else name
        raise NoVectors(
            f"the index was made with the model {recorded.name} ({recorded.dimensions} "
            f"dimensions), not {now}: run `purify reindex`, or set PURIFY_EMBEDDING_MODEL back"
        )
    if recorded and recorded.revision and revision not in (None, recorded.revision):
        raise NoVectors(
            f"the index was made with {name} at commit {recorded.revision}, and this machine has "
            f"{revision}: set PURIFY_EMBEDDING_MODEL=NAME@COMMIT everywhere, "
            "and run `purify reindex`"
        )
    return recorded is not None


def record_model(
    session: Session,
    name: str,
    dimensions: int,
    revision: str | None = None,
    *,
    replace: bool = False,
) -> None:
    """With `replace`, every vector goes, whichever model made it."""
    session.execute(select(func.pg_advisory_xact_lock(_LOCK)))
    if not replace and check_model(session, name, dimensions, revision):
        return
    if replace:
        # Sources before vectors: the order in which deleting a file locks them.
        session.execute(update(PassageSource).where(PassageSource.size > 0).values(embedded=False))
        session.execute(text("TRUNCATE vectors"))
        session.execute(text("DROP INDEX IF EXISTS vectors_hnsw_idx"))
    session.merge(EmbeddingModel(id=True, name=name, dimensions=dimensions, revision=revision))
    fit_index(session)


def can_index(version: str) -> bool:
    """Before 0.8.3, pgvector can corrupt an HNSW index in a vacuum."""
    return list(map(int, re.findall(r"\d+", version))) >= [0, 8, 3]


def fit_index(session: Session) -> None:
    """Makes the index where it is safe, and drops it elsewhere. Without it, every scan is exact."""
    session.execute(select(func.pg_advisory_xact_lock(_LOCK)))
    # The library does the vacuuming, whichever version of its types the database has.
    library = text("SELECT default_version FROM pg_available_extensions WHERE name = 'vector'")
    dimensions = session.scalar(select(EmbeddingModel.dimensions))
    if not can_index(session.scalar(library)):
        session.execute(text("DROP INDEX IF EXISTS vectors_hnsw_idx"))
    elif dimensions and dimensions <= _MOST_INDEXED_DIMENSIONS:
        on = f"vectors USING hnsw ((vector::halfvec({dimensions:d})) halfvec_ip_ops)"
        session.execute(text(f"CREATE INDEX IF NOT EXISTS vectors_hnsw_idx ON {on}"))


def embed_batch(service: Service, model: Embedder, source_id: int) -> int:
    """Give some of a source's passages their vectors, and say how many. 0: none is left.

    Any number of processes may do so at once, and while the source is being deleted.
    """
    lacking = ~exists().where(Vector.passage_id == Passage.id)
    some = select(Passage.id, Passage.text).where(Passage.source_id == source_id, lacking)
    with service.transaction() as session:
        hold_model(session)
        recorded = check_model(session, model.name)
        batch = session.execute(some.order_by(Passage.number).limit(model.batch_size)).all()
        if not batch:
            session.execute(
                update(PassageSource).where(PassageSource.id == source_id).values(embedded=True)
            )
            return 0
    made = model.embed([passage.text for passage in batch])
    if not recorded:
        with service.transaction() as session:
            record_model(session, model.name, made.shape[1], model.revision)
    with service.transaction() as session:
        hold_model(session)
        check_model(session, model.name, made.shape[1], model.revision)
        source = select(PassageSource.collection).where(PassageSource.id == source_id)
        if collection := session.scalar(source.with_for_update(read=True, key_share=True)):
            session.execute(
                text("""
                    INSERT INTO vectors (passage_id, shelf, vector)
                    SELECT id, :collection, CAST(vector AS halfvec)
                    FROM unnest(CAST(:ids AS int8[]), CAST(:made AS text[])) AS new (id, vector)
                    ON CONFLICT DO NOTHING
                """),
                {
                    "collection": collection,
                    "ids": [p.id for p in batch],
                    "made": list(map(_literal, made)),
                },
            )
    return len(batch)


def inherit(session: Session, source_id: int, old: Sequence[int]) -> None:
    """Copy the vectors of passages whose text has not changed."""
    hold_model(session)
    session.execute(
        text("""
            WITH known AS MATERIALIZED (
                SELECT DISTINCT ON (text) text, shelf, vector
                FROM passages JOIN vectors ON passage_id = id WHERE source_id = ANY(:old)
            )
            INSERT INTO vectors (passage_id, shelf, vector)
            SELECT id, shelf, vector FROM passages JOIN known USING (text) WHERE source_id = :new
        """),
        {"new": source_id, "old": list(old)},
    )


def hold_model(session: Session) -> None:
    """The recorded model stays until the transaction ends."""
    session.execute(select(func.pg_advisory_xact_lock_shared(_LOCK)))


def nearest(session: Session, collection: str, query: Vectors, count: int) -> list[int]:
    """The ids of the collection's passages that are nearest to `query`, the nearest first."""
    values = {"collection": collection, "query": _literal(query), "count": count}
    some = (
        select(Vector.collection)
        .where(Vector.collection == collection)
        .limit(EXACT_UP_TO + 1)
        .subquery()
    )
    if (session.scalar(select(func.count()).select_from(some)) or 0) > EXACT_UP_TO:
        # Without an iterative scan, the filter would leave fewer rows than were asked for.
        session.execute(text("SET LOCAL hnsw.iterative_scan = relaxed_order"))
        session.execute(text(f"SET LOCAL hnsw.ef_search = {min(max(4 * count, 200), 1000):d}"))
        found = _ordered(session, f"vector::halfvec({len(query):d})", values)
        if len(found) == count:
            return found
    return _ordered(session, "vector", values)


def similarities(session: Session, ids: Sequence[int], query: Vectors) -> dict[int, float]:
    """The cosine to `query` of each of these passages that has a vector."""
    rows = session.execute(
        text("""
            SELECT passage_id, -(vector <#> CAST(:query AS halfvec))
            FROM vectors WHERE passage_id = ANY(CAST(:ids AS int8[]))
        """),
        {"query": _literal(query), "ids": list(ids)},
    )
    return {row[0]: row[1] for row in rows}


def _ordered(session: Session, column: str, values: dict[str, object]) -> list[int]:
    """HNSW serves the column that is cast to its width. The bare column is scanned."""
    statement = f"""
        SELECT passage_id, {column} <#> CAST(:query AS halfvec) AS distance
        FROM vectors WHERE shelf = :collection ORDER BY distance LIMIT :count
    """
    rows = session.execute(text(statement), values).all()
    return [row.passage_id for row in sorted(rows, key=lambda row: (row.distance, row.passage_id))]


def _literal(vector: ArrayLike) -> str:
    """At length 1, so that the inner product is the cosine."""
    values = np.asarray(vector, np.float32)
    return str(HalfVector(values / (np.linalg.norm(values) or 1)).to_text())

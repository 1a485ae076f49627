"""Orders a collection's passages for a query: keywords and meaning, fused."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import Any

from sqlalchemy import Row, Select, select
from sqlalchemy.orm import Session

from purify.db.models.passages import Passage, PassageSource
from purify.db.models.results import DocumentResult
from purify.workers.search.embedding.base import Vectors
from purify.workers.search.index import vectors
from purify.workers.search.index.sources import id_terms
from purify.workers.search.query.keywords import Keywords, holding

_CANDIDATES = 100
_MEANING = 0.3
"""The cosine's share of a score. Chosen on the training half of the news pages."""
_REPEAT = 0.7
"""A score is multiplied by this for each better passage of its document, so that others show."""


@dataclass(frozen=True)
class Ranked:
    score: float
    passage: Row[Any]
    has_words: bool


def passages_in(collection: str) -> Select[Any]:
    columns = (column for column in Passage.__table__.c if column.name != "terms")
    query: Select[Any] = select(*columns, PassageSource.job_id, PassageSource.path)
    return query.join(PassageSource, PassageSource.id == Passage.source_id).where(
        PassageSource.collection == collection
    )


def with_id(session: Session, collection: str, record_id: str, count: int) -> list[Row[Any]]:
    """The opening passages of the records that have this very id, the newest first."""
    ids = holding(session, id_terms(collection, record_id))[0]
    newest = passages_in(collection).where(Passage.id.in_(nlargest(count, ids)))
    found = session.execute(newest.order_by(Passage.id.desc())).all()
    return [passage for passage in found if id_of(session, passage) == record_id]


def id_of(session: Session, passage: Row[Any]) -> str | None:
    key = {name: getattr(passage, name) for name in ("job_id", "part", "piece", "row")}
    return session.scalar(select(DocumentResult.document_id).filter_by(**key))


def rank(
    session: Session, collection: str, query: str, vector: Vectors | None, count: int
) -> list[Ranked]:
    """The best first. There are more than `count`, if the collection has them."""
    count = max(_CANDIDATES, 2 * count)
    keywords = Keywords(session, collection, query)
    near = [] if vector is None else vectors.nearest(session, collection, vector, count)
    ids = {*keywords.candidates(count), *near}
    passages = session.execute(passages_in(collection).where(Passage.id.in_(ids))).all()
    scores = keywords.scores([passage.text for passage in passages])
    has_words = [score > 0 for score in scores]
    if vector is not None and near:
        cosines = vectors.similarities(session, list(ids), vector)
        # A passage that awaits its vector is taken to be as near as the others are on average.
        usual = sum(cosines.values()) / (len(cosines) or 1)
        scores = [
            (1 - _MEANING) * score + _MEANING * max(cosines.get(passage.id, usual), 0.001)
            for score, passage in zip(scores, passages, strict=True)
        ]
    ranked = map(Ranked, scores, passages, has_words)
    return _spread([each for each in ranked if each.score > 0])


def document_of(passage: Row[Any]) -> tuple[object, ...]:
    return passage.job_id, passage.path, passage.part, passage.piece, passage.row


def _spread(ranked: Sequence[Ranked]) -> list[Ranked]:
    seen: Counter[object] = Counter()
    spread = []
    for each in sorted(ranked, key=_order):
        document = document_of(each.passage)
        spread.append(replace(each, score=each.score * _REPEAT ** seen[document]))
        seen[document] += 1
    return sorted(spread, key=_order)


def _order(ranked: Ranked) -> tuple[float, int]:
    """Of equal passages, the one from the newer source, and the earlier in it."""
    return -ranked.score, ranked.passage.number - (ranked.passage.source_id << 32)

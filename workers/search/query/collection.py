"""The one search that serves both an owner's uploads and the system documents."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, exists, select, text
from sqlalchemy.orm import Session

from purify.db.engine import storable
from purify.db.models.passages import Passage, PassageSource
from purify.workers.search.embedding.base import NoVectors, Vectors
from purify.workers.search.embedding.embedders import embedder
from purify.workers.search.index import vectors
from purify.workers.search.query import names, ranking
from purify.workers.search.query.hits import Found, Hit
from purify.workers.search.query.ranking import Ranked, passages_in
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

NO_MATCH = "No text has these words. The results are the nearest in meaning, and may be unrelated."
_LOAD_SECONDS = 4
_BY_ID = 1.05
"""The score of a record that the query names: above any text, and below any file."""


class Collection(ABC):
    """What one search may see."""

    def __init__(self, service: Service, key: str) -> None:
        self.service = service
        self.key = key
        self.settings = SearchSettings.read()

    @abstractmethod
    def named(
        self, session: Session, query: str, ranked: Sequence[Ranked], count: int
    ) -> list[Hit]:
        """The files that the query names, the surest first, with no passage."""

    @abstractmethod
    def sources_of(self, file: Hit) -> ColumnElement[bool]: ...

    @abstractmethod
    def file_of(self, session: Session, passage: Row[Any]) -> Hit | None:
        """The passage's file, with no passage. None if it has just gone."""

    def search(self, query: str, top_k: int, around: int) -> Found:
        query = storable(query).strip()
        if not query:
            return Found(results=[])
        topic = names.recent_topic(query) or query
        try:
            vector, notice = self._embed(topic), None
        except NoVectors as reason:
            vector, notice = None, f"Searched by name and keyword only: {reason}."
        with self.service.transaction() as session:
            # JIT compiling costs more than it saves, and a cached plan may suit an owner of another
            # size.
            session.execute(text("SET LOCAL jit = off"))
            session.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))
            ranked = ranking.rank(session, self.key, topic, vector, top_k)
            results: list[Hit] = []
            shown: set[tuple[int, int]] = set()
            for file, passage in self._in_order(session, query, ranked, top_k):
                if passage is None:
                    results.append(file)
                elif (passage.source_id, passage.number) not in shown:
                    run = self._around(session, passage, around)
                    shown.update((each.source_id, each.number) for each in run)
                    results.append(_with_passages(session, file, run))
                if len(results) == top_k:
                    break
            behind = exists().where(PassageSource.collection == self.key, ~PassageSource.embedded)
            if not notice and session.scalar(select(behind)):
                notice = "Some text has no vectors yet, and was searched by keyword only."
        found = Found(results=results, notice=notice)
        if found.only_near:
            found.notice = f"{NO_MATCH} {notice or ''}".strip()
        return found

    def _embed(self, query: str) -> Vectors:
        with self.service.transaction() as session:
            if self.settings.wants_vectors:
                vectors.check_model(session, self.settings.embedding_model)
        model = embedder(self.settings, wait=_LOAD_SECONDS)
        vector: Vectors = model.embed([query], urgent=True)[0]
        with self.service.transaction() as session:
            vectors.check_model(session, model.name, len(vector), model.revision)
        return vector

    def _in_order(
        self, session: Session, query: str, ranked: Sequence[Ranked], count: int
    ) -> Iterator[tuple[Hit, Row[Any] | None]]:
        named = self.named(session, query, ranked, count)
        for file in named:
            yield file, self._best_of(session, file, ranked)
        for record_id in dict.fromkeys((query, names.bare(query))):
            for passage in ranking.with_id(session, self.key, record_id, count):
                if found := self.file_of(session, passage):
                    yield found.model_copy(update={"score": _BY_ID, "found_by": "id"}), passage
        for each in ranked:
            if not (found := self.file_of(session, each.passage)):
                continue
            is_text = each.passage.first_line is not None
            how = "meaning" if not each.has_words else "words" if is_text else "name"
            found = found.model_copy(update={"score": round(each.score, 4), "found_by": how})
            if is_text:
                yield found, each.passage
            elif not any(_same_file(found, file) for file in named):
                yield found, self._best_of(session, found, ranked)

    def _best_of(self, session: Session, file: Hit, ranked: Sequence[Ranked]) -> Row[Any] | None:
        """What to show of a file that was found by name: its best passage, or else its first."""
        own = (
            select(PassageSource.id)
            .where(self.sources_of(file), PassageSource.size > 0)
            .order_by(PassageSource.part)
        )
        source_ids = session.scalars(own).all()
        for each in ranked:
            if each.passage.first_line is not None and each.passage.source_id in source_ids:
                return each.passage
        texts = passages_in(self.key).where(Passage.first_line.is_not(None))
        opening = texts.where(Passage.source_id.in_(source_ids[:2]), Passage.number < 2)
        return session.execute(opening.order_by(PassageSource.part, Passage.number)).first()

    def _around(self, session: Session, passage: Row[Any], around: int) -> list[Row[Any]]:
        if not around:
            return [passage]
        near = passages_in(self.key).where(
            Passage.source_id == passage.source_id,
            Passage.number.between(passage.number - around, passage.number + around),
            Passage.first_line.is_not(None),
            Passage.page.is_not_distinct_from(passage.page),
        )
        rows = session.execute(near.order_by(Passage.number))
        document = ranking.document_of(passage)
        return [row for row in rows if ranking.document_of(row) == document] or [passage]


def _same_file(one: Hit, other: Hit) -> bool:
    return one.file_id == other.file_id and (one.file_id is not None or one.name == other.name)


def _with_passages(session: Session, file: Hit, run: Sequence[Row[Any]]) -> Hit:
    first = run[0]
    joined, line = "", first.first_line
    for passage in run:
        joined += (" " if passage.first_line == line else "\n") * bool(joined) + passage.text
        line = passage.last_line
    found: dict[str, Any] = {"text": joined, "lines": (first.first_line, line), "page": first.page}
    if first.job_id:
        found |= {key: getattr(first, key) for key in ("job_id", "name", "part", "piece", "row")}
        found["id"] = ranking.id_of(session, first)
    return file.model_copy(update=found)

"""Searches one owner's uploads."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, func, or_, select
from sqlalchemy.orm import Session

from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.db.models.passages import PassageSource
from purify.workers.destinations.outdated import is_outdated
from purify.workers.search.index.sources import collection_of
from purify.workers.search.query import names
from purify.workers.search.query.collection import Collection
from purify.workers.search.query.hits import Found, Hit
from purify.workers.search.query.ranking import Ranked
from purify.workers.search.terms import terms
from purify.workers.service import Service

_MOST_NAMESAKES = 500
_MOST_RECENT = 20
_ONE_SITTING = timedelta(hours=1)
_CLOSE = 0.25


def search_uploads(
    service: Service, owner: str, query: str, top_k: int = 3, *, around: int = 0
) -> Found:
    """`around` widens each hit by that many passages on either side."""
    return _Uploads(service, owner).search(query, top_k, around)


class _Uploads(Collection):
    def __init__(self, service: Service, owner: str) -> None:
        super().__init__(service, collection_of(owner))
        current = select(Job.id).where(Job.file_id == File.id, ~is_outdated()).correlate(File)
        is_current = File.source_url.is_(None) | current.exists()
        self._files = select(File).where(File.owner == owner, is_current)

    def named(
        self, session: Session, query: str, ranked: Sequence[Ranked], count: int
    ) -> list[Hit]:
        scores = {
            file: 1.4 + strength / 10
            for file in self._namesakes(session, query)
            if (strength := names.strength(query, file.path))
        }
        if (topic := names.recent_topic(query)) is not None:
            for file, score in self._just_uploaded(session, topic, ranked):
                scores.setdefault(file, score)
        best = sorted(scores, key=lambda file: (scores[file], file.created_at), reverse=True)
        return [_hit(file, scores[file]) for file in best[:count]]

    def sources_of(self, file: Hit) -> ColumnElement[bool]:
        return PassageSource.job_id.in_(select(Job.id).where(Job.file_id == file.file_id))

    def file_of(self, session: Session, passage: Row[Any]) -> Hit | None:
        file = session.scalar(self._files.join(Job).where(Job.id == passage.job_id))
        return _hit(file, 0) if file else None

    def _namesakes(self, session: Session, query: str) -> list[File]:
        """A rough choice, for `names.strength` to judge."""
        bare, filename = names.bare(query), func.lower(File.filename)
        held = [
            and_(*(func.strpos(filename, func.lower(w.removesuffix("s"))) > 0 for w in words))
            for wording in dict.fromkeys(names.wordings(query))
            if (words := re.findall(r"[^\W_]+", wording)[:20])
        ]
        mentioned = func.strpos(func.lower(query), filename) > 0
        surest = (
            File.path.in_([query, bare]) | File.filename.in_([query, bare]),
            func.strpos(func.lower(query), func.lower(File.path)) > 0,
            mentioned,
            func.starts_with(filename, func.lower(f"{bare}.")),
            File.created_at,
        )
        rough = self._files.where(or_(mentioned, *held))
        ordered = rough.order_by(*(each.desc() for each in surest))
        return list(session.scalars(ordered.limit(_MOST_NAMESAKES)))

    def _just_uploaded(
        self, session: Session, topic: str, ranked: Sequence[Ranked]
    ) -> Iterator[tuple[File, float]]:
        """The files uploaded around the same time as the newest.

        Those that fit the topic come first.
        """
        newest = self._files.order_by(File.created_at.desc()).limit(_MOST_RECENT)
        files = session.scalars(newest).all()
        wanted = set(terms(" ".join(names.wordings(topic))))
        close = {each.passage.job_id for each in ranked if topic and each.score >= _CLOSE}
        fitting = set(session.scalars(select(Job.file_id).where(Job.id.in_(close))))
        for file in files:
            if file.created_at > files[0].created_at - _ONE_SITTING:
                by_name = wanted & set(terms(file.filename))
                yield file, 1.3 if by_name else 1.2 if file.id in fitting else 1.1


def _hit(file: File, score: float) -> Hit:
    return Hit(
        file_id=file.id,
        filename=file.filename,
        name=file.path,
        score=round(score, 4),
        uploaded_at=file.created_at,
    )

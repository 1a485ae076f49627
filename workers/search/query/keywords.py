"""Finds passages by their terms, and scores them by BM25, so that rare terms weigh most."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from heapq import nlargest

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from purify.db.models.passages import PassageSource
from purify.workers.search.terms import hashed, terms

MOST_POSTINGS = 1000
"""No more passages are read for one term, so that a common word costs little."""
_MOST_TERMS = 128
_K1, _B = 1.2, 0.5

_HOLDING = """
    SELECT ARRAY(SELECT id FROM passages WHERE terms @> ARRAY[term] LIMIT :most)
    FROM unnest(CAST(:terms AS int4[])) WITH ORDINALITY AS wanted (term, place) ORDER BY place
"""


class Keywords:
    """A query's terms, weighed by how rare they are in one collection."""

    def __init__(self, session: Session, collection: str, query: str) -> None:
        wanted = list(dict.fromkeys(terms(query)))[:_MOST_TERMS]
        size = (
            session.scalar(
                select(func.sum(PassageSource.size)).where(PassageSource.collection == collection)
            )
            or 0
        )
        postings = holding(session, hashed(collection, wanted))
        self._holders: dict[str, list[int]] = dict(zip(wanted, postings, strict=True))
        self.weights = {term: _weight(len(ids), size) for term, ids in self._holders.items()}
        self._complete = self._holding_many(session, collection)

    def candidates(self, count: int) -> list[int]:
        """The passages whose terms weigh most."""
        sums: dict[int, float] = defaultdict(float)
        for term, ids in self._holders.items():
            for passage_id in ids:
                sums[passage_id] += self.weights[term]
        return nlargest(count, sums, key=lambda each: (sums[each], -each)) + self._complete

    def scores(self, texts: list[str]) -> list[float]:
        """Each from 0 to 1."""
        counted = [Counter(terms(each)) for each in texts]
        usual = sum(counts.total() for counts in counted) / (len(counted) or 1) or 1
        best = sum(self.weights.values()) or 1
        scores = []
        for counts in counted:
            damping = _K1 * (1 - _B + _B * counts.total() / usual)
            found = ((counts[term], weight) for term, weight in self.weights.items())
            scores.append(sum(weight * n / (n + damping) for n, weight in found) / best)
        return scores

    def _holding_many(self, session: Session, collection: str) -> list[int]:
        """Passages with several common terms.

        Reading each term's list only in part may miss them.
        """
        if all(len(ids) < MOST_POSTINGS for ids in self._holders.values()):
            return []
        present = [term for term, ids in self._holders.items() if ids]
        together = text("SELECT id FROM passages WHERE terms @> CAST(:terms AS int4[]) LIMIT 50")
        with _by_index(session):
            return list(session.scalars(together, {"terms": hashed(collection, present)}))


def holding(session: Session, hashes: list[int]) -> Sequence[list[int]]:
    """For each term, the passages that hold it, up to `MOST_POSTINGS`."""
    with _by_index(session):
        return session.scalars(text(_HOLDING), {"terms": hashes, "most": MOST_POSTINGS}).all()


@contextmanager
def _by_index(session: Session) -> Iterator[None]:
    """Force the index. With a LIMIT, Postgres would scan the table, hoping for an early match."""
    session.execute(text("SET LOCAL enable_seqscan = off"))
    yield
    session.execute(text("RESET enable_seqscan"))


def _weight(holders: int, size: int) -> float:
    count: float = holders
    if holders >= MOST_POSTINGS:
        # The true count is between `holders` and all passages, so take the geometric mean.
        count = math.sqrt(holders * max(size, holders))
    return math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))

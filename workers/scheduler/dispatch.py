"""Chooses which of the steps that are ready get a wake-up, so that owners take turns.

An owner has only a share of each lane's slots out at a time, sent or running. The rest of their
steps wait in Postgres, and each that ends makes room for the next. So Redis holds a few steps of
each owner, and serves them in order.
"""

import time
from collections.abc import Iterable
from typing import cast

from redis import Redis
from sqlalchemy import text
from sqlalchemy.orm import Session

from purify.workers.scheduler import wakeups
from purify.workers.scheduler.lanes import LANES

_RECOUNT_SECONDS = 1

# The slots are divided by the active owners plus one, which leaves room for a newcomer. Two commits
# at once may overfill a share. That is harmless, as each worker limits its own slots.
_SEND = text("""
    UPDATE steps SET sent_at = now()
    WHERE id = ANY(ARRAY(
        SELECT chosen.id
        FROM unnest(CAST(:lanes AS text[]), CAST(:slots AS int[])) AS lanes (name, slots),
        LATERAL (
            SELECT count(*) FILTER (WHERE owner = :owner) AS own,
                   count(DISTINCT owner) FILTER (WHERE owner <> :owner) AS others
            FROM steps WHERE lane = lanes.name AND NOT held AND sent_at IS NOT NULL
        ) AS sent,
        LATERAL (
            SELECT id FROM steps
            WHERE owner = :owner AND lane = lanes.name AND NOT held AND sent_at IS NULL
                AND due_at <= now()
            ORDER BY priority, due_at, id
            LIMIT greatest(greatest(lanes.slots / (sent.others + 2), 1) - sent.own, 0)
            FOR UPDATE SKIP LOCKED
        ) AS chosen
    ))
    RETURNING id, kind, number, queue, job_id, coalesce(
        (SELECT path FROM jobs JOIN files ON files.id = file_id WHERE jobs.id = job_id),
        (SELECT source_name FROM teachings WHERE teachings.id = job_id),
        (SELECT source_name FROM checks WHERE checks.id = job_id),
        (SELECT output_url FROM jobs WHERE jobs.id = job_id)
    )
""")


def owners(session: Session) -> set[str]:
    """Those for whom the session has made a step ready, or made room for one."""
    return cast(set[str], session.info.setdefault("owners", set()))


class Dispatcher:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._workers: dict[str, tuple[float, int]] = {}

    def workers(self, queue: str) -> int:
        """How many are alive, and at least one."""
        until, count = self._workers.get(queue, (0, 1))
        if time.monotonic() >= until:
            count = len(wakeups.live_workers(self._redis, queue)) or 1
            self._workers[queue] = time.monotonic() + _RECOUNT_SECONDS, count
        return count

    def choose(self, session: Session, some: Iterable[str]) -> list[wakeups.Wakeup]:
        """Call this last in a transaction.

        It locks other jobs' steps, so any later wait for a lock could deadlock.
        """
        session.flush()
        slots = [lane.slots * self.workers(lane.queue) for lane in LANES.values()]
        values = {"lanes": list(LANES), "slots": slots}
        rows = (row for owner in some for row in session.execute(_SEND, values | {"owner": owner}))
        return [wakeups.Wakeup(*row) for row in sorted(rows)]

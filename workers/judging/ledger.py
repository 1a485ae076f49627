"""The ledger of one job: verdicts and money in Postgres, rate limits and claims in Redis."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from redis import RedisError
from sqlalchemy.orm import Session

from purify.db import spending, verdicts
from purify.db.models.jobs import Job
from purify.pipelines.judges.llm.ledger.base import (
    Bill,
    Grant,
    Ledger,
    Reservation,
)
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.workers.judging.rate_limits import SharedRateLimits
from purify.workers.service import Service

_CLAIM_SECONDS = 3600

# A claim names its holder, and is void once the holder's own key has run out.
_CLAIM = """
redis.call('SET', ARGV[1], 1, 'PX', ARGV[2])
local won = {}
for index, key in ipairs(KEYS) do
    local holder = redis.call('GET', key)
    if not holder or holder == ARGV[1] or redis.call('EXISTS', holder) == 0 then
        redis.call('SET', key, ARGV[1], 'EX', ARGV[3])
        table.insert(won, index - 1)
    end
end
return won
"""
_RELEASE = """
for _, key in ipairs(KEYS) do
    if redis.call('GET', key) == ARGV[1] then redis.call('DEL', key) end
end
"""


def job_ledger(service: Service, job: Job) -> Ledger:
    return JobLedger(service, job)


class JobLedger(Ledger):
    remote = True
    waits = False

    def __init__(self, service: Service, job: Job) -> None:
        self._service, self._job = service, job
        self.cache: OwnerVerdictCache = OwnerVerdictCache(service, job)
        self.budget = JobBudget(service, job)
        self.limiter = SharedRateLimits(service.redis)

    def record(self, notes: Mapping[str, Note], bills: Sequence[Bill]) -> None:
        """These are paid for, so they are worth waiting for Postgres to come back."""
        for attempt in self._service.patiently:
            with attempt, self._service.transaction() as session:
                self.cache.store(session, notes)
                if bills:
                    spending.pay(session, self._job, bills)

    def close(self) -> None:
        self.cache.close()


class JobBudget:
    def __init__(self, service: Service, job: Job) -> None:
        self._service, self._job = service, job

    def reserve(self, reservation: Reservation, budget: float) -> Grant:
        with self._service.transaction() as session:
            return spending.reserve(session, self._job, reservation, budget)


class OwnerVerdictCache:
    """While Redis is away, nothing is claimed."""

    def __init__(self, service: Service, job: Job) -> None:
        self._service, self._job = service, job
        # Without the cache, a job still finds its own verdicts when a step is run again.
        self._prefix = "" if service.settings.llm.cache else f"{job.id.hex}:"
        self._holder = f"purify:asker:{uuid4().hex}"
        self._life_ms = int(service.settings.lease_seconds * 1000)
        self._closed = threading.Event()
        self._heartbeat_started = threading.Lock()

    def recall(self, keys: Collection[str]) -> dict[str, Note]:
        with self._service.transaction() as session:
            notes = verdicts.read(session, self._job.owner, [self._prefix + key for key in keys])
        return {key.removeprefix(self._prefix): note for key, note in notes.items()}

    def store(self, session: Session, notes: Mapping[str, Note]) -> None:
        named = {self._prefix + key: note for key, note in notes.items()}
        verdicts.write(session, self._job, named)

    def claim(self, keys: Collection[str]) -> Collection[str]:
        if self._heartbeat_started.acquire(blocking=False):
            threading.Thread(target=self._stay_alive, name="claims", daemon=True).start()
        wanted = list(keys)
        try:
            won = self._run(
                _CLAIM, self._claims(wanted), self._holder, self._life_ms, _CLAIM_SECONDS
            )
        except RedisError:
            return keys
        return [wanted[index] for index in won]

    def release(self, keys: Collection[str]) -> None:
        with suppress(RedisError):
            self._run(_RELEASE, self._claims(keys), self._holder)

    def close(self) -> None:
        self._closed.set()

    def _claims(self, keys: Collection[str]) -> list[str]:
        return [f"purify:claim:{self._job.owner}:{self._prefix}{key}" for key in keys]

    def _run(self, script: str, keys: list[str], *arguments: str | float) -> Any:
        return self._service.redis.eval(script, len(keys), *keys, *arguments)

    def _stay_alive(self) -> None:
        while not self._closed.wait(self._life_ms / 4000):
            with suppress(RedisError):
                self._service.redis.set(self._holder, 1, px=self._life_ms)

"""The ledger of one machine. Verdicts and rate limits are its home's; the budget is one run's."""

import threading
import time
from collections.abc import Collection, Mapping, Sequence

import orjson

from purify.pipelines.judges.llm.ledger.base import (
    Bill,
    Grant,
    Ledger,
    Reservation,
    grant,
    next_turn,
)
from purify.pipelines.judges.llm.ledger.database import Database
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.ledger.presence import Presence

_AMONG_KEYS = "key IN (SELECT value FROM json_each(?))"


class LocalLedger(Ledger):
    remote = False
    waits = True

    def __init__(self, *, cache: bool = True) -> None:
        """Without `cache`, verdicts last as long as this object."""
        self._database = Database()
        self.cache: LocalVerdictCache = LocalVerdictCache(self._database, lasting=cache)
        self.budget: RunBudget = RunBudget()
        self.limiter = LocalRateLimiter(self._database)

    def record(self, notes: Mapping[str, Note], bills: Sequence[Bill]) -> None:
        self.budget.charge(bills)
        self.cache.store(notes)

    def close(self) -> None:
        self.cache.close()
        self._database.close()


class LocalVerdictCache:
    def __init__(self, database: Database, *, lasting: bool) -> None:
        self._database, self._lasting = database, lasting
        self._table = "verdicts" if lasting else "passing"
        self._presence: Presence | None = None

    def recall(self, keys: Collection[str]) -> dict[str, Note]:
        query = f"SELECT key, note FROM {self._table} WHERE {_AMONG_KEYS}"
        with self._database.transaction() as sql:
            rows = sql.execute(query, [_listed(keys)]).fetchall()
        return {key: orjson.loads(note) for key, note in rows}

    def store(self, notes: Mapping[str, Note]) -> None:
        rows = [(key, orjson.dumps(note)) for key, note in notes.items()]
        with self._database.transaction() as sql:
            sql.executemany(f"REPLACE INTO {self._table} VALUES (?, ?)", rows)

    def claim(self, keys: Collection[str]) -> Collection[str]:
        if not self._lasting:
            return keys
        with self._database.transaction() as sql:
            try:
                own = self._presence = self._presence or Presence(
                    self._database.path.with_name("asking")
                )
            except OSError:
                return keys  # The home cannot be written, so no other run would find the verdicts.
            sql.execute("BEGIN IMMEDIATE")
            query = f"SELECT key, holder FROM claims WHERE {_AMONG_KEYS}"
            holders = dict(sql.execute(query, [_listed(keys)]))
            others = set()
            for holder in set(holders.values()) - {own.name}:
                if own.sees(holder):
                    others.add(holder)
                else:
                    sql.execute("DELETE FROM claims WHERE holder = ?", [holder])
            free = [key for key in keys if holders.get(key) not in others]
            sql.executemany("REPLACE INTO claims VALUES (?, ?)", [(key, own.name) for key in free])
        return free

    def release(self, keys: Collection[str]) -> None:
        if self._presence:
            query = f"DELETE FROM claims WHERE {_AMONG_KEYS} AND holder = ?"
            with self._database.transaction() as sql:
                sql.execute(query, [_listed(keys), self._presence.name])

    def close(self) -> None:
        if self._presence:
            self._presence.close()
            self._presence = None


class RunBudget:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spent = 0.0
        self._reservations: dict[str, float] = {}

    def reserve(self, reservation: Reservation, budget: float) -> Grant:
        with self._lock:
            self._reservations.pop(reservation.id, None)
            answer = grant(
                reservation, budget, spent=self._spent, reserved=sum(self._reservations.values())
            )
            if answer == "granted":
                self._reservations[reservation.id] = reservation.most
        return answer

    def charge(self, bills: Sequence[Bill]) -> None:
        with self._lock:
            for bill in bills:
                self._spent += (bill.usage.dollars or 0) + bill.unseen
                self._reservations.pop(bill.reservation or "", None)


class LocalRateLimiter:
    def __init__(self, database: Database) -> None:
        self._database = database

    def turn(self, limit: str, seconds: float) -> float:
        with self._database.transaction() as sql:
            sql.execute("BEGIN IMMEDIATE")
            row = sql.execute("SELECT free_at FROM turns WHERE name = ?", [limit]).fetchone()
            start = next_turn(row[0] if row else 0, time.time())
            sql.execute("REPLACE INTO turns VALUES (?, ?)", [limit, start + seconds])
        return start - time.time()


def _listed(keys: Collection[str]) -> str:
    return orjson.dumps(list(keys)).decode()

"""The ledger of one machine, in SQLite. The budget is that of one run."""

import logging
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_fixed

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import home
from purify.pipelines.judges.llm.ledger.base import Bill, Grant, Reservation, grant, next_turn
from purify.pipelines.judges.llm.ledger.notes import Note

_SCHEMA = """
CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, note BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS turns (name TEXT PRIMARY KEY, free_at REAL NOT NULL);
CREATE TEMP TABLE passing (key TEXT PRIMARY KEY, note BLOB NOT NULL) WITHOUT ROWID;
"""


class LocalLedger:
    remote = False
    waits = True

    def __init__(self, *, cache: bool = True) -> None:
        """Without `cache`, verdicts last as long as this object."""
        self._path = home() / "ledger-1.sqlite"
        self._table = "verdicts" if cache else "passing"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._spent = 0.0
        self._reservations: dict[str, float] = {}

    def recall(self, keys: Collection[str]) -> dict[str, Note]:
        query = f"SELECT key, note FROM {self._table} WHERE key IN (SELECT value FROM json_each(?))"
        with self._database() as database:
            rows = database.execute(query, [orjson.dumps(list(keys)).decode()]).fetchall()
        return {key: orjson.loads(note) for key, note in rows}

    def record(self, notes: Mapping[str, Note], bills: Sequence[Bill]) -> None:
        rows = [(key, orjson.dumps(note)) for key, note in notes.items()]
        with self._database() as database:
            for bill in bills:
                self._spent += (bill.usage.dollars or 0) + bill.unseen
                self._reservations.pop(bill.reservation or "", None)
            database.executemany(f"REPLACE INTO {self._table} VALUES (?, ?)", rows)

    def claim(self, keys: Collection[str]) -> Collection[str]:
        return keys  # A run asks from one process.

    def release(self, keys: Collection[str]) -> None:
        pass

    def reserve(self, reservation: Reservation, budget: float) -> Grant:
        with self._lock:
            self._reservations.pop(reservation.id, None)
            answer = grant(
                reservation, budget, spent=self._spent, reserved=sum(self._reservations.values())
            )
            if answer == "granted":
                self._reservations[reservation.id] = reservation.most
        return answer

    def turn(self, limit: str, seconds: float) -> float:
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            row = database.execute("SELECT free_at FROM turns WHERE name = ?", [limit]).fetchone()
            start = next_turn(row[0] if row else 0, time.time())
            database.execute("REPLACE INTO turns VALUES (?, ?)", [limit, start + seconds])
        return start - time.time()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or _connect(self._path)
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                raise SettingsError(
                    f"cannot keep verdicts in {self._path} ({error}): "
                    "free some space, delete that file, or set PURIFY_HOME to another folder"
                ) from None


def _connect(path: Path) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        name = str(path)
    except OSError as error:
        logging.getLogger("purify").warning(
            "verdicts will not outlast this run, since %s cannot be written (%s): set PURIFY_HOME",
            path,
            error.strerror,
        )
        name = ""
    connection = sqlite3.connect(name, timeout=60, check_same_thread=False)
    try:
        _use_write_ahead_log(connection)
        connection.executescript(f"PRAGMA synchronous = NORMAL; {_SCHEMA}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, sqlite3.Error) and error.sqlite_errorcode == sqlite3.SQLITE_BUSY


@retry(
    retry=retry_if_exception(_is_busy),
    stop=stop_after_attempt(100),
    wait=wait_fixed(0.05),
    reraise=True,
)
def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """The switch ignores the time-out, and fails if another run is making the same file."""
    connection.execute("PRAGMA journal_mode = WAL")

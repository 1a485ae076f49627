"""The SQLite file that all runs with one home share."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tenacity import retry, retry_if_exception, stop_after_attempt, wait_fixed

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import home

_SCHEMA = """
CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, note BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS turns (name TEXT PRIMARY KEY, free_at REAL NOT NULL);
CREATE TABLE IF NOT EXISTS claims (key TEXT PRIMARY KEY, holder TEXT NOT NULL) WITHOUT ROWID;
CREATE TEMP TABLE passing (key TEXT PRIMARY KEY, note BLOB NOT NULL) WITHOUT ROWID;
"""


class Database:
    def __init__(self) -> None:
        self.path = home() / "ledger-1.sqlite"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or _connect(self.path)
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                raise SettingsError(
                    f"cannot keep verdicts in {self.path} ({error}): "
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
    """Retried, since this pragma ignores the time-out if another run is creating the same file."""
    connection.execute("PRAGMA journal_mode = WAL")

"""What a run has done so far, kept so that the same command can go on from there."""

import fcntl
import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from purify.pipelines.core.errors import PurifyError, SettingsError
from purify.pipelines.core.home import home
from purify.pipelines.runner.journal import Journal, Place
from purify.pipelines.runner.remote import is_url
from purify.pipelines.runner.sources import describe

KEPT_DAYS = 30
"""A record that no run has used for this long is removed, unless its output folder still exists."""
_SAVE_SECONDS = 0.5
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS finished (key TEXT PRIMARY KEY, output TEXT, tally TEXT);
CREATE TABLE IF NOT EXISTS failures (key TEXT, source INTEGER, line BLOB);
CREATE INDEX IF NOT EXISTS failures_key ON failures (key, source);
DROP TABLE IF EXISTS parts; -- Where 0.1.0 kept its pieces, which no other version can use.
CREATE TABLE IF NOT EXISTS pieces (
    key TEXT, source INTEGER, number INTEGER, lasting INTEGER,
    start INTEGER, size INTEGER, checksum INTEGER,
    PRIMARY KEY (key, source, number)
);
CREATE TABLE IF NOT EXISTS inputs (
    name TEXT PRIMARY KEY, stamp TEXT, size INTEGER, digest TEXT, version TEXT
);
CREATE TABLE IF NOT EXISTS outputs (
    name TEXT PRIMARY KEY, origin TEXT, recipe TEXT, stamp TEXT, change TEXT
);
"""
_PLACES = "SELECT start, size, checksum FROM pieces WHERE key = ? AND source = ?"


def key_of(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


class Checkpoint:
    """A key stands for one output file with all that shapes it: inputs, options and judge.

    It lies in Purify's home, so that the output folder holds the corpus and nothing else.
    """

    def __init__(self, command: list[str], name: str | None) -> None:
        """`command` tells this run from others. With none, nothing outlives the run."""
        self._lock: IO[bytes] | None = None
        self.key: str | None = None
        """None if nothing outlives the run."""
        self.was_killed = False
        """Whether a run of this command has ever died without closing it."""
        self._next_save = 0.0
        self._journal = Journal(None)
        try:
            self.database = self._open(key_of(command), name) if command else _connect("")
            if command:
                self.key = key_of(command)
                self._journal = Journal(home() / "runs" / f"{self.key}.pieces")
        except (OSError, sqlite3.Error) as error:
            logging.getLogger("purify").warning(
                "this run cannot be resumed, as %s cannot be written (%s): set PURIFY_HOME",
                home(),
                error,
            )
            self.database = _connect("")

    def keep_with(self, folder: str) -> None:
        """Only this record says which of the folder's files --sync may remove."""
        if self._lock and not self._lock.tell():
            with suppress(OSError):
                os.write(self._lock.fileno(), os.fsencode(folder))

    def keep_only(self, keys: set[str]) -> None:
        """Unfinished work for other inputs or settings would only fill the disk."""
        for (key,) in self._run("SELECT DISTINCT key FROM pieces").fetchall():
            if key not in keys:
                self._run("DELETE FROM pieces WHERE key = ?", key)
        self._cut_journal()

    def finished(self, key: str) -> tuple[str | None, dict[str, Any]] | None:
        """The stamp that the output had, and its stats. An output that was dropped has no stamp."""
        row = self._run("SELECT output, tally FROM finished WHERE key = ?", key).fetchone()
        return row and (row[0], json.loads(row[1]))

    def finish(self, key: str, stamp: str | None, stats: dict[str, Any]) -> None:
        self._run("REPLACE INTO finished VALUES (?, ?, ?)", key, stamp, json.dumps(stats))

    def begin(self, key: str) -> None:
        self._run("DELETE FROM finished WHERE key = ?", key)
        self._run("DELETE FROM failures WHERE key = ?", key)

    def has_piece(self, key: str, source: int, number: int) -> bool:
        place = self._run(f"{_PLACES} AND number = ? AND lasting", key, source, number).fetchone()
        with _in_home():
            return place is not None and self._journal.read(Place(*place)) is not None

    def piece(self, key: str, source: int, number: int) -> bytes:
        return self._read(self._run(f"{_PLACES} AND number = ?", key, source, number).fetchone())

    def pieces(self, key: str, source: int) -> Iterator[bytes]:
        return map(self._read, self._run(f"{_PLACES} ORDER BY number", key, source))

    def add_piece(self, key: str, source: int, number: int, result: bytes, lasting: bool) -> None:
        with _in_home():
            row = (key, source, number, lasting, *self._journal.add(result))
        self._run("REPLACE INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def drop_pieces(self, key: str) -> None:
        self._run("DELETE FROM pieces WHERE key = ?", key)
        self._cut_journal()

    def failures(self, key: str) -> Iterator[bytes]:
        query = "SELECT line FROM failures WHERE key = ? ORDER BY source, rowid"
        return (line for (line,) in self._run(query, key))

    def add_failure(self, key: str, source: int, line: bytes) -> None:
        self._run("INSERT INTO failures VALUES (?, ?, ?)", key, source, line)

    def drop_failures(self, key: str, source: int) -> None:
        self._run("DELETE FROM failures WHERE key = ? AND source = ?", key, source)

    def save(self, *, at_once: bool) -> None:
        """A commit for every piece would cost more than doing the last few again after a kill."""
        if at_once or time.monotonic() >= self._next_save:
            self.database.commit()
            self._next_save = time.monotonic() + _SAVE_SECONDS

    def close(self) -> None:
        try:
            self.database.commit()
            self.database.executescript("PRAGMA incremental_vacuum")
        finally:
            self._journal.close()
            self.database.close()
            if self._lock:
                with self._lock, suppress(OSError):
                    os.utime(self._lock.fileno())

    def _read(self, place: tuple[int, int, int]) -> bytes:
        with _in_home():
            if (data := self._journal.read(Place(*place))) is None:
                raise OSError("a saved piece changed during the run")
        return data

    def _cut_journal(self) -> None:
        (end,) = self._run("SELECT max(start + size) FROM pieces").fetchone()
        with _in_home():
            self._journal.cut(end or 0)

    def _run(self, query: str, *values: Any) -> sqlite3.Cursor:
        return self.database.execute(query, values)

    def _open(self, key: str, name: str | None) -> sqlite3.Connection:
        folder = home() / "runs"
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self._lock = _locked(folder / f"{key}.lock")
        if not self._lock:
            raise SettingsError(f"another `purify clean` is writing to {name}")
        os.utime(self._lock.fileno())
        with suppress(OSError):
            _remove_old_records(folder)
        path = folder / f"{key}.v1.sqlite"
        if os.path.exists(f"{path}-wal"):
            (folder / f"{key}.killed").touch()
        self.was_killed = (folder / f"{key}.killed").exists()
        try:
            return _connect(path)
        except sqlite3.DatabaseError as error:
            # A full or failing disk says nothing about the record, which may hold days of work.
            if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise
        _remove_record(folder, key)
        return _connect(path)


def claims_of(folder: str) -> Path:
    return home() / "runs" / f"{key_of(folder)}.claims.sqlite"


def is_running(key: str) -> bool:
    if lock := _locked(home() / "runs" / f"{key}.lock"):
        lock.close()
    return lock is None


@contextmanager
def _in_home() -> Iterator[None]:
    """Name the home folder in an OSError, which would otherwise be reported as the output's."""
    try:
        yield
    except OSError as error:
        raise unkept(describe(error)) from None


def unkept(cause: str) -> PurifyError:
    return PurifyError(f"cannot keep the run's progress in {home()}: {cause}")


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _locked(path: Path) -> IO[bytes] | None:
    """None if a living run holds it. Its time of change is when the record was last used."""
    lock = open(path, "ab")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def _remove_old_records(folder: Path) -> None:
    """Once a day, since a script that cleans a file at a time leaves a great many."""
    swept = folder / "swept"
    if swept.exists() and _days_old(swept) < 1:
        return
    swept.touch()
    for path in folder.glob("*.lock"):
        if _days_old(path) > KEPT_DAYS and not _has_folder(path) and (lock := _locked(path)):
            with lock:
                _remove_record(folder, path.stem)
                claims_of(os.fsdecode(path.read_bytes())).unlink(missing_ok=True)
                path.unlink()


def _has_folder(lock: Path) -> bool:
    folder = os.fsdecode(lock.read_bytes())
    return is_url(folder) or os.path.isdir(folder)


def _remove_record(folder: Path, key: str) -> None:
    for kind in ("pieces", "killed"):
        (folder / f"{key}.{kind}").unlink(missing_ok=True)
    for suffix in ("-wal", "-journal", "-shm", ""):
        (folder / f"{key}.v1.sqlite{suffix}").unlink(missing_ok=True)


def _days_old(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / 86400

"""Postgres with pgvector, on loopback."""

import contextlib
import shutil
import signal
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import psutil
import psycopg
from psycopg import sql

from purify.pipelines.core.errors import ServiceError
from purify.workers.stack.account import Account, account_for
from purify.workers.stack.child import Child, is_alive
from purify.workers.stack.ports import LOOPBACK
from purify.workers.stack.private import write_private
from purify.workers.stack.server import Server

_USER = "purify"
# The caller's PGPORT, PGDATA or locale must not reach the server, nor should their secrets.
_ENV = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}
# Text search needs to know the letters outside ASCII. Systems name such a locale differently.
_CHARACTER_TYPES = ("C.UTF-8", "en_US.UTF-8", "C")


class Postgres(Server):
    name = "postgres"

    def __init__(
        self,
        programs: Path,
        folder: Path,
        *,
        log: Path | None = None,
        settings: Mapping[str, str | int] | None = None,
    ) -> None:
        """`settings` are Postgres's own, and outrank postgresql.conf."""
        super().__init__(programs, folder, log=log)
        self.data = self.folder / "data"
        self._settings = settings or {}

    def url(self, database: str = "purify") -> str:
        return f"postgresql://{_USER}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def answers(self) -> bool:
        try:
            psycopg.connect(self.url("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error) and self.child and self.child.running:
                raise ServiceError(
                    f"Postgres refuses the password in {self.folder / 'password'}. "
                    "Put back the one that its data was made with."
                ) from None
            return False
        return True

    def create_database(self, name: str = "purify") -> str:
        """The URL of the database, which is made if it is missing."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            known = connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name])
            if not known.fetchone():
                connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return self.url(name)

    @cached_property
    def _account(self) -> Account:
        return account_for(self.programs, self.folder)

    def _prepare(self) -> Child:
        if not self.data.exists():
            self._initialise()
        self._account.take(self.data)
        self._drop_stale_lock()
        settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            # A socket's path holds only 107 bytes.
            "unix_socket_directories": "",
            # By default a failed statement is logged with its row, which may be a document's text.
            "log_error_verbosity": "terse",
            **self._settings,
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        return Child(
            self.name,
            self._account.command("postgres", "-D", self._account.folder / self.data.name, *flags),
            log=self.log,
            pid_file=self._pid_file,
            env=_ENV,
            # Its "fast" shutdown. On SIGTERM it would wait for every client to leave.
            stop_signal=signal.SIGINT,
        )

    def _initialise(self) -> None:
        # Made aside and renamed, so that an interrupted start leaves no half-made database.
        draft, password = self.folder / "data.new", self.folder / "password.new"
        write_private(password, self.password)
        self._account.take(password)
        try:
            for character_type in _CHARACTER_TYPES:
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(mode=0o700)
                self._account.take(draft)
                done = self._initdb(draft, password, character_type)
                if "invalid locale name" not in done.stderr:
                    break
        finally:
            password.unlink()
        if done.returncode:
            raise ServiceError(f"Postgres could not make {self.data}: {done.stderr.strip()}")
        draft.rename(self.data)

    def _initdb(
        self, data: Path, password: Path, character_type: str
    ) -> subprocess.CompletedProcess[str]:
        command = self._account.command(
            "initdb",
            f"--pgdata={self._account.folder / data.name}",
            f"--username={_USER}",
            f"--pwfile={self._account.folder / password.name}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            # Built in, so that an upgrade of the system cannot change the order of an index.
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            f"--lc-ctype={character_type}",
            "--set=jit=off",
            "--set=shared_buffers=256MB",
            *(["--no-sync"] if self._settings.get("fsync") == "off" else []),
        )
        return subprocess.run(
            command, env=_ENV, capture_output=True, text=True, errors="replace", cwd="/"
        )

    def _drop_stale_lock(self) -> None:
        """After a crash, Postgres mistakes any process that has its old number for itself."""
        lock = self.data / "postmaster.pid"
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
            holder = psutil.Process(int(lock.read_text().partition("\n")[0]))
            if not is_alive(holder) or holder.name() != "postgres":
                lock.unlink()

"""Starts the whole service in the home folder. Its processes inherit our environment."""

import fcntl
import json
import os
import secrets
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy.exc import DBAPIError

from purify.db import keys
from purify.db.migrate import upgrade
from purify.pipelines.core.errors import ServiceError, SettingsError
from purify.pipelines.core.home import home
from purify.workers.operations.checks import cause, http_status
from purify.workers.operations.doctor import examine
from purify.workers.scheduler.wakeups import QUEUES, live_workers
from purify.workers.search.index.vectors import fit_index
from purify.workers.service import Service
from purify.workers.settings import ServiceSettings
from purify.workers.stack import programs
from purify.workers.stack.child import Child, end_leftover
from purify.workers.stack.ports import LOOPBACK, free_port, listen
from purify.workers.stack.postgres import Postgres
from purify.workers.stack.private import write_private
from purify.workers.stack.redis import Redis
from purify.workers.stack.supervisor import Supervisor
from purify.workers.upgrade.jobs import upgrade_jobs

DEFAULT_PORT = 8080
_FLOWER_PORT = 5555
_START_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class StackPlan:
    host: str = LOOPBACK
    port: int = DEFAULT_PORT
    workers: int = 1

    @property
    def is_usual(self) -> bool:
        """A service on another port is a second one, which leaves the usual ports to the first."""
        return self.port == DEFAULT_PORT


@dataclass(frozen=True, kw_only=True)
class Addresses:
    """What service.json holds."""

    version: int = 1
    url: str
    api_key: str
    database_url: str
    redis_url: str
    storage_url: str
    flower_url: str
    flower_password: str


class LocalStack:
    def __init__(self, plan: StackPlan, supervisor: Supervisor, say: Callable[[str], None]) -> None:
        self._plan = plan
        self._home = home()
        self._supervisor = supervisor
        self._say = say

    @contextmanager
    def running(self) -> Iterator[Addresses]:
        """Entered once everything answers."""
        with self._hold_home():
            try:
                yield self._start()
            finally:
                self._supervisor.stop()

    @contextmanager
    def _hold_home(self) -> Iterator[None]:
        # Open to pass through, for Postgres's user; what is in it is private.
        self._home.mkdir(mode=0o711, parents=True, exist_ok=True)
        (self._home / "run").mkdir(mode=0o700, exist_ok=True)
        with open(self._home / "run" / "up.lock", "a+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                raise SettingsError(
                    f"`purify up` already runs in {self._home}, as process {lock.read()}. "
                    "Stop it, or give this one another --home and --port."
                ) from None
            lock.truncate(0)
            lock.write(str(os.getpid()))
            lock.flush()
            yield

    def _start(self) -> Addresses:
        for pid_file in (self._home / "run").glob("*.pid"):
            end_leftover(pid_file)
        host, port = self._plan.host, self._api_port()
        flower_port = free_port(_FLOWER_PORT if self._plan.is_usual else None)
        self._start_servers()
        settings = ServiceSettings.from_env()
        if not os.environ.get("PURIFY_STORAGE_URL"):
            Path(settings.storage_url).mkdir(mode=0o700, exist_ok=True)
        kept = self._last_addresses()
        with closing(Service(settings)) as service:
            _prepare(service)
            upgrade_jobs(service, self._say)
            addresses = Addresses(
                url=f"http://{_reachable(host)}:{port}",
                api_key=self._first_key(service, kept.get("api_key")),
                database_url=settings.database_url,
                redis_url=settings.redis_url,
                storage_url=_absolute(settings.storage_url),
                flower_url=f"http://{LOOPBACK}:{flower_port}",
                flower_password=os.environ.get("PURIFY_FLOWER_PASSWORD")
                or kept.get("flower_password")
                or secrets.token_hex(12),
            )
            write_private(self._home / "service.json", json.dumps(asdict(addresses), indent=2))
            children = self._children(addresses, port, flower_port)
            for child in children:
                self._supervisor.start(child)
            self._wait_for(addresses, service, [c for c in children if "worker" in c.command])
        return addresses

    def _api_port(self) -> int:
        host, port = self._plan.host, self._plan.port or free_port()
        try:
            listen(host, port).close()
        except OSError as error:
            why = str(error.strerror).partition(" (")[0]
            raise SettingsError(
                f"cannot listen on port {port} of {host} ({why}): choose another --port or --host"
            ) from None
        return port

    def _start_servers(self) -> None:
        """Start those that the environment does not name, and name them there."""
        logs = self._home / "logs"
        if not os.environ.get("PURIFY_DATABASE_URL"):
            postgres = Postgres(
                self._programs(),
                self._home / "postgres",
                log=logs / "postgres.log",
                # Each process has a pool of at most 12.
                settings={"max_connections": 60 + 12 * (self._plan.workers + 4)},
            )
            self._supervisor.start(postgres)
            os.environ["PURIFY_DATABASE_URL"] = postgres.create_database()
        if not os.environ.get("PURIFY_REDIS_URL"):
            redis = Redis(self._programs(), self._home / "redis", log=logs / "redis.log")
            self._supervisor.start(redis)
            os.environ["PURIFY_REDIS_URL"] = redis.url()

    def _programs(self) -> Path:
        folder = self._home / "programs"
        notice = f"Installing Postgres, pgvector and Redis into {folder} (once, about 55 MB)"
        return programs.install(folder, announce=lambda: self._say(notice))

    def _last_addresses(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self._home / "service.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _first_key(self, service: Service, kept: str | None) -> str:
        given = os.environ.get("PURIFY_API_KEY", "").strip()
        if not (given.isascii() and given.isprintable()):
            raise SettingsError("PURIFY_API_KEY must be printable ASCII, to fit in an HTTP header")
        secret = given or kept or keys.new_secret()
        with service.transaction() as session:
            if keys.ensure_key(session, secret).revoked_at is None:
                return secret
            if given:
                raise SettingsError("PURIFY_API_KEY was revoked: set a new one, or unset it")
            self._say("The key kept in the home folder was revoked, so here is a new one.")
            secret = keys.new_secret()
            keys.ensure_key(session, secret)
        return secret

    def _children(self, addresses: Addresses, port: int, flower_port: int) -> list[Child]:
        commands = {
            "api": [
                *("api", f"--host={self._plan.host}", f"--port={port}"),
                *(() if self._plan.is_usual else ("--nplt-port=0", "--rdt-port=0")),
            ],
            **{
                f"worker-{number + 1}": ["worker", "--queue=purify"]
                for number in range(self._plan.workers)
            },
            "worker-index": ["worker", "--queue=index"],
            "sweeper": ["sweeper"],
            "flower": ["flower", f"--port={flower_port}"],
        }
        env = {
            "PURIFY_FLOWER_URL": addresses.flower_url,
            **os.environ,
            "PURIFY_FLOWER_PASSWORD": addresses.flower_password,
        }
        return [
            Child(
                name,
                # -P: a folder named purify in the working directory must not be imported.
                [sys.executable, "-P", "-m", "purify", *arguments],
                log=self._home / "logs" / f"{name}.log",
                pid_file=self._home / "run" / f"{name}.pid",
                env=env,
            )
            for name, arguments in commands.items()
        ]

    def _wait_for(self, addresses: Addresses, service: Service, workers: list[Child]) -> None:
        waiting: dict[str, Callable[[], bool]] = {
            "api": lambda: http_status(f"{addresses.url}/healthz") == 200,
            "flower": lambda: http_status(f"{addresses.flower_url}/healthcheck") == 200,
            **{child.name: partial(_is_working, child, service) for child in workers},
        }
        deadline = time.monotonic() + _START_SECONDS
        while waiting := {name: ready for name, ready in waiting.items() if not ready()}:
            self._supervisor.check_started()
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"no answer from {', '.join(waiting)} within {_START_SECONDS} s: "
                    f"see {self._home / 'logs'}"
                )
            time.sleep(0.1)


def _prepare(service: Service) -> None:
    for name, finding in examine(["postgres", "pgvector", "redis", "storage"], service):
        if finding.level == "FAIL":
            raise SettingsError(f"{name}: {finding.text}\n{finding.advice}")
    try:
        upgrade(service.engine)
    except DBAPIError as error:
        raise SettingsError(
            f"cannot migrate the database: {cause(error)}\n"
            "Its user must own it, and a superuser must have run: CREATE EXTENSION vector"
        ) from None
    with service.transaction() as session:
        fit_index(session)


def _is_working(worker: Child, service: Service) -> bool:
    ending = f"-{worker.pid}@{socket.gethostname()}"
    return any(n.endswith(ending) for queue in QUEUES for n in live_workers(service.redis, queue))


def _reachable(host: str) -> str:
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host


def _absolute(storage_url: str) -> str:
    return storage_url if "://" in storage_url else str(Path(storage_url).expanduser().absolute())

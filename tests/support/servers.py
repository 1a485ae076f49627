"""Real Postgres and Redis, as fixtures and, for benchmarks, as plain functions.

Other plugins import this one before pytest does: PYTEST_DONT_REWRITE
"""

import contextlib
import itertools
import os
import tempfile
from pathlib import Path

import pytest

# Outside the checkout and kept between runs, so that the programs are fetched once.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "purify-tests"

_numbers = itertools.count(1)
_REDIS_DATABASES = 2048


def server_programs():
    """The folder that holds postgres, pg_dump, psql, redis-server and the rest."""
    from purify.workers.stack.programs import install

    return install(CACHE / "servers")


def share_programs(home):
    """Spare `purify up --home HOME` its download."""
    server_programs()
    home.mkdir(parents=True, exist_ok=True)
    (home / "programs").symlink_to(CACHE / "servers")


@contextlib.contextmanager
def running_postgres(*, durable=False):
    """A Postgres of one's own. Measurements of speed want `durable`, which keeps fsync on."""
    from purify.workers.stack.postgres import Postgres

    settings = {"max_connections": 300} | ({} if durable else {"fsync": "off"})
    with (
        tempfile.TemporaryDirectory(prefix="purify-postgres-") as folder,
        Postgres(server_programs(), Path(folder), settings=settings) as server,
    ):
        yield server


@contextlib.contextmanager
def running_redis():
    from purify.workers.stack.redis import Redis

    with (
        tempfile.TemporaryDirectory(prefix="purify-redis-") as folder,
        Redis(server_programs(), Path(folder), databases=_REDIS_DATABASES) as server,
    ):
        yield server


def fresh_database(postgres):
    """The URL of a new, empty database."""
    return postgres.create_database(f"test_{next(_numbers)}")


def fresh_redis(redis):
    """The URL of an empty Redis database that nothing else uses."""
    return redis.url(next(_numbers) % _REDIS_DATABASES)


@pytest.fixture(scope="session")
def postgres():
    """Shared by the whole process. To stop or kill one, use `running_postgres`."""
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with running_redis() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    return fresh_database(postgres)


@pytest.fixture
def redis_url(redis_server):
    return fresh_redis(redis_server)

"""The three things that every process of the service shares: Postgres, Redis and the store."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy import Select, true, tuple_
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session, sessionmaker
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from purify.db.engine import make_engine
from purify.db.store import Store
from purify.pipelines.core.errors import SettingsError
from purify.workers.scheduler import dispatch, wakeups
from purify.workers.settings import ServiceSettings

T = TypeVar("T")
DATABASE_AWAY = (OperationalError, PoolTimeout)


class Service:
    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.engine = make_engine(
            settings.database_url, idle_seconds=max(settings.lease_seconds, 5)
        )
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        try:
            # Nothing in Redis is worth waiting for: whoever needs it has another way.
            self.redis = Redis.from_url(
                settings.redis_url,
                socket_connect_timeout=2,
                socket_timeout=5,
                retry=Retry(NoBackoff(), 1),
            )
        except ValueError:
            raise SettingsError("PURIFY_REDIS_URL must look like redis://:PASSWORD@HOST") from None
        self.dispatcher = dispatch.Dispatcher(self.redis)
        self.store = Store(settings.storage_url)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commits when the block ends, and only then wakes the workers for the steps it added.

        Never hold one over an LLM call or a large file.
        """
        with self._sessions.begin() as session:
            yield session
            owners = dispatch.owners(session)
            chosen = self.dispatcher.choose(session, owners) if owners else []
        if chosen:
            wakeups.send(self.celery, chosen)

    def rows(self, query: Select[T], *order: Any) -> Iterator[T]:
        """By columns that tell them apart. No transaction is open while they are used."""
        after: Any = true()
        while True:
            with self.transaction() as session:
                rows = session.scalars(query.where(after).order_by(*order).limit(500)).all()
            if not rows:
                return
            yield from rows
            after = tuple_(*order) > tuple(getattr(rows[-1], column.key) for column in order)

    @property
    def patiently(self) -> Retrying:
        """Calls a function again while Postgres is away, for the length of a lease."""
        return Retrying(
            retry=retry_if_exception_type(DATABASE_AWAY),
            stop=stop_after_delay(self.settings.lease_seconds),
            wait=wait_fixed(0.5),
            reraise=True,
        )

    @cached_property
    def celery(self) -> Any:
        from purify.workers.scheduler.celery_app import make_app

        return make_app(self.settings.redis_url)

    def free_bytes(self) -> int | None:
        """On the store's disk, if it has one."""
        folder = Path(self.settings.storage_url.removeprefix("file://")).expanduser()
        return shutil.disk_usage(folder).free if folder.is_dir() else None

    def check_schema(self) -> None:
        from purify.db.migrate import mismatch

        try:
            why = mismatch(self.engine)
        except OperationalError as error:
            raise unreachable_database(error) from None
        if why:
            raise SettingsError(why)

    def close(self) -> None:
        if "celery" in self.__dict__:
            self.celery.close()
        self.redis.close()
        self.engine.dispose()


def unreachable_database(error: OperationalError) -> SettingsError:
    cause = str(error.orig).splitlines()[0]
    return SettingsError(
        f"cannot reach Postgres ({cause}): start `purify up`, or check PURIFY_DATABASE_URL"
    )

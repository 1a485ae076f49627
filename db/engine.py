"""Connects to Postgres."""

from typing import Any

import orjson
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from purify.pipelines.core.errors import SettingsError


def make_engine(url: str, *, idle_seconds: float = 60) -> Engine:
    """A transaction that idles for `idle_seconds` is ended, so a frozen process frees its locks."""
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or address.get_backend_name() not in ("postgres", "postgresql"):
        raise SettingsError("PURIFY_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DB")
    engine = create_engine(
        address.set(drivername="postgresql+psycopg"),
        pool_size=8,
        max_overflow=4,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"connect_timeout": 5, "client_encoding": "utf8"},
        json_serializer=orjson.dumps,
        json_deserializer=orjson.loads,
    )

    milliseconds = int(idle_seconds * 1000)
    # `tcp_user_timeout` covers a process that freezes while a large result is on its way to it.
    limits = ("idle_in_transaction_session_timeout", "tcp_user_timeout")

    def setting(scope: str) -> str:
        return "; ".join(f"SET {scope} {name} = {milliseconds}" for name in limits)

    @event.listens_for(engine, "connect", insert=True)
    def prepare(connection: Any, record: Any) -> None:
        # A pooler such as PgBouncer reports a made-up backend pid, which gives it away.
        (backend,) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        record.info["is_pooled"] = backend != connection.info.backend_pid
        if record.info["is_pooled"]:
            # The next transaction may run on another connection, so prepare no statements.
            connection.prepare_threshold = None
        else:
            connection.execute(setting("SESSION"))
        connection.commit()

    @event.listens_for(engine, "begin")
    def limit_transaction(connection: Connection) -> None:
        if connection.info["is_pooled"]:
            connection.exec_driver_sql(setting("LOCAL"))

    return engine


def try_writing(engine: Engine) -> None:
    """Raises if Postgres's disk is full, which no read and few small writes would show.

    The rows spill into a temporary file of 700 kB, so nothing is logged or left to vacuum.
    """
    with engine.begin() as connection:
        connection.exec_driver_sql("SET LOCAL work_mem = '64kB'")
        connection.exec_driver_sql("SELECT count(*) FROM generate_series(1, 50000)")


def storable(text: str) -> str:
    """`text` with what Postgres cannot hold, NUL and lone surrogates, replaced."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()

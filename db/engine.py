"""Connects to Postgres."""

from typing import Any

import orjson
from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from purify.pipelines.errors import SettingsError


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

    @event.listens_for(engine, "connect")
    def bound_idle_transactions(connection: Any, _record: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = {int(idle_seconds * 1000)}")
        connection.commit()

    return engine


def storable(text: str) -> str:
    """`text` with what Postgres cannot hold, NUL and lone surrogates, replaced."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()

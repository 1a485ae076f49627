"""Tells a fault of the surroundings, which will pass, from a fault of the work."""

from psycopg.errors import DiskFull
from redis import RedisError
from sqlalchemy import exc

from purify.pipelines.core.errors import StoreAway

DATABASE_FAULTS = (exc.OperationalError, exc.InternalError, exc.TimeoutError)
_PASSING = (OSError, StoreAway, RedisError, *DATABASE_FAULTS)
_S3_CLIENTS = ("botocore", "aiobotocore", "aiohttp")
_AWAY = "the database cannot be reached"


def is_transient(error: BaseException) -> bool:
    # The S3 clients are known by name, since importing them takes long and most never need them.
    return isinstance(error, _PASSING) or type(error).__module__.partition(".")[0] in _S3_CLIENTS


def describe(error: BaseException) -> str:
    """Safe for callers and logs: an exception's own message may quote a document or a password."""
    if isinstance(error, StoreAway):
        return "the bucket cannot be reached"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if is_database_full(error):
        return "the database's disk is full"
    if isinstance(error, exc.TimeoutError):
        return "the database has no free connection"
    if isinstance(error, exc.DBAPIError):
        # Postgres names each of its errors. One without a name never got an answer.
        is_answer = getattr(error.orig, "sqlstate", None)
        return f"the database says {type(error.orig).__name__}" if is_answer else _AWAY
    return type(error).__name__


def is_database_full(error: BaseException) -> bool:
    return isinstance(error, exc.DBAPIError) and isinstance(error.orig, DiskFull)

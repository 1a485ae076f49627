"""Tells a fault of the surroundings, which will pass, from a fault of the work."""

from redis import RedisError
from sqlalchemy import exc

DATABASE_FAULTS = (exc.OperationalError, exc.InternalError, exc.TimeoutError)
_PASSING = (OSError, RedisError, *DATABASE_FAULTS)
_S3_CLIENTS = ("botocore", "aiobotocore", "aiohttp")


def is_transient(error: BaseException) -> bool:
    # The S3 clients are known by name, since importing them takes long and most never need them.
    return isinstance(error, _PASSING) or type(error).__module__.partition(".")[0] in _S3_CLIENTS


def describe(error: BaseException) -> str:
    """Safe for callers and logs: an exception's own message may quote a document or a password."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return type(error).__name__

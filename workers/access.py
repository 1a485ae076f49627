"""Who may do what: keys, scopes, the request rate, and what an owner can see."""

import time
from typing import TypeVar
from uuid import UUID

from redis import RedisError
from sqlalchemy.orm import Session

from purify.db.keys import Caller, Scope, find_caller, is_revoked
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.workers.errors.refusals import Forbidden, NotFound, TooBusy, Unauthorized
from purify.workers.service import Service

Owned = TypeVar("Owned", File, Job, Batch)


def authenticate(service: Service, secret: str | None) -> Caller:
    """The key's holder. Each call counts as a request against the key's rate."""
    if not secret:
        raise Unauthorized("no API key: send the header `Authorization: Bearer KEY`")
    with service.transaction() as session:
        caller = find_caller(session, secret)
    if caller is None:
        raise Unauthorized("the API key is unknown or revoked")
    count_request(service, caller)
    return caller


def check_key(service: Service, caller: Caller) -> None:
    """For work that outlasts the moment in which its caller was authenticated."""
    with service.transaction() as session:
        if is_revoked(session, caller.key_id):
            raise Unauthorized("the API key has been revoked")


def require(caller: Caller, scope: Scope) -> None:
    if not caller.may(scope):
        raise Forbidden(f"this needs a key with the {scope} scope")


def owned(
    session: Session, table: type[Owned], caller: Caller, row_id: UUID, *, keep: bool = False
) -> Owned:
    """With `keep`, it cannot be deleted before the commit, so new rows may refer to it."""
    lock = {"read": True, "key_share": True, "of": table} if keep else None
    row = session.get(table, row_id, with_for_update=lock)
    if row is None or row.owner != caller.owner:
        raise NotFound(f"no such {table.__name__.lower()}: {row_id}")
    return row


def count_request(service: Service, caller: Caller) -> None:
    minute, second = divmod(int(time.time()), 60)
    counter = f"purify:requests:{caller.key_id}:{minute}"
    try:
        together = service.redis.pipeline()
        together.incr(counter)
        together.expire(counter, 120)
        count, _ = together.execute()
    except RedisError:
        return  # Uploads and downloads go on while Redis is away.
    if count > (limit := service.settings.max_requests_per_minute):
        raise TooBusy(
            f"more than {limit:,} requests a minute (PURIFY_MAX_REQUESTS_PER_MINUTE)", 60 - second
        )

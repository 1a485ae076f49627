"""Sends again whatever has no live lease. It keeps no state, and any number may run."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from redis import RedisError
from sqlalchemy import func, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from purify.db.migrate import mismatch
from purify.db.models.jobs import Step
from purify.pipelines.core.errors import SettingsError
from purify.workers.files import housekeeping
from purify.workers.scheduler import dispatch
from purify.workers.service import Service

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 1000
_READY = (~Step.held, Step.sent_at.is_(None), Step.due_at <= func.now())
_IN_REDIS = (~Step.held, Step.sent_at.is_not(None), Step.lease.is_(None))


def keep_sweeping(service: Service, stop: threading.Event) -> None:
    """Raises SettingsError once the schema is no longer this release's."""
    # Removing many files takes long, and must not delay the steps that wait for a sweep.
    tidying = (housekeeping.tidy, 60, service, stop)
    threading.Thread(target=_repeat, args=tidying, name="housekeeping", daemon=True).start()
    if why := _repeat(sweep, 1, service, stop):
        raise SettingsError(why)


def _repeat(
    chore: Callable[[Service], None], seconds: int, service: Service, stop: threading.Event
) -> str | None:
    while not stop.is_set():
        try:
            if why := mismatch(service.engine):
                return why
            # Every worker sweeps, but one at a time is enough.
            if service.redis.set(f"purify:turn:{chore.__name__}", 1, nx=True, ex=seconds):
                chore(service)
        except (DBAPIError, RedisError, OSError) as error:
            log.warning("cannot %s for now: %s", chore.__name__, type(error).__name__)
        except Exception:
            log.exception("cannot %s", chore.__name__)
        stop.wait(min(seconds / 2, 5))
    return None


def sweep(service: Service) -> None:
    with service.transaction() as session:
        clear_expired(session)
        _forget_lost(service, session)
        dispatch.owners(session).update(
            session.scalars(select(Step.owner).where(*_READY).distinct())
        )


def clear_expired(session: Session) -> None:
    expired = _change(
        session,
        select(Step.id).where(Step.lease.is_not(None), Step.lease_until < func.now()),
        lease=None,
        sent_at=None,
        priority=0,
        crashes=Step.crashes + 1,
    )
    if expired:
        log.warning("%d leases ran out; their steps will run again", len(expired))


def _forget_lost(service: Service, session: Session) -> None:
    """Mark as unsent the steps whose messages Redis has lost.

    If it holds fewer messages than were sent, the oldest are the lost ones, since it keeps their
    order. Sending again by age alone would fill a slow queue with copies.
    """
    is_old = Step.sent_at < func.now() - timedelta(seconds=service.settings.lease_seconds / 4)
    waiting = select(Step.queue, func.count()).where(*_IN_REDIS).group_by(Step.queue)
    for queue, count in session.execute(waiting).all():
        if (lost := count - service.redis.llen(queue)) > 0:
            old = select(Step.id).where(*_IN_REDIS, Step.queue == queue, is_old)
            _change(session, old.order_by(Step.sent_at), lost, sent_at=None)


def _change(session: Session, steps: Any, most: int = _MOST_AT_ONCE, **values: Any) -> list[int]:
    chosen = steps.limit(min(most, _MOST_AT_ONCE)).with_for_update(skip_locked=True)
    change = update(Step).where(Step.id.in_(chosen)).values(**values).returning(Step.id)
    return list(session.scalars(change, execution_options={"synchronize_session": False}))

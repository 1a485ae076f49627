"""Removes what is no longer needed. A chore that fails holds up no other."""

import logging
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, delete, exists, func, select, update
from sqlalchemy.orm import InstrumentedAttribute

from purify.db import spending
from purify.db.models.access import Token
from purify.db.models.conversations import Conversation
from purify.db.models.files import Batch, File, Trash
from purify.db.models.jobs import Job, Step
from purify.db.models.ledger import Budget, StoredReservation
from purify.workers.errors.faults import DATABASE_FAULTS, describe
from purify.workers.files import retention
from purify.workers.service import Service

log = logging.getLogger(__name__)

_STALE_DRAFT_SECONDS = 6 * 3600
_RETRY_SECONDS = 600
_EMPTY_BATCH_LIFE = timedelta(days=1)


def tidy(service: Service) -> None:
    chores: tuple[Callable[[Service], None], ...] = (
        retention.delete_old_files,
        _delete_old_conversations,
        _delete_expired_tokens,
        _delete_empty_batches,
        _delete_unused_budgets,
        _empty_trash,
        _delete_stale_drafts,
    )
    for chore in chores:
        try:
            chore(service)
        except (*DATABASE_FAULTS, OSError) as error:
            log.warning("cannot %s for now: %s", _name(chore), describe(error))
        except Exception:
            log.exception("cannot %s", _name(chore))


def _name(chore: Callable[[Service], None]) -> str:
    return chore.__name__.strip("_").replace("_", " ")


def _delete_old_conversations(service: Service) -> None:
    if days := service.settings.retention_days:
        old = Conversation.updated_at < func.now() - timedelta(days=days)
        is_answering = func.coalesce(Conversation.turn_until > func.now(), False)
        with service.transaction() as session:
            session.execute(delete(Conversation).where(old, ~is_answering))


def _delete_expired_tokens(service: Service) -> None:
    with service.transaction() as session:
        session.execute(delete(Token).where(Token.expires_at < func.now()))


def _delete_empty_batches(service: Service) -> None:
    old = Batch.created_at < func.now() - _EMPTY_BATCH_LIFE
    empty = select(Batch.id).where(old, ~exists().where(File.batch_id == Batch.id))
    with service.transaction() as session:
        session.execute(delete(Batch).where(Batch.id.in_(empty.with_for_update(skip_locked=True))))


def _delete_unused_budgets(service: Service) -> None:
    """A budget may belong to a job, a batch, a rerun or a day, so no foreign key deletes it."""

    def is_unused(budget_id: InstrumentedAttribute[UUID]) -> ColumnElement[bool]:
        todays_samples = budget_id.between(*spending.todays_sample_budgets())
        groups = (Job.id, Job.batch_id, Job.rerun_id)
        return and_(~todays_samples, *(~exists().where(group == budget_id) for group in groups))

    with service.transaction() as session:
        session.execute(delete(Budget).where(is_unused(Budget.id)))
        session.execute(delete(StoredReservation).where(is_unused(StoredReservation.budget_id)))


def _empty_trash(service: Service) -> None:
    is_being_written = exists().where(Step.lease == Trash.lease)
    due = select(Trash.folder, Trash.after).where(Trash.after < func.now(), ~is_being_written)
    with service.transaction() as session:
        rows = session.execute(due.order_by(Trash.after).limit(10_000)).all()
    for folder, after in rows:
        # Keep the row if it was listed again meanwhile, since more may have been written there.
        same = (Trash.folder == folder, Trash.after == after)
        try:
            service.store.delete_folder(folder)
        except Exception as error:  # Botocore's errors share no base with OSError.
            log.warning("cannot remove %s from the store: %s", folder, describe(error))
            later = {"after": Trash.in_seconds(_RETRY_SECONDS), "error": describe(error)}
            with service.transaction() as session:
                session.execute(update(Trash).where(*same).values(later))
        else:
            with service.transaction() as session:
                session.execute(delete(Trash).where(*same))


def _delete_stale_drafts(service: Service) -> None:
    service.store.delete_stale_drafts(_STALE_DRAFT_SECONDS)

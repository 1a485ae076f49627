"""One turn's lease on a conversation, so that two API processes never write it at once."""

import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import func, select, update

from purify.db import spending
from purify.db.keys import Caller
from purify.db.models.conversations import Conversation, ConversationEvent
from purify.pipelines.core.verdict import Usage
from purify.workers.assistant import conversations, events
from purify.workers.assistant.history import Message
from purify.workers.assistant.settings import context_tokens
from purify.workers.errors.refusals import Conflict, Refusal
from purify.workers.service import Service

_TITLE_LENGTH = 60


class Busy(Conflict):
    pass


class ConversationLease:
    """Making one takes the lease, and with it the pending approval, which is thus answered once."""

    def __init__(
        self,
        service: Service,
        caller: Caller,
        conversation_id: UUID,
        *,
        approval_id: UUID | None = None,
        check: Callable[[int], None] = lambda _context_tokens: None,
    ) -> None:
        """`check` may refuse the turn, before anything has changed."""
        self._service = service
        self._turn = uuid4()
        self._length = timedelta(seconds=service.settings.lease_seconds)
        self._events: list[dict[str, Any]] = []
        self._uncounted: list[Usage] = []
        self._saving = threading.Lock()
        with service.transaction() as session:
            row = conversations.to_change(session, caller, conversation_id)
            self.id = row.id
            self.llm = conversations.llm_of(service, row)
            if not self.llm.model:
                raise Refusal(conversations.NO_MODEL)
            self.context_tokens = context_tokens(self.llm)
            check(self.context_tokens)
            now = session.scalars(select(func.now())).one()
            if row.turn_until and row.turn_until > now:
                raise Busy("the assistant is still answering in this conversation")
            if approval_id and str(approval_id) != (row.pending or {}).get("id"):
                raise Conflict("that question has been answered, or was never asked")
            if row.turn:  # The last turn's process died before it ended.
                self.record(events.INTERRUPTED)
            self.asked = row.pending
            """What waited for approval when this turn began."""
            self.pending: dict[str, Any] | None = None
            self.messages: list[Message] = list(row.messages)
            self.title, self.tokens, self.dollars = row.title, row.tokens, row.dollars
            row.pending, row.turn, row.turn_until = None, self._turn, now + self._length

    def record(self, event: events.Event) -> None:
        """Add to the history that the user sees."""
        if isinstance(event, events.Download):
            event = event.model_copy(update={"token": None, "url": None})
        if isinstance(event, events.Message):
            self.title = self.title or " ".join(event.text.split())[:_TITLE_LENGTH]
        self._events.append(event.model_dump(mode="json"))

    def pay(self, usage: Usage) -> None:
        """Count the cost of a request that the turn itself made."""
        self.spend(usage.dollars)
        self._uncounted.append(usage)

    def spend(self, dollars: float | None) -> None:
        if dollars is not None:
            self.dollars = (self.dollars or 0) + dollars

    def renew(self) -> bool:
        with self._service.transaction() as session:
            return bool(session.scalar(self._change(turn_until=func.now() + self._length)))

    def save(self, *, release: bool = False) -> None:
        with self._saving:
            self._count()
            unsaved = list(self._events)
            change = self._change(
                messages=list(self.messages),
                pending=self.pending,
                title=self.title,
                tokens=self.tokens,
                dollars=self.dollars,
                updated_at=func.now(),
                turn=None if release else self._turn,
                turn_until=None if release else func.now() + self._length,
            )
            with self._service.transaction() as session:
                if not session.scalar(change):
                    raise Conflict("the conversation was cleared or deleted meanwhile")
                session.add_all(
                    ConversationEvent(conversation_id=self.id, event=each) for each in unsaved
                )
            del self._events[: len(unsaved)]

    def _count(self) -> None:
        """In a commit of its own: the money is spent even if the conversation is gone."""
        if usages := list(self._uncounted):
            with self._service.transaction() as session:
                for usage in usages:
                    spending.count(session, self.id, usage)
            del self._uncounted[: len(usages)]

    def _change(self, **values: Any) -> Any:
        mine = update(Conversation).where(
            Conversation.id == self.id, Conversation.turn == self._turn
        )
        return mine.values(**values).returning(Conversation.id)

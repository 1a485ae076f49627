"""Conversations with the assistant."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Identity, Index
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from purify.db.models.base import Base, Now, Zero


class Conversation(Base):
    __tablename__ = "conversations"
    __table_args__ = (Index(None, "owner", "updated_at"),)

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    owner: Mapped[str]
    key_id: Mapped[UUID | None]
    """The one key that has used it, which needs no write scope to go on. None if several have."""
    version: Mapped[int] = mapped_column(default=1)
    """The format version of the JSON in `messages`, `pending` and the conversation's entries."""
    title: Mapped[str] = mapped_column(default="")
    model: Mapped[str | None]
    """None for the operator's default."""
    messages: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    """What the model is sent after the system message. Cropping shortens it."""
    pending: Mapped[dict[str, Any] | None] = mapped_column(JSONB(none_as_null=True))
    """The tool call that waits for the user's approval."""
    tokens: Mapped[Zero]
    """How much of the model's context it fills."""
    dollars: Mapped[float | None]
    turn: Mapped[UUID | None]
    turn_until: Mapped[datetime | None]
    """The lease of the turn that is running."""
    created_at: Mapped[Now]
    updated_at: Mapped[Now]


class ConversationEvent(Base):
    """One event of what the user saw. Cropping leaves these."""

    __tablename__ = "conversation_entries"
    __table_args__ = (Index(None, "conversation_id", "id"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    conversation_id: Mapped[UUID] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE")
    )
    event: Mapped[dict[str, Any]]

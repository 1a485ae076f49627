"""An owner's conversations: listing, starting, reading, clearing and deleting them."""

import dataclasses
from datetime import datetime
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import delete as delete_rows
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from purify.db.keys import Caller
from purify.db.models.conversations import Conversation, ConversationEvent
from purify.pipelines.options.llm import LlmSettings
from purify.workers.access import require
from purify.workers.assistant import events
from purify.workers.assistant.settings import AssistantSettings, context_tokens
from purify.workers.errors.refusals import Forbidden, NotFound, Refusal
from purify.workers.jobs.views import View
from purify.workers.service import Service

NO_MODEL = (
    "the assistant needs a model, and this service has none: start it with "
    "`purify up --model NAME`, and set OPENAI_API_KEY or --base-url"
)
_EVENTS = TypeAdapter(list[events.Event])


class ConversationView(View):
    conversation_id: UUID
    title: str
    """The start of its first message."""
    model: str | None
    meter: events.Meter
    approval: events.Approval | None
    """The question that waits for an answer."""
    created_at: datetime
    updated_at: datetime


def models(service: Service) -> list[str]:
    """Those that a conversation may use. The first is the default."""
    names = (service.settings.llm.model, *AssistantSettings.read().chat_models)
    return [name for name in dict.fromkeys(names) if name]


def llm_of(service: Service, conversation: Conversation) -> LlmSettings:
    """A model that the operator no longer allows gives way to the default."""
    allowed = models(service)
    name = conversation.model if conversation.model in allowed else next(iter(allowed), None)
    llm = service.settings.llm
    # --price applies to --model, and not to the other models that a conversation may use.
    price = llm.price if llm.model in (name, None) else None
    return dataclasses.replace(llm, model=name, price=price, batch=False)


def recent(service: Service, caller: Caller, limit: int = 100) -> list[ConversationView]:
    require(caller, "read")
    mine = select(Conversation).where(Conversation.owner == caller.owner)
    with service.transaction() as session:
        found = session.scalars(mine.order_by(Conversation.updated_at.desc()).limit(limit)).all()
    return [_view(service, conversation) for conversation in found]


def create(service: Service, caller: Caller, model: str | None = None) -> ConversationView:
    require(caller, "read")
    if model is not None:
        _check_model(service, model)
    conversation = Conversation(owner=caller.owner, key_id=caller.key_id, model=model)
    with service.transaction() as session:
        session.add(conversation)
    return get(service, caller, conversation.id)


def get(service: Service, caller: Caller, conversation_id: UUID) -> ConversationView:
    with service.transaction() as session:
        conversation = locked(session, caller, conversation_id)
    return _view(service, conversation)


def history(service: Service, caller: Caller, conversation_id: UUID) -> list[events.Event]:
    """All that the user saw, whatever has been cropped from the model's context."""
    with service.transaction() as session:
        conversation = locked(session, caller, conversation_id)
        in_order = select(ConversationEvent.event).where(
            ConversationEvent.conversation_id == conversation_id
        )
        stored = session.scalars(in_order.order_by(ConversationEvent.id)).all()
        has_died = conversation.turn and not _is_leased(session, conversation)
    return _EVENTS.validate_python(stored) + [events.INTERRUPTED] * bool(has_died)


def is_answering(service: Service, caller: Caller, conversation_id: UUID) -> bool:
    """Whether a turn is running, so that the history is still to grow."""
    with service.transaction() as session:
        return _is_leased(session, locked(session, caller, conversation_id))


def clear(service: Service, caller: Caller, conversation_id: UUID) -> None:
    """Forget the messages, and stop a turn that is running. What was spent still counts."""
    with service.transaction() as session:
        conversation = to_change(session, caller, conversation_id)
        conversation.messages, conversation.title, conversation.tokens = [], "", 0
        conversation.pending = conversation.turn = conversation.turn_until = None
        conversation.updated_at = func.now()
        session.execute(
            delete_rows(ConversationEvent).where(
                ConversationEvent.conversation_id == conversation_id
            )
        )


def delete(service: Service, caller: Caller, conversation_id: UUID) -> None:
    with service.transaction() as session:
        session.delete(to_change(session, caller, conversation_id))


def switch_model(
    service: Service, caller: Caller, conversation_id: UUID, model: str
) -> ConversationView:
    with service.transaction() as session:
        conversation = to_change(session, caller, conversation_id)
        _check_model(service, model)
        conversation.model = model
    return _view(service, conversation)


def locked(session: Session, caller: Caller, conversation_id: UUID) -> Conversation:
    require(caller, "read")
    mine = (Conversation.id == conversation_id, Conversation.owner == caller.owner)
    conversation = session.scalar(select(Conversation).where(*mine).with_for_update())
    if conversation is None:
        raise NotFound(f"no such conversation: {conversation_id}")
    return conversation


def to_change(session: Session, caller: Caller, conversation_id: UUID) -> Conversation:
    """A key that can only read may chat, but in conversations that are its alone."""
    conversation = locked(session, caller, conversation_id)
    if conversation.key_id != caller.key_id:
        if not caller.may("write"):
            raise Forbidden("to change another key's conversation needs the write scope: start one")
        conversation.key_id = None
    return conversation


def _is_leased(session: Session, conversation: Conversation) -> bool:
    until = conversation.turn_until
    return until is not None and until > session.scalars(select(func.now())).one()


def _check_model(service: Service, model: str) -> None:
    if not (allowed := models(service)):
        raise Refusal(NO_MODEL)
    if model not in allowed:
        raise Refusal(
            f"the model {model[:100]!r} is not allowed: choose from {', '.join(allowed)} "
            "(the operator can list more in PURIFY_CHAT_MODELS)"
        )


def _view(service: Service, conversation: Conversation) -> ConversationView:
    llm, pending = llm_of(service, conversation), conversation.pending
    return ConversationView(
        conversation_id=conversation.id,
        title=conversation.title,
        model=llm.model,
        meter=events.meter(conversation.tokens, context_tokens(llm), conversation.dollars),
        approval=events.Approval.model_validate(pending) if pending else None,
        created_at=conversation.created_at,
        updated_at=conversation.updated_at,
    )

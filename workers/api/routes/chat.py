"""Routes for conversations with the assistant."""

from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, ConfigDict, StrictBool

from purify.pipelines.core.hosts import is_loopback
from purify.workers.api.callers import Reader, TheService
from purify.workers.api.events import Turn, server_sent, started
from purify.workers.api.paging import Limit
from purify.workers.assistant import chat, conversations
from purify.workers.assistant.conversations import ConversationView
from purify.workers.assistant.events import ClientKind, EntryPoint, Event

router = APIRouter(prefix="/api/conversations", tags=["assistant"])


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewConversation(Body):
    model: str | None = None


class ModelSwitch(Body):
    model: str


class Saying(Body):
    message: str
    client: ClientKind = "web"


class Answer(Body):
    approved: StrictBool
    client: ClientKind = "web"


class ConversationList(BaseModel):
    conversations: list[ConversationView]
    models: list[str]


class WholeConversation(ConversationView):
    history: list[Event]


@router.get("")
def list_conversations(service: TheService, caller: Reader, limit: Limit = 100) -> ConversationList:
    """The most recent first, and the models that they may use."""
    return ConversationList(
        conversations=conversations.recent(service, caller, limit),
        models=conversations.models(service),
    )


@router.post("")
def start_conversation(
    service: TheService, caller: Reader, body: NewConversation | None = None
) -> ConversationView:
    return conversations.create(service, caller, body.model if body else None)


@router.get("/{conversation_id}")
def get_conversation(
    service: TheService, caller: Reader, conversation_id: UUID
) -> WholeConversation:
    view = conversations.get(service, caller, conversation_id)
    history = conversations.history(service, caller, conversation_id)
    return WholeConversation(**dict(view), history=history)


@router.patch("/{conversation_id}")
def switch_model(
    service: TheService, caller: Reader, conversation_id: UUID, body: ModelSwitch
) -> ConversationView:
    return conversations.switch_model(service, caller, conversation_id, body.model)


@router.delete("/{conversation_id}", status_code=204)
def delete_conversation(service: TheService, caller: Reader, conversation_id: UUID) -> None:
    conversations.delete(service, caller, conversation_id)


@router.delete("/{conversation_id}/messages", status_code=204)
def clear_conversation(service: TheService, caller: Reader, conversation_id: UUID) -> None:
    conversations.clear(service, caller, conversation_id)


async def _said(
    request: Request, service: TheService, caller: Reader, conversation_id: UUID, body: Saying
) -> AsyncIterator[Turn]:
    entry_point = _entry_point(request, body.client)
    async with started(
        chat.say(service, caller, conversation_id, body.message, entry_point)
    ) as turn:
        yield turn


@router.post("/{conversation_id}/messages", response_class=EventSourceResponse)
async def say(turn: Annotated[Turn, Depends(_said)]) -> AsyncIterator[ServerSentEvent]:
    """Send a message, and read the turn. Hanging up stops it."""
    async for event in turn:
        yield server_sent(event)


async def _answered(
    request: Request,
    service: TheService,
    caller: Reader,
    conversation_id: UUID,
    approval_id: UUID,
    body: Answer,
) -> AsyncIterator[Turn]:
    entry_point = _entry_point(request, body.client)
    rest = chat.answer(service, caller, conversation_id, approval_id, body.approved, entry_point)
    async with started(rest) as turn:
        yield turn


@router.post("/{conversation_id}/approvals/{approval_id}", response_class=EventSourceResponse)
async def answer(turn: Annotated[Turn, Depends(_answered)]) -> AsyncIterator[ServerSentEvent]:
    """Answer the pending question, and read the rest of the turn."""
    async for event in turn:
        yield server_sent(event)


def _entry_point(request: Request, client: ClientKind) -> EntryPoint:
    hosts = (request.client.host if request.client else "", request.url.hostname or "")
    is_proxied = any("forwarded" in name for name in request.headers)
    is_local = request.url.scheme == "http" and all(map(is_loopback, hosts)) and not is_proxied
    return EntryPoint(client, getattr(request.app.state, "transports", {}), "http", is_local)

"""The chat page. A turn comes as a stream of events, each with its HTML."""

from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field

from purify.workers.api.callers import TheService
from purify.workers.api.events import Turn, server_sent, started
from purify.workers.assistant import chat, conversations
from purify.workers.assistant.events import EntryPoint, Text
from purify.workers.job_request import Text as Words
from purify.workers.web.rendering import fragment, page
from purify.workers.web.routes.jobs import Next
from purify.workers.web.sessions import Reader

router = APIRouter(prefix="/chat")


class Choice(BaseModel):
    model: Words | None = None


class Said(BaseModel):
    message: Words = Field(min_length=1)


class Answer(BaseModel):
    approved: bool


class Shown(BaseModel):
    type: str
    html: str


@router.get("")
@router.get("/{conversation_id}")
def chat_page(service: TheService, caller: Reader, conversation_id: UUID | None = None) -> Response:
    # Asked first: a turn that ends meanwhile then makes the page look again.
    answering = conversation_id and conversations.is_answering(service, caller, conversation_id)
    return page(
        "chat.html",
        answering=answering,
        models=conversations.models(service),
        recent=conversations.recent(service, caller),
        current=conversation_id and conversations.get(service, caller, conversation_id),
        history=conversations.history(service, caller, conversation_id) if conversation_id else [],
    )


@router.post("")
def begin(service: TheService, caller: Reader, body: Choice) -> dict[str, UUID]:
    return {"id": conversations.create(service, caller, body.model).conversation_id}


@router.post("/{conversation_id}/model")
def switch_model(service: TheService, caller: Reader, conversation_id: UUID, body: Choice) -> Next:
    conversations.switch_model(service, caller, conversation_id, body.model or "")
    return {}


@router.post("/{conversation_id}/delete")
def delete(service: TheService, caller: Reader, conversation_id: UUID) -> Next:
    conversations.delete(service, caller, conversation_id)
    return {"go": "/chat"}


async def _said(
    service: TheService, caller: Reader, conversation_id: UUID, body: Said
) -> AsyncIterator[Turn]:
    async with started(
        chat.say(service, caller, conversation_id, body.message, EntryPoint())
    ) as turn:
        yield turn


@router.post("/{conversation_id}/messages", response_class=EventSourceResponse)
async def say(turn: Annotated[Turn, Depends(_said)]) -> AsyncIterator[ServerSentEvent]:
    async for event in _shown(turn):
        yield event


async def _answered(
    service: TheService, caller: Reader, conversation_id: UUID, approval_id: UUID, body: Answer
) -> AsyncIterator[Turn]:
    rest = chat.answer(service, caller, conversation_id, approval_id, body.approved, EntryPoint())
    async with started(rest) as turn:
        yield turn


@router.post("/{conversation_id}/approvals/{approval_id}", response_class=EventSourceResponse)
async def answer(turn: Annotated[Turn, Depends(_answered)]) -> AsyncIterator[ServerSentEvent]:
    async for event in _shown(turn):
        yield event


async def _shown(turn: Turn) -> AsyncIterator[ServerSentEvent]:
    reply = ""
    async for event in turn:
        # A fragment of Markdown means nothing alone, so the reply is rendered whole each time.
        reply = reply + event.text if event.type == "text" else ""
        whole = Text(text=reply) if reply else event
        yield server_sent(Shown(type=event.type, html=fragment("events.html", "event", whole)))

"""The assistant and its conversations over NPLT."""

import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from uuid import UUID

from purify.db.keys import Caller
from purify.pipelines.core.errors import ServiceError
from purify.pipelines.core.hosts import is_loopback
from purify.workers.access import require
from purify.workers.assistant import chat, conversations
from purify.workers.assistant.events import ClientKind, EntryPoint, Event
from purify.workers.errors.refusals import Conflict
from purify.workers.files import downloads
from purify.workers.service import Service
from purify.workers.transports import payloads
from purify.workers.transports.endpoints import Transports
from purify.workers.transports.frames import Frame, Kind, as_json, chunks
from purify.workers.transports.link import Link
from purify.workers.transports.threads import blocking, next_block, opened

# By type of event: the type of its AGENT_THOUGHT, and the field that is that frame's content.
_THOUGHTS = {
    "start": ("stream_start", "conversation_id"),
    "thinking": ("thinking", "text"),
    "notice": ("thinking", "text"),
    "tool_call": ("tool_call", "name"),
    "progress": ("tool_call", "text"),
    "tool_result": ("tool_call", "remark"),
    "meter": ("generating", "text"),
}
_MOST_CHARACTERS = 4000  # The text is sent twice and escaped, and must fit a frame.


class Chat:
    """A connection is in one conversation at a time, which its first need of one creates."""

    def __init__(
        self,
        service: Service,
        link: Link,
        client: ClientKind,
        transports: Transports,
    ) -> None:
        self._service = service
        self._link = link
        self._transports = transports
        is_local = is_loopback(link.own_host) and not link.is_encrypted
        self._entry_point = EntryPoint(client, transports.ports, "nplt", is_local)
        self._current: UUID | None = None

    async def answer(self, caller: Caller, frame: Frame) -> None:
        require(caller, "read")
        if frame.kind is Kind.CHAT_TEXT:
            message = frame.text()
            conversation = await blocking(self._conversation, caller)
            events = chat.say(self._service, caller, conversation, message, self._entry_point)
        elif frame.kind is Kind.APPROVAL:
            sent = payloads.read(frame, payloads.Approval)
            if self._current is None:
                raise Conflict("no approval is pending: switch to its conversation first")
            events = chat.answer(
                self._service, caller, self._current, sent.id, sent.approved, self._entry_point
            )
        else:
            reply = as_json(await blocking(self._manage, caller, frame)).decode()
            await self._link.send(Kind.CHAT_TEXT, *chunks(reply), b"")
            return
        await self._link.while_peer_stays(self._stream(events))

    def _conversation(self, caller: Caller) -> UUID:
        if self._current is None:
            self._current = conversations.create(self._service, caller).conversation_id
        return self._current

    def _manage(self, caller: Caller, frame: Frame) -> dict[str, Any]:
        service, history = self._service, {}
        match frame.kind:
            case Kind.SESSION_LIST:
                views = conversations.recent(service, caller)
                listed = [view.model_dump(mode="json") for view in views]
                return {"conversations": listed, "models": conversations.models(service)}
            case Kind.SESSION_DELETE:
                deleted = payloads.read(frame, payloads.Session).session_id
                conversations.delete(service, caller, deleted)
                self._current = None if deleted == self._current else self._current
                return {}
            case Kind.SESSION_NEW:
                self._current = conversations.create(service, caller).conversation_id
            case Kind.SESSION_SWITCH:
                wanted = payloads.read(frame, payloads.Session).session_id
                self._current = conversations.get(service, caller, wanted).conversation_id
            case Kind.MODEL_SWITCH:
                model = payloads.read(frame, payloads.ModelSwitch).model
                conversations.switch_model(service, caller, self._conversation(caller), model)
            case Kind.CLEAR_REQUEST:
                conversations.clear(service, caller, self._conversation(caller))
            case Kind.HISTORY_REQUEST:
                events = conversations.history(service, caller, self._conversation(caller))
                history = {"history": [event.model_dump(mode="json") for event in events]}
        view = conversations.get(service, caller, self._conversation(caller))
        return view.model_dump(mode="json") | history

    async def _stream(self, events: AsyncGenerator[Event, None]) -> None:
        """An answer ends in one of three ways: an empty frame, an APPROVAL or an ERROR."""
        held: dict[str, dict[str, Any]] = {}
        was_text = False
        async with aclosing(events):
            async for event in events:
                body = event.model_dump(mode="json")
                if event.type == "text":
                    if not was_text:
                        await self._send(Kind.AGENT_THOUGHT, {"type": "generating", "content": ""})
                    await self._link.send(Kind.CHAT_TEXT, *chunks(body["text"]))
                elif event.type == "download":
                    await self._send(Kind.DOWNLOAD_OFFER, await self._offer(body))
                elif event.type in _THOUGHTS:
                    await self._send(Kind.AGENT_THOUGHT, _thought(body))
                else:
                    held[event.type] = body
                was_text = event.type == "text"
        if error := held.get("error"):
            raise ServiceError(error["message"], 502)
        if asked := held.get("approval"):
            question = asked["question"][:_MOST_CHARACTERS]
            await self._send(Kind.APPROVAL, {"id": asked["id"], "question": question})
        else:
            await self._link.send(Kind.CHAT_TEXT, b"")

    async def _offer(self, event: dict[str, Any]) -> dict[str, Any]:
        file = await blocking(downloads.redeem, self._service, event["token"], use=False)
        md5 = hashlib.md5(usedforsecurity=False)
        async with opened(lambda: self._service.store.open(file.key)) as stream:
            while block := await next_block(stream, file):
                await blocking(md5.update, block)
        by_rdt = event["transport_mode"] == "rdt"
        endpoint = self._transports.rdt if by_rdt else self._transports.nplt
        assert endpoint is not None
        return {
            **{name: event[name] for name in ("filename", "size", "sha256", "transport_mode")},
            "checksum": md5.hexdigest(),
            "download_token": event["token"],
            "server_host": endpoint.host or self._link.own_host,
            "server_port": endpoint.port,
            "event": event,
        }

    async def _send(self, kind: Kind, body: dict[str, Any]) -> None:
        await self._link.send(kind, as_json(body))


def _thought(event: dict[str, Any]) -> dict[str, Any]:
    """Arguments and details have no bound, so they are left to HISTORY_REQUEST."""
    short = {
        name: value[:_MOST_CHARACTERS] if isinstance(value, str) else value
        for name, value in event.items()
        if name not in ("arguments", "detail")
    }
    kind, content = _THOUGHTS[event["type"]]
    return {"type": kind, "content": short[content], "event": short}

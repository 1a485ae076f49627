"""Talks to the assistant, by HTTP or NPLT. Both give the same events."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from purify.client.client import Client
from purify.client.connection import Connection
from purify.client.nplt import Nplt
from purify.pipelines.core.errors import ServiceError
from purify.workers.transports.frames import HEARTBEAT, BadFrame, Kind

Json = dict[str, Any]
Events = Generator[Json, None, None]
"""Closing it stops the turn."""


@dataclass
class HttpAssistant:
    connection: Connection

    def recent(self) -> Json:
        """`conversations`, newest first, and `models`."""
        return dict(self.connection.json("GET", "/api/conversations"))

    def create(self) -> Json:
        return dict(self.connection.json("POST", "/api/conversations", json={}))

    def read(self, conversation: str) -> Json:
        """With its `history`."""
        return dict(self.connection.json("GET", _path(conversation)))

    def clear(self, conversation: str) -> None:
        self.connection.request("DELETE", _path(conversation, "messages"))

    def delete(self, conversation: str) -> None:
        self.connection.request("DELETE", _path(conversation))

    def switch_model(self, conversation: str, model: str) -> None:
        self.connection.request("PATCH", _path(conversation), json={"model": model})

    def say(self, conversation: str, message: str) -> Events:
        return self._stream(_path(conversation, "messages"), {"message": message})

    def answer(self, conversation: str, approval: str, approved: bool) -> Events:
        return self._stream(_path(conversation, "approvals", approval), {"approved": approved})

    def close(self) -> None:
        """The connection is its caller's."""

    def _stream(self, path: str, body: Json) -> Events:
        """Never sent twice, since the first may have run a tool."""
        import httpx

        try:
            with self.connection.http.stream("POST", path, json=body | {"client": "cli"}) as reply:
                for event in _server_sent(self.connection.check(reply).iter_bytes()):
                    if event["type"] == "end":
                        return
                    yield event
        except httpx.TransportError as cause:
            raise self.connection.unreachable(cause) from None
        raise ServiceError("the answer was cut off")


def _path(*pieces: str) -> str:
    return "/".join(["/api/conversations", *(quote(piece, safe="") for piece in pieces)])


def _server_sent(chunks: Iterator[bytes]) -> Iterator[Json]:
    # Not by httpx's lines, which also end at characters that JSON leaves unescaped.
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


@dataclass
class NpltAssistant:
    """Connects again when it must: a prompt may wait longer than the server does."""

    connection: Connection
    _nplt: Nplt | None = None
    _current: str | None = None

    def recent(self) -> Json:
        return self._ask(None, Kind.SESSION_LIST)

    def create(self) -> Json:
        view = self._ask(None, Kind.SESSION_NEW)
        self._current = view["conversation_id"]
        return view

    def read(self, conversation: str) -> Json:
        return self._ask(conversation, Kind.HISTORY_REQUEST)

    def clear(self, conversation: str) -> None:
        self._ask(conversation, Kind.CLEAR_REQUEST)

    def delete(self, conversation: str) -> None:
        self._ask(None, Kind.SESSION_DELETE, {"session_id": conversation})

    def switch_model(self, conversation: str, model: str) -> None:
        self._ask(conversation, Kind.MODEL_SWITCH, {"model": model})

    def say(self, conversation: str, message: str) -> Events:
        payload = message.encode(errors="replace")
        with self._within(conversation) as nplt:
            nplt.send(Kind.CHAT_TEXT, payload + b" " if payload == HEARTBEAT else payload)
            yield from _events(nplt)

    def answer(self, conversation: str, approval: str, approved: bool) -> Events:
        with self._within(conversation) as nplt:
            nplt.send_json(Kind.APPROVAL, {"id": approval, "approved": approved})
            yield from _events(nplt)

    def close(self) -> None:
        if self._nplt:
            self._nplt.close()
        self._nplt = self._current = None

    def _ask(self, conversation: str | None, kind: Kind, body: Json | None = None) -> Json:
        with self._within(conversation) as nplt:
            return _exchange(nplt, kind, body)

    @contextmanager
    def _within(self, conversation: str | None) -> Iterator[Nplt]:
        try:
            if self._nplt:
                self._nplt.check()
        except ServiceError:
            self.close()
        self._nplt = self._nplt or Nplt.to(self.connection)
        try:
            if conversation not in (None, self._current):
                _exchange(self._nplt, Kind.SESSION_SWITCH, {"session_id": conversation})
                self._current = conversation
            yield self._nplt
        except BaseException:
            self.close()  # The rest of an answer must not pass for the next one.
            raise


def _exchange(nplt: Nplt, kind: Kind, body: Json | None) -> Json:
    if body is None:
        nplt.send(kind)
    else:
        nplt.send_json(kind, body)
    return dict(json.loads("".join(event["text"] for event in _events(nplt))))


def _events(nplt: Nplt) -> Iterator[Json]:
    while (frame := nplt.receive()) != (Kind.CHAT_TEXT, b""):
        if frame.kind is Kind.CHAT_TEXT:
            yield {"type": "text", "text": frame.text()}
        elif frame.kind is Kind.APPROVAL:
            yield frame.json() | {"type": "approval"}
            return
        elif frame.kind not in (Kind.AGENT_THOUGHT, Kind.DOWNLOAD_OFFER):
            raise BadFrame(f"{frame.kind.name} came within an answer")
        elif event := frame.json().get("event"):
            yield event


Assistant = HttpAssistant | NpltAssistant


def assistant_of(client: Client, transport: str) -> Assistant:
    return (NpltAssistant if transport == "nplt" else HttpAssistant)(client._connection)

"""Takes NPLT connections, signs them in, and hands each request to the code that serves it."""

import asyncio
import contextlib
import logging
import socket
import ssl
from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from sqlalchemy.exc import SQLAlchemyError

from purify.db.keys import Caller
from purify.workers.access import authenticate
from purify.workers.errors.reasons import reason
from purify.workers.errors.refusals import TooBusy, Unauthorized
from purify.workers.service import Service
from purify.workers.transports import nplt_files, payloads
from purify.workers.transports.endpoints import Transports
from purify.workers.transports.frames import HEARTBEAT, BadFrame, Frame, Kind, as_json
from purify.workers.transports.link import Gone, Link, Timing
from purify.workers.transports.nplt_chat import Chat
from purify.workers.transports.threads import blocking

log = logging.getLogger(__name__)


class NpltServer:
    def __init__(
        self,
        service: Service,
        listener: socket.socket,
        transports: Transports,
        *,
        most_connections: int,
        tls: ssl.SSLContext | None = None,
        timing: Timing | None = None,
    ) -> None:
        self._service = service
        self._listener = listener
        self._transports = transports
        self._most_connections = most_connections
        self._tls = tls
        self._timing = timing or Timing()
        self._connections: set[asyncio.Task[None]] = set()
        self._by_key: Counter[UUID] = Counter()

    async def __aenter__(self) -> None:
        self._server = await asyncio.start_server(
            self._connected,
            sock=self._listener,
            ssl=self._tls,
            ssl_handshake_timeout=self._timing.sign_in if self._tls else None,
        )

    async def __aexit__(self, *_error: object) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio sets this only on sockets that it made. Without it, short replies wait 40 ms.
        with contextlib.suppress(OSError):
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        full = len(self._connections) >= self._most_connections
        task = asyncio.create_task(self._serve(Link(reader, writer, self._timing), full))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _serve(self, link: Link, full: bool) -> None:
        last_word = None
        try:
            if full:
                raise _too_many(f"{self._most_connections} connections are open")
            await self._converse(link)
        except Gone:
            pass
        except asyncio.CancelledError:
            last_word = as_json({"code": 503, "message": "the service is stopping"})
            raise
        except Exception as error:
            last_word = _error_payload(error)
        finally:
            await link.close(last_word)

    async def _converse(self, link: Link) -> None:
        first = await link.receive(self._timing.sign_in, "AUTH")
        if first.kind is not Kind.AUTH:
            raise Unauthorized(f"AUTH must come first, not {first.kind.name}")
        auth = payloads.read(first, payloads.Auth)
        if not auth.api_key:
            raise Unauthorized("AUTH holds no API key")
        caller = await blocking(authenticate, self._service, auth.api_key)
        with self._place_for(caller):
            await link.send(Kind.CHAT_TEXT, f"Welcome to Purify, {caller.owner}.".encode())
            both = [
                asyncio.create_task(self._answer_requests(link, auth)),
                asyncio.create_task(self._beat(link, auth)),
            ]
            try:
                await next(asyncio.as_completed(both))
            finally:
                for task in both:
                    task.cancel()
                await asyncio.gather(*both, return_exceptions=True)

    @contextlib.contextmanager
    def _place_for(self, caller: Caller) -> Iterator[None]:
        if self._by_key[caller.key_id] >= (most := max(self._most_connections // 4, 1)):
            raise _too_many(f"this key has {most} connections open")
        self._by_key[caller.key_id] += 1
        try:
            yield
        finally:
            self._by_key -= Counter([caller.key_id])

    async def _beat(self, link: Link, auth: payloads.Auth) -> None:
        while True:
            await asyncio.sleep(self._timing.heartbeat)
            # A revoked key loses even an idle connection.
            with contextlib.suppress(TooBusy, SQLAlchemyError):
                await blocking(authenticate, self._service, auth.api_key)
            await link.send(Kind.CHAT_TEXT, HEARTBEAT)

    async def _answer_requests(self, link: Link, auth: payloads.Auth) -> None:
        chat = Chat(self._service, link, auth.client, self._transports)
        while True:
            frame = await link.receive()
            try:
                await self._answer(link, chat, auth, frame)
            except (Gone, BadFrame, Unauthorized):
                raise
            except Exception as error:
                if frame.kind is Kind.FILE_METADATA:
                    raise  # End the connection, since the refused file's data follows.
                await link.send(Kind.ERROR, _error_payload(error))
            else:
                log.info("NPLT request", extra={"fields": {"type": frame.kind.name}})

    async def _answer(self, link: Link, chat: Chat, auth: payloads.Auth, frame: Frame) -> None:
        if frame.kind is Kind.AUTH:
            raise BadFrame("AUTH came a second time")
        if frame.kind is Kind.FILE_DATA:
            raise BadFrame("FILE_DATA came outside an upload, or past its size")
        caller = await blocking(authenticate, self._service, auth.api_key)
        if frame.kind is Kind.FILE_METADATA:
            await nplt_files.upload(self._service, caller, link, frame)
        elif frame.kind is Kind.DOWNLOAD_REQUEST:
            await nplt_files.download(self._service, link, frame)
        else:
            await chat.answer(caller, frame)


def _too_many(what: str) -> TooBusy:
    return TooBusy(f"{what} (PURIFY_MAX_NPLT_CONNECTIONS)", 1)


def _error_payload(error: Exception) -> bytes:
    code, message = reason(error)
    log.info("NPLT refusal", extra={"fields": {"status": code}})
    wait = {"retry_after": error.retry_after} if isinstance(error, TooBusy) else {}
    return as_json({"code": code, "message": message[:2000], **wait})

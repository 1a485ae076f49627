"""Serves downloads over UDP, to addresses that have shown that they are listening."""

import asyncio
import hmac
import logging
import secrets
import socket
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from sqlalchemy import select

from purify.db.keys import digest
from purify.db.models.access import Token
from purify.db.store import Stored
from purify.workers.errors.reasons import reason
from purify.workers.errors.refusals import Conflict
from purify.workers.files import downloads
from purify.workers.service import Service
from purify.workers.transports import packets
from purify.workers.transports.flight import Flight
from purify.workers.transports.packets import COOKIE_BYTES, NONCE_BYTES, Ack, Control, Signal
from purify.workers.transports.threads import blocking, next_block, opened
from purify.workers.transports.window import SendWindow

log = logging.getLogger(__name__)

Address = tuple[Any, ...]

_BURST = 32  # Packets moved before the event loop gets a turn: a fraction of a millisecond.
_COOKIE_SECONDS = 30
_REMEMBERED = 4096


class _Transfer:
    def __init__(self, cookie: bytes) -> None:
        self.cookie = cookie
        self.flight: Flight | None = None
        self.news = asyncio.Event()
        self.closed = False


class RdtServer:
    def __init__(
        self,
        service: Service,
        udp: socket.socket,
        *,
        most_transfers: int,
        stall_seconds: float = packets.STALL_SECONDS,
        new_window: Callable[[], SendWindow] = SendWindow,
    ) -> None:
        self._service = service
        self._udp = udp
        self._most_transfers = most_transfers
        self._stall_seconds = stall_seconds
        self._new_window = new_window
        self._secret = secrets.token_bytes(32)
        self._transfers: dict[Address, _Transfer] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # By cookie, so that a repeated ANSWER gets the same reply and starts nothing.
        self._replies: dict[bytes, bytes] = {}

    async def __aenter__(self) -> None:
        self._udp.setblocking(False)
        asyncio.get_running_loop().add_reader(self._udp, self._read)

    async def __aexit__(self, *_error: object) -> None:
        asyncio.get_running_loop().remove_reader(self._udp)
        for address in self._transfers:
            self._send(packets.refusal(503, "the service is stopping"), address)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _read(self) -> None:
        for _ in range(_BURST):
            try:
                datagram, address = self._udp.recvfrom(packets.LARGEST + 1)
            except OSError:
                return
            transfer = self._transfers.get(address)
            match packets.parse(datagram):
                case Ack() as ack if transfer and transfer.flight:
                    transfer.flight.acknowledge(ack, time.monotonic())
                    transfer.news.set()
                # The challenge is no longer than the hello, so it amplifies nothing.
                case Control(Signal.HELLO, hello) if len(hello) > NONCE_BYTES:
                    cookie = self._cookie(address, hello)
                    self._send(packets.control(Signal.CHALLENGE, cookie), address)
                case Control(Signal.ANSWER, body):
                    self._answered(address, body[:COOKIE_BYTES], body[COOKIE_BYTES:])
                case Control(Signal.CLOSE, cookie) if transfer:
                    transfer.closed |= hmac.compare_digest(cookie, transfer.cookie)
                    transfer.news.set()

    def _cookie(self, address: Address, hello: bytes, age: int = 0) -> bytes:
        """Only a listener at `address` can learn it, and nothing is stored until one has."""
        period = int(time.monotonic() / _COOKIE_SECONDS) - age
        signed = f"{period} {address[0]} {address[1]} ".encode() + hello
        return hmac.digest(self._secret, signed, "sha256")[:COOKIE_BYTES]

    def _answered(self, address: Address, cookie: bytes, hello: bytes) -> None:
        if not any(hmac.compare_digest(cookie, self._cookie(address, hello, n)) for n in (0, 1)):
            return
        if reply := self._replies.get(cookie):
            self._send(reply, address)
        elif address in self._transfers:
            return
        elif len(self._transfers) >= self._most_transfers:
            busy = f"{self._most_transfers} transfers are running (PURIFY_MAX_RDT_TRANSFERS)"
            self._send(packets.refusal(429, busy), address)
        else:
            self._transfers[address] = _Transfer(cookie)
            token = hello[NONCE_BYTES:].decode(errors="replace")
            self._tasks.add(task := asyncio.create_task(self._serve(address, token)))
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, address: Address, token: str) -> None:
        try:
            file = await blocking(_redeem, self._service, token)
            async with opened(lambda: self._service.store.open(file.key)) as stream:
                start = file.size.to_bytes(8) + bytes.fromhex(file.sha256)
                self._reply(packets.control(Signal.START, start), address)
                flight = await self._send_file(file, stream, address)
            fields = {"bytes": file.size, "resent": flight.resent, "confirmed": flight.done}
            log.info("RDT download", extra={"fields": fields})
        except Exception as error:
            self._reply(packets.refusal(*reason(error)), address)
        finally:
            del self._transfers[address]

    async def _send_file(self, file: Stored, stream: BinaryIO, address: Address) -> Flight:
        transfer, loop = self._transfers[address], asyncio.get_running_loop()
        flight = transfer.flight = Flight(file.size, self._new_window(), time.monotonic())
        while not (flight.done or transfer.closed):
            if flight.hungry:
                flight.feed(await next_block(stream, file))
            now = time.monotonic()
            if now >= (stalled_at := flight.progressed_at + self._stall_seconds):
                break
            if due := flight.due(now, _BURST):
                for packet in due:
                    self._send(packet, address)
                await asyncio.sleep(0)
                continue
            transfer.news.clear()
            timer = loop.call_later(min(flight.deadline(), stalled_at) - now, transfer.news.set)
            await transfer.news.wait()
            timer.cancel()
        return flight

    def _reply(self, packet: bytes, address: Address) -> None:
        self._replies[self._transfers[address].cookie] = packet
        if len(self._replies) > _REMEMBERED:
            del self._replies[next(iter(self._replies))]
        self._send(packet, address)

    def _send(self, packet: bytes, address: Address) -> None:
        try:  # noqa: SIM105  (`suppress` is slow, and this runs for each packet)
            self._udp.sendto(packet, address)
        except OSError:
            pass  # A full buffer is one more way to lose a packet.


def _redeem(service: Service, secret: str) -> Stored:
    file = downloads.redeem(service, secret, use=False)
    # Refuse single-use tokens. If spent now, a failed transfer could not fall back on NPLT. If
    # spent at the last ACK, a peer that withholds that ACK could download again and again.
    with service.transaction() as session:
        if session.scalar(select(Token.single_use).where(Token.hash == digest(secret))):
            raise Conflict("a single-use token is served by NPLT or HTTP; it is still unspent")
    return file

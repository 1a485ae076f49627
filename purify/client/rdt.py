"""Receives a file over RDT."""

import contextlib
import secrets
import selectors
import socket
import time
from collections.abc import Callable

from purify.pipelines.core.errors import ServiceError
from purify.workers.transports import packets
from purify.workers.transports.packets import SPAN, Control, Data, Signal

HELLO_SECONDS = 3.0
"""With no challenge by then, UDP is taken to be blocked."""

_ACK_EVERY = 16
_BUFFER_BYTES = 4 << 20


class Reassembly:
    """Puts packets in order. They are numbered from 0 without end; only the wire wraps."""

    def __init__(self) -> None:
        self._missing = 0
        self._early: dict[int, bytes] = {}
        self._beyond = 0
        self._ready: list[bytes] = []

    def add(self, packet: Data) -> bool:
        """Whether it was new."""
        ahead = (packet.seq - self._missing) & 0xFFFF
        if ahead >= SPAN or self._missing + ahead in self._early:
            return False
        self._early[self._missing + ahead] = packet.payload
        self._beyond |= 1 << ahead
        while self._beyond & 1:
            self._ready.append(self._early.pop(self._missing))
            self._missing += 1
            self._beyond >>= 1
        return True

    def take(self) -> bytes:
        ready = b"".join(self._ready)
        self._ready.clear()
        return ready

    def ack(self) -> bytes:
        return packets.ack(self._missing - 1, self._beyond)


def receive(
    host: str,
    port: int,
    token: str,
    size: int,
    write: Callable[[bytes], object],
    *,
    stall_seconds: float = packets.STALL_SECONDS,
) -> None:
    """Hand `write` the file's bytes, in order. The caller verifies their digest."""
    with contextlib.closing(_Receiver(host, port, token, stall_seconds)) as receiver:
        left = size
        while left or not receiver.started:
            block = receiver.next_block()
            if (left := left - len(block)) < 0:
                raise ServiceError(f"RDT sent more than the {size:,} bytes that were due")
            write(block)


class _Receiver:
    def __init__(self, host: str, port: int, token: str, stall_seconds: float) -> None:
        self.started = False
        self._place = f"UDP port {port} of {host}"
        self._stall_seconds = stall_seconds
        self._hello = secrets.token_bytes(packets.NONCE_BYTES) + token.encode()
        self._cookie = b""
        self._reassembly = Reassembly()
        self._progressed_at = self._ask_at = time.monotonic()
        self._pause = 0.1
        self._exits = contextlib.ExitStack()
        try:
            family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
            self._udp = self._exits.enter_context(socket.socket(family, kind))
            with contextlib.suppress(OSError):  # macOS refuses what Linux would cap.
                self._udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
            self._udp.connect(address)  # So the kernel drops what others send.
            self._udp.setblocking(False)
            self._selector = self._exits.enter_context(selectors.DefaultSelector())
            self._selector.register(self._udp, selectors.EVENT_READ)
        except OSError as error:
            self._exits.close()
            raise self._unreachable(error) from None

    def next_block(self) -> bytes:
        """What one burst of packets adds to the file, which may be nothing."""
        try:
            if not self.started and time.monotonic() >= self._ask_at:
                self._ask()
            if not self._read_burst():
                self._wait()
        except OSError as error:
            raise self._unreachable(error) from None
        return self._reassembly.take()

    def close(self) -> None:
        with self._exits, contextlib.suppress(OSError):
            # The last ACK may have been lost, and the sender should not have to find that out.
            for _ in range(3 if self._cookie else 0):
                self._udp.send(self._reassembly.ack())
                self._udp.send(packets.control(Signal.CLOSE, self._cookie))

    def _ask(self) -> None:
        signal = Signal.ANSWER if self._cookie else Signal.HELLO
        self._send(packets.control(signal, self._cookie + self._hello))
        self._ask_at = time.monotonic() + self._pause
        self._pause *= 1.3

    def _read_burst(self) -> bool:
        """Whether it brought progress."""
        any_data = progress = False
        with contextlib.suppress(BlockingIOError):
            for _ in range(_ACK_EVERY):
                packet = packets.parse(self._udp.recv(packets.LARGEST + 1))
                if isinstance(packet, Data) and self._cookie:
                    any_data = self.started = True
                    progress |= self._reassembly.add(packet)
                elif isinstance(packet, Control):
                    progress |= self._obey(packet)
        if any_data:
            self._send(self._reassembly.ack())
        if progress:
            self._progressed_at = time.monotonic()
        return progress

    def _obey(self, packet: Control) -> bool:
        if packet.signal is Signal.REFUSED:
            raise ServiceError(
                packet.body[2:].decode(errors="replace"), int.from_bytes(packet.body[:2])
            )
        if packet.signal is Signal.CHALLENGE and packet.body and not self._cookie:
            self._cookie, self._ask_at, self._pause = packet.body, 0.0, 0.1
            return True
        if packet.signal is Signal.START and self._cookie and not self.started:
            self.started = True
            return True
        return False

    def _wait(self) -> None:
        patience = self._stall_seconds if self._cookie else HELLO_SECONDS
        give_up_at, now = self._progressed_at + patience, time.monotonic()
        if now >= give_up_at:
            what = "no progress" if self._cookie else "no answer"
            raise ServiceError(f"{what} from {self._place} for {patience:g} s")
        self._selector.select((give_up_at if self.started else min(give_up_at, self._ask_at)) - now)

    def _send(self, packet: bytes) -> None:
        with contextlib.suppress(BlockingIOError):
            self._udp.send(packet)

    def _unreachable(self, error: OSError) -> ServiceError:
        return ServiceError(f"cannot reach {self._place} ({error.strerror})")

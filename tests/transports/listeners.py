"""Servers with limits of a test's choosing, and a peer that sends whatever it is told to."""

import asyncio
import contextlib
import json
import socket
import struct
import threading

from purify.workers.transports.endpoints import Endpoint, Transports
from purify.workers.transports.frames import Kind
from purify.workers.transports.link import Timing
from purify.workers.transports.nplt_server import NpltServer
from purify.workers.transports.rdt_server import RdtServer
from tests.transports.relay import udp_socket


@contextlib.contextmanager
def _on_a_loop(server):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(server.__aexit__(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextlib.contextmanager
def rdt_port(service, most_transfers=8, **options):
    with (
        udp_socket() as udp,
        _on_a_loop(RdtServer(service, udp, most_transfers=most_transfers, **options)),
    ):
        yield udp.getsockname()[1]


@contextlib.contextmanager
def nplt_port(service, most_connections=16, tls=None, **timing):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    transports = Transports(nplt=Endpoint("127.0.0.1", port))
    limits = {"most_connections": most_connections, "timing": Timing(**timing)}
    with _on_a_loop(NpltServer(service, listener, transports, tls=tls, **limits)):
        yield port


class Peer:
    """Written from the wire format, and not with the codec under test."""

    def __init__(self, port, key=None, client="cli"):
        self.tcp = socket.create_connection(("127.0.0.1", port), 60)
        self._file = self.tcp.makefile("rb")
        self.seq = self._due = 0
        if key:
            self.send(Kind.AUTH, {"api_key": key, "client": client})
            self.greeting = self.text()

    def send(self, kind, payload=b""):
        if isinstance(payload, dict):
            payload = json.dumps(payload).encode()
        self.tcp.sendall(struct.pack(">BHH", kind, self.seq % 65536, len(payload)) + payload)
        self.seq += 1

    def receive(self):
        """None once the server has closed."""
        if not (header := self._file.read(5)):
            return None
        kind, seq, length = struct.unpack(">BHH", header)
        assert seq == self._due % 65536
        self._due += 1
        return kind, self._file.read(length)

    def text(self):
        kind, payload = self.receive()
        assert kind == Kind.CHAT_TEXT, payload
        return payload.decode()

    def answer(self):
        """The frames before the empty one, or up to an APPROVAL or ERROR."""
        frames = []
        while (frame := self.receive()) != (Kind.CHAT_TEXT, b""):
            kind, payload = frame
            frames.append(
                (kind, payload.decode() if kind == Kind.CHAT_TEXT else json.loads(payload))
            )
            if kind in (Kind.APPROVAL, Kind.ERROR):
                break
        return frames

    def ask(self, kind, payload=b""):
        self.send(kind, payload)
        return json.loads("".join(piece for _, piece in self.answer()))

    def error(self):
        while (frame := self.receive()) == (Kind.CHAT_TEXT, b"HEARTBEAT"):
            pass
        assert frame[0] == Kind.ERROR, frame
        return json.loads(frame[1])

    def last_error(self):
        error = self.error()
        assert self.receive() is None
        return error

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._file.close()
        self.tcp.close()

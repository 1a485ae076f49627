"""The client's end of an NPLT connection, with uploads and downloads."""

import contextlib
import os
import re
import selectors
import socket
import ssl
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Self

from purify.client import addresses
from purify.client.addresses import Address, Unavailable
from purify.client.connection import Connection, Passing, refusal
from purify.client.replies import Upload
from purify.pipelines.core.errors import InputError
from purify.workers.transports import frames
from purify.workers.transports.frames import BadFrame, Frame, Kind

_CONNECT_SECONDS = 10
_STORED = re.compile(r"Stored \(ID: (\S+)\) \(JOB: (\S+)\): (.*)")


class Broken(Passing):
    """The connection was lost."""


class Nplt:
    def __init__(self, address: Address, api_key: str) -> None:
        self._place = f"NPLT on port {address.port} of {address.host}"
        self._decoder = frames.Decoder(frames.TO_CLIENT)
        self._seq = 0
        try:
            self._tcp = socket.create_connection((address.host, address.port), _CONNECT_SECONDS)
            self._tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if address.tls:
                context = ssl.create_default_context()
                self._tcp = context.wrap_socket(self._tcp, server_hostname=address.host)
        except ssl.SSLCertVerificationError as error:
            raise Unavailable(
                f"the certificate of {self._place} is not trusted ({error.verify_message}): "
                "SSL_CERT_FILE can name its authority"
            ) from None
        except OSError as error:
            raise Unavailable(f"cannot reach {self._place} ({error.strerror or error})") from None
        try:
            self.send_json(Kind.AUTH, {"api_key": api_key.strip(), "client": "cli"})
            self.expect(Kind.CHAT_TEXT)
        except BaseException as error:
            self.close()
            if isinstance(error, Broken | BadFrame):
                raise Unavailable(f"cannot sign in to {self._place}: {error}") from None
            raise
        self._tcp.settimeout(frames.SILENCE_SECONDS)

    @classmethod
    def to(cls, connection: Connection) -> Self:
        return cls(addresses.find(connection, "nplt"), connection.api_key)

    def upload(self, file: BinaryIO, filename: str, fields: dict[str, Any]) -> Upload:
        left = size = file.seek(0, os.SEEK_END)
        file.seek(0)
        self.send_json(Kind.FILE_METADATA, fields | {"filename": filename, "size": size})
        while left:
            if not (data := file.read(min(left, frames.MOST_PAYLOAD))):
                raise InputError(f"{file.name}: it shrank while it was being sent")
            self.check()  # Stop sending as soon as the server has refused the file.
            self.send(Kind.FILE_DATA, data)
            left -= len(data)
        if not (stored := _STORED.fullmatch(self.expect(Kind.CHAT_TEXT).text())):
            raise BadFrame(f"{self._place} did not confirm the upload")
        return Upload(file_id=stored[1], job_id=stored[2], filename=stored[3])

    def download(self, token: str, size: int, write: Callable[[bytes], object]) -> None:
        self.send_json(Kind.DOWNLOAD_REQUEST, {"download_token": token})
        if self.expect(Kind.FILE_METADATA).json().get("size") != size:
            raise BadFrame(f"{self._place} announced another size than {size:,} bytes")
        while size > 0:
            write(data := self.expect(Kind.FILE_DATA).payload)
            size -= len(data)

    def send(self, kind: Kind, payload: bytes = b"") -> None:
        with self._watched():
            self._tcp.sendall(frames.encode(kind, self._seq, payload))
        self._seq += 1

    def send_json(self, kind: Kind, body: dict[str, Any]) -> None:
        self.send(kind, frames.as_json(body))

    def receive(self) -> Frame:
        """The next frame. Heartbeats are echoed, and an ERROR is raised."""
        while (frame := self._take()) is None:
            self._read()
        return frame

    def expect(self, kind: Kind) -> Frame:
        if (frame := self.receive()).kind is not kind:
            raise BadFrame(f"{self._place} sent {frame.kind.name} where {kind.name} was due")
        return frame

    def check(self) -> None:
        """Without waiting, raise what the server has said unasked, or that it has left."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._tcp, selectors.EVENT_READ)
            while (frame := self._take()) is None and selector.select(0):
                self._read()
        if frame:
            raise BadFrame(f"{self._place} sent {frame.kind.name} unasked")

    def close(self) -> None:
        self._tcp.close()

    def _take(self) -> Frame | None:
        while (frame := self._decoder.take()) and frame.is_heartbeat:
            self.send(Kind.CHAT_TEXT, frames.HEARTBEAT)
        if frame and frame.kind is Kind.ERROR:
            told = frame.json()
            raise refusal(str(told.get("message")), told.get("code"), told.get("retry_after"))
        return frame

    def _read(self) -> None:
        with self._watched():
            data = self._tcp.recv(1 << 18)
        if not data:
            raise Broken(f"{self._place} closed the connection")
        self._decoder.feed(data)

    @contextlib.contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Broken(f"lost {self._place} ({error.strerror or error})") from None

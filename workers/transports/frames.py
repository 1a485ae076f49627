"""NPLT's frames, for both ends: `type u8 | seq u16 | length u16 | payload`."""

import json
import struct
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from purify.pipelines.core.errors import ServiceError

MOST_PAYLOAD = 0xFFFF
HEARTBEAT = b"HEARTBEAT"
HEARTBEAT_SECONDS = 90
SILENCE_SECONDS = 180

_HEADER = struct.Struct(">BHH")


class Kind(IntEnum):
    CHAT_TEXT = 0x01
    AUTH = 0x02
    ERROR = 0x03
    DOWNLOAD_REQUEST = 0x04
    APPROVAL = 0x05
    AGENT_THOUGHT = 0x0A
    DOWNLOAD_OFFER = 0x0C
    FILE_DATA = 0x0D
    FILE_METADATA = 0x0E
    MODEL_SWITCH = 0x0F
    HISTORY_REQUEST = 0x10
    CLEAR_REQUEST = 0x11
    SESSION_LIST = 0x14
    SESSION_SWITCH = 0x15
    SESSION_NEW = 0x16
    SESSION_DELETE = 0x17


# What each end takes, with the largest payload.
TO_SERVER = {
    **dict.fromkeys((Kind.CHAT_TEXT, Kind.FILE_DATA, Kind.FILE_METADATA), MOST_PAYLOAD),
    **dict.fromkeys((Kind.AUTH, Kind.DOWNLOAD_REQUEST, Kind.APPROVAL, Kind.MODEL_SWITCH), 4096),
    **dict.fromkeys((Kind.SESSION_SWITCH, Kind.SESSION_DELETE), 4096),
    **dict.fromkeys((Kind.HISTORY_REQUEST, Kind.CLEAR_REQUEST), 0),
    **dict.fromkeys((Kind.SESSION_LIST, Kind.SESSION_NEW), 0),
}
TO_CLIENT = {
    **dict.fromkeys((Kind.CHAT_TEXT, Kind.FILE_DATA, Kind.FILE_METADATA), MOST_PAYLOAD),
    **dict.fromkeys((Kind.ERROR, Kind.APPROVAL), MOST_PAYLOAD),
    **dict.fromkeys((Kind.AGENT_THOUGHT, Kind.DOWNLOAD_OFFER), MOST_PAYLOAD),
}


class BadFrame(ServiceError):
    """The peer broke the protocol, so the connection cannot go on."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message, status)


class Frame(NamedTuple):
    kind: Kind
    payload: bytes

    @property
    def is_heartbeat(self) -> bool:
        return self.kind is Kind.CHAT_TEXT and self.payload == HEARTBEAT

    def text(self) -> str:
        try:
            return self.payload.decode()
        except UnicodeDecodeError as error:
            raise BadFrame(f"{self.kind.name} is not UTF-8 at byte {error.start}") from None

    def json(self) -> dict[str, Any]:
        try:
            body = json.loads(self.text())
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise BadFrame(f"{self.kind.name} must hold a JSON object")
        return body


def encode(kind: Kind, seq: int, payload: bytes = b"") -> bytes:
    if len(payload) > MOST_PAYLOAD:
        raise ServiceError(f"a {kind.name} frame holds at most {MOST_PAYLOAD:,} bytes", 413)
    return _HEADER.pack(kind, seq & 0xFFFF, len(payload)) + payload


def as_json(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace")


def chunks(text: str) -> Iterator[bytes]:
    """`text` as CHAT_TEXT payloads: none empty, cut within a character, or like a heartbeat."""
    step = MOST_PAYLOAD // 4
    for start in range(0, len(text), step):
        chunk = text[start : start + step].encode(errors="replace")
        yield from (chunk[:1], chunk[1:]) if chunk == HEARTBEAT else (chunk,)


class Decoder:
    """Cuts a stream into frames. A bad header is refused before its payload is waited for."""

    def __init__(self, accepted: Mapping[Kind, int]) -> None:
        self._accepted = accepted
        self._buffer = bytearray()
        self._seq = 0

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def take(self) -> Frame | None:
        """The next frame, if all of it is here."""
        if len(self._buffer) < _HEADER.size:
            return None
        number, seq, length = _HEADER.unpack_from(self._buffer)
        if number not in self._accepted:
            raise BadFrame(f"frame {self._seq} has the unexpected type 0x{number:02X}")
        kind = Kind(number)
        if seq != self._seq:
            raise BadFrame(f"{kind.name} has seq {seq}, where {self._seq} was due")
        if length > (most := self._accepted[kind]):
            raise BadFrame(f"{kind.name} holds {length:,} bytes, and may hold {most:,}", 413)
        if len(self._buffer) < (end := _HEADER.size + length):
            return None
        payload = bytes(memoryview(self._buffer)[_HEADER.size : end])
        del self._buffer[:end]
        self._seq = (seq + 1) & 0xFFFF
        return Frame(kind, payload)

    def end(self) -> None:
        """The stream is over."""
        if self._buffer:
            raise BadFrame(f"frame {self._seq} is cut off after {len(self._buffer):,} bytes")

"""RDT's packets, for both ends: `seq u16 | check u16 | body`."""

import struct
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

PAYLOAD = 1024
LARGEST = 4 + PAYLOAD
SPAN = 4096
"""How far the sender may run past the first packet that is missing. Well under half of 65,536."""
NONCE_BYTES = COOKIE_BYTES = 16
STALL_SECONDS = 15.0
"""Either end gives up after so long without progress."""

_HEADER = struct.Struct(">HH")
_VERSION = 1


class Data(NamedTuple):
    seq: int
    payload: bytes


class Ack(NamedTuple):
    seq: int
    beyond: int = 0
    """Bit i is set if packet `seq + 1 + i` has arrived, ahead of its turn."""


class Signal(IntEnum):
    HELLO = 1
    CHALLENGE = 2
    ANSWER = 3
    START = 4
    REFUSED = 5
    GAPS = 6
    CLOSE = 7


class Control(NamedTuple):
    signal: Signal
    body: bytes = b""


_SIGNALS = {_VERSION << 8 | signal: signal for signal in Signal}


def data(seq: int, payload: bytes) -> bytes:
    seq &= 0xFFFF
    return _HEADER.pack(seq, crc32(payload, crc32(seq.to_bytes(2))) & 0xFFFF) + payload


def ack(seq: int, beyond: int = 0) -> bytes:
    if not beyond:
        return data(seq, b"")
    bits = beyond.to_bytes((beyond.bit_length() + 7) // 8, "little")
    return control(Signal.GAPS, (seq & 0xFFFF).to_bytes(2) + bits)


def control(signal: Signal, body: bytes = b"") -> bytes:
    """Its check is inverted, so that no bytes are valid both as this and as data."""
    head = bytes((_VERSION, signal))
    return head + (~crc32(head + body) & 0xFFFF).to_bytes(2) + body


def refusal(code: int, message: str) -> bytes:
    return control(Signal.REFUSED, code.to_bytes(2) + message.encode(errors="replace")[:500])


def parse(datagram: bytes) -> Data | Ack | Control | None:
    """None for whatever is damaged or unknown: it is treated as lost."""
    if not _HEADER.size <= len(datagram) <= LARGEST:
        return None
    seq, check = _HEADER.unpack_from(datagram)
    body = datagram[4:]
    difference = check ^ crc32(body, crc32(datagram[:2])) & 0xFFFF
    if not difference:
        return Data(seq, body) if body else Ack(seq)
    if difference != 0xFFFF or (signal := _SIGNALS.get(seq)) is None:
        return None
    if signal is not Signal.GAPS:
        return Control(signal, body)
    if len(body) < 3:
        return None
    return Ack(int.from_bytes(body[:2]), int.from_bytes(body[2:], "little"))

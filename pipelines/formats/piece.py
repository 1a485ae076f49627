"""The unit of work that a file is cut into. It can travel between machines."""

import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.header import Header

PIECE_BYTES = 1 << 18
"""The size that readers aim for."""

_FRAME = struct.Struct("<4sQ")
_VERSION = b"PRT1"


@dataclass(frozen=True)
class Piece:
    """A run of records, or a section of a large text, with all that is needed to read it."""

    header: Header
    payload: bytes
    position: int = 0
    """How many bytes of the input file had been read when it was cut."""
    stored: Mapping[int, Any] = field(default_factory=dict)
    """By index, `Document.to_json` of the records that a job has judged and will not read again."""

    def to_bytes(self) -> bytes:
        return pack([self.header, self.position, list(self.stored.items())], self.payload)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Piece":
        (header, position, stored), payload = unpack(data)
        return cls(header, payload, position, dict(stored))


def pack(fields: Any, data: bytes) -> bytes:
    try:
        head = orjson.dumps(fields, default=tuple)
    except orjson.JSONEncodeError:  # A lone surrogate, which only Python's own writer takes.
        head = json.dumps(fields, separators=(",", ":")).encode()
    return b"".join((_FRAME.pack(_VERSION, len(head)), head, data))


def unpack(data: bytes) -> tuple[Any, bytes]:
    version, size = _FRAME.unpack_from(data)
    if version != _VERSION:
        raise InputError("a stored piece was written by another version of Purify")
    end = _FRAME.size + size
    head = data[_FRAME.size : end]
    try:
        return orjson.loads(head), data[end:]
    except orjson.JSONDecodeError:
        return json.loads(head), data[end:]

"""A job's part is stored as a row of pieces, each of which can be read without the others.

A piece is what a format's reader cuts, or its cleaned form. One is too little work to
be worth a task. Each is stored as its length, 8 bytes little-endian, then a Zstandard frame.
"""

import io
from collections.abc import Iterable, Iterator

from purify.db.store import Store
from purify.pipelines.streams.compression import zstd_module

zstd = zstd_module()
_LENGTH_BYTES = 8
PASSING, SOURCES, JUDGED = -20, 1, 5
"""Levels of compression: for what goes when its job ends, for bulk, and for a page's lines."""


def pack(pieces: Iterable[bytes], level: int = SOURCES) -> bytes:
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: level,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    streams = (zstd.compress(piece, options=options) for piece in pieces)
    return b"".join(len(stream).to_bytes(_LENGTH_BYTES, "little") + stream for stream in streams)


def read_all(store: Store, key: str) -> Iterator[bytes]:
    for frame in _frames(store, key):
        yield zstd.decompress(frame)


def count(store: Store, key: str) -> int:
    return sum(1 for _ in _frames(store, key))


def _frames(store: Store, key: str) -> Iterator[bytes]:
    stream = io.BytesIO(store.get(key))
    while length := stream.read(_LENGTH_BYTES):
        yield stream.read(int.from_bytes(length, "little"))


def read_one(store: Store, key: str, piece: int) -> bytes:
    with store.open(key) as stream:
        for _ in range(piece):
            stream.seek(int.from_bytes(stream.read(_LENGTH_BYTES), "little"), io.SEEK_CUR)
        frame = stream.read(int.from_bytes(stream.read(_LENGTH_BYTES), "little"))
    return bytes(zstd.decompress(frame))

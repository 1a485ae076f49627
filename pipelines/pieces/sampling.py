"""Reads the first documents of a file, and works out what share of the file they are."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple, cast

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaning import read_documents
from purify.pipelines.pieces.splitting import split
from purify.pipelines.streams.compression import Expansion, compression_of, decompress
from purify.pipelines.streams.feed import Feed, Unreadable


class FileStart(NamedTuple):
    """A file, or its first bytes."""

    name: str
    stream: BinaryIO
    size: int
    whole_size: int


@dataclass
class FileSample:
    groups: list[list[Document]] = field(default_factory=list)
    """The documents, as a run would hand them to the judge together."""
    share: float = 1.0
    problems: list[str] = field(default_factory=list)

    @property
    def documents(self) -> list[Document]:
        return [document for group in self.groups for document in group]


def read_sample(start: FileStart, options: CorpusOptions, room: int) -> FileSample:
    """Parses about `room` bytes. The rest of the start is only cut into pieces, and measured."""
    sample = FileSample()
    cut = _CutFile(start.stream, options) if start.size < start.whole_size else None
    parsed = measured = largest = 0
    group_size, broke_off = PIECE_BYTES, False
    try:
        for piece in split(cast(BinaryIO, cut or start.stream), start.name, options):
            size = len(piece.payload)
            measured, largest = measured + size, max(largest, size)
            if parsed >= room and sample.groups[0]:
                continue
            if group_size >= PIECE_BYTES // 2:
                sample.groups, group_size = [*filter(None, sample.groups), []], 0
            parsed, group_size = parsed + size, group_size + size
            for found in read_documents(piece, options):
                if isinstance(found, Document):
                    sample.groups[-1].append(found)
                elif not (cut and piece.header["last"]):
                    sample.problems.append(found.message)
    except InputError as error:
        if not (cut and cut.ended and measured):
            return FileSample(problems=[str(error)])
        broke_off = True
    sample.share = parsed / measured if measured else 1
    if cut:
        sample.share *= cut.packed / start.whole_size
        if broke_off:  # Up to two pieces were read and not handed on.
            sample.share *= min(max(measured, cut.unpacked - 2 * largest) / cut.unpacked, 1)
    return sample


class _CutFile(io.RawIOBase):
    """The start of a file, unpacked as far as it goes, so that it ends as a plain file would."""

    def __init__(self, stream: BinaryIO, options: CorpusOptions) -> None:
        self.packed = self.unpacked = 0
        self.ended = False
        self._stream = stream
        self._feed = Feed(Expansion(options.limits, stream.tell).guard(self._chunks()))

    def read(self, size: int = -1) -> bytes:
        return self._feed.read(size)

    def _chunks(self) -> Iterator[bytes]:
        raw = Feed(iter(lambda: self._stream.read(1 << 16), b""))
        compression = compression_of(raw.peek(10))
        with suppress(Unreadable):
            for chunk in filter(None, decompress(raw, compression) if compression else raw):
                self.packed, self.unpacked = self._stream.tell(), self.unpacked + len(chunk)
                yield chunk
        self.ended = True

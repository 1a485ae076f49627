"""Samples files that lie elsewhere, as in a browser, of which only some bytes are sent."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import BinaryIO, NamedTuple, cast

from purify.pipelines.core.errors import InputError
from purify.pipelines.pieces import CorpusOptions, Piece, read_documents, split
from purify.pipelines.sampling.files import Parse, Reading, Sample, quota_of, read_file, shares
from purify.pipelines.sampling.pricing import PRICED_FILES
from purify.pipelines.sampling.reservoir import by_size
from purify.pipelines.streams.compression import Expansion, compression_of, decompress
from purify.pipelines.streams.feed import Feed, Unreadable

_SENT_BYTES, _LEAST_SENT_BYTES = 12 << 20, 1 << 20


class Wanted(NamedTuple):
    file: int
    chance: float
    size: int
    """How many of its bytes."""


def wanted_of(sizes: Sequence[int]) -> list[Wanted]:
    """What to send of files of these sizes."""
    chances = by_size(sizes, PRICED_FILES, Random(0))
    return [
        Wanted(index, chances[index], max(round(share * _SENT_BYTES), _LEAST_SENT_BYTES))
        for index, share in shares(sizes, chances).items()
    ]


@dataclass
class FileStart:
    """A file, or its first bytes, or stretches of its lines."""

    name: str
    stream: BinaryIO
    size: int
    whole_size: int
    chance: float = 1.0

    def __post_init__(self) -> None:
        self.share = 1.0
        """Of the whole file, what its pieces were. Known once they have been read."""

    def pieces(self, options: CorpusOptions) -> Iterator[Piece]:
        if self.size >= self.whole_size:
            yield from split(self.stream, self.name, options)
            return
        cut, sizes = _CutFile(self.stream, options), list[int]()
        try:
            for piece in split(cast(BinaryIO, cut), self.name, options):
                sizes.append(len(piece.payload))
                yield piece
        except InputError:
            if not (cut.ended and any(sizes)):
                raise
            # Up to two pieces were read and not handed on.
            self.share = min(max(sum(sizes), cut.unpacked - 2 * max(sizes)) / cut.unpacked, 1)
        self.share *= cut.packed / self.whole_size


def sample_starts(
    starts: Sequence[FileStart], options: CorpusOptions, parse: Parse = read_documents
) -> Sample:
    sample = Sample({}, {index: start.chance for index, start in enumerate(starts)})
    for index, share in shares([each.whole_size for each in starts], sample.chances).items():
        start, quota = starts[index], quota_of(share, PRICED_FILES, math.inf, Random(index))
        reading = read_file(start, options, quota, parse)
        if start.size < start.whole_size:
            reading = _without_the_cut(reading)
        sample.readings[index] = replace(reading, share=start.share)
    return sample


def _without_the_cut(reading: Reading) -> Reading:
    """The last record of a start is broken off, which is no fault of the file's."""
    rows = [each.row or 0 for documents, _ in reading.pieces for each in documents]
    last = max(rows, default=math.inf)
    return replace(reading, failures=[each for each in reading.failures if (each.row or 0) <= last])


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

"""The record that each format's module exports as `FORMAT`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Protocol

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.rows import Rows, to_json
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.compression import Expansion
from purify.pipelines.streams.feed import Feed

Cuts = Iterator[tuple[Mapping[str, object], bytes]]
"""Each piece's own keys for its header, and its payload. Even an empty file has one piece."""
Cleaned = Sequence[tuple[int, Purified]]
"""The documents of a piece that go to the output, each with its index."""


@dataclass(frozen=True)
class InputFile:
    """A file or a member of an archive, unpacked."""

    feed: Feed
    expansion: Expansion
    stream: IO[bytes] | None = None
    """The same bytes as `feed`, if they can be read in any order."""

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that have their index at the end."""
        if self.stream is not None:
            self.stream.seek(0)
            yield self.stream
            return
        with TemporaryFile() as copy:
            copy.writelines(self.feed)
            copy.seek(0)
            yield copy


class Writer(Protocol):
    """Makes one output from the data of its cleaned pieces."""

    def add(self, header: CleanedHeader, data: bytes) -> None: ...

    def close(self) -> Mapping[str, int]:
        """Returns what the summary should say of the output."""

    def discard(self) -> None: ...


OpenWriter = Callable[[IO[bytes], CleanedHeader, CorpusOptions], Writer]


def json_records(rows: Rows, cleaned: Cleaned) -> list[bytes]:
    records = [rows.as_json(*row) for row in cleaned]
    if partition := rows.header.get("partition"):
        return [_with_defaults(record, partition) for record in records]
    return records


def json_lines(rows: Rows, cleaned: Cleaned) -> list[bytes]:
    return [record + b"\n" for record in json_records(rows, cleaned)]


def _with_defaults(record: bytes, defaults: Mapping[str, object]) -> bytes:
    own = json.loads(record, strict=False, parse_int=str)
    added = {name: value for name, value in defaults.items() if name not in own}
    return b"%b, %b" % (record[:-1], to_json(added)[1:]) if added else record


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """How a format is written from the records of any other."""

    records: Callable[[Rows, Cleaned], list[bytes]] = json_lines
    separator: bytes = b""
    opening: bytes = b""
    closing: bytes = b""
    writer: OpenWriter | None = None
    """Takes the records, if they are not yet the output's own bytes."""


@dataclass(frozen=True, kw_only=True)
class Format:
    cut: Callable[[InputFile, CorpusOptions], Cuts]
    rows: Callable[[Piece, CorpusOptions], Rows]
    writer: OpenWriter | None = None
    """Takes what `Rows.rewrite` gives, if that is not yet the output's own bytes."""
    compresses: bool = False
    """Whether `Rows.rewrite` compresses each record by itself."""
    conversion: Conversion = Conversion()

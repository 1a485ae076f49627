"""Cuts a file into pieces, without parsing what a worker can."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, cast

from purify.pipelines.core.errors import InputError
from purify.pipelines.formats import registry
from purify.pipelines.formats.base import InputFile
from purify.pipelines.formats.fields import NoTextField
from purify.pipelines.formats.header import Header
from purify.pipelines.formats.partitions import partition_of
from purify.pipelines.formats.piece import Piece
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.formats import ARCHIVES, RECORD_OUTPUTS
from purify.pipelines.streams.compression import Bomb, Expansion, compression_of, decompress
from purify.pipelines.streams.feed import Feed, Unreadable
from purify.pipelines.streams.filters import FileFilter
from purify.pipelines.streams.names import (
    is_hidden,
    output_compression,
    output_name,
    parse_name,
    written_as,
)

_Cuts = Iterator[tuple[Header, bytes]]


def split(stream: BinaryIO, name: str, options: CorpusOptions) -> Iterator[Piece]:
    """At least one piece. `InputError` may come after some: the whole file has then failed."""
    counted = _Counted(stream)
    position = 0
    try:
        for header, payload in _Splitter(counted, options).file(name):
            position = max(position, counted.consumed - header.pop("read_ahead", 0))
            yield Piece(header, payload, position)
    except _MemberError as error:
        raise InputError(str(error)) from None
    except Unreadable as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


class _MemberError(Exception):
    """A member broke off after some of it had been handed on."""


class _Counted(io.RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.consumed = 0

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self.consumed += len(data)
        return data

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._stream.seekable()

    def seek(self, offset: int, whence: int = 0) -> int:
        self._stream.seek(offset, whence)
        return self._stream.tell()


class _Splitter:
    def __init__(self, stream: _Counted, options: CorpusOptions) -> None:
        self._stream = stream
        self._options = options
        self._expansion = Expansion(options.limits, lambda: stream.consumed)

    def file(self, name: str) -> _Cuts:
        options = self._options
        raw = Feed(iter(lambda: self._stream.read(1 << 16), b""))
        file, format = self._open(raw, name)
        if file.feed is raw and self._stream.seekable():
            file = replace(file, stream=cast(BinaryIO, self._stream))
        compression = parse_name(output_name(name, options)).compression
        if options.compression:
            compression = output_compression(name, options)
        if format in ARCHIVES:
            yield from self._archive(file, name, format, compression)
        else:
            place: Header = {"name": name, "compression": compression}
            yield from self._pieces(file, format, place, options)

    def _open(self, feed: Feed, name: str) -> tuple[InputFile, str]:
        """Compression is told from the bytes, as browsers unpack files without renaming them."""
        stem, named, claimed = parse_name(name)
        if claimed and len(feed.peek(10)) < 10 and not compression_of(feed.peek(10)):
            raise Unreadable(f"truncated: too short to be {claimed} data")
        for _ in range(2):
            if compression := compression_of(feed.peek(10)):
                feed = Feed(self._expansion.guard(decompress(feed, compression)))
        bare = name if named else stem
        format = registry.format_of(feed, bare, named, self._options)
        if format == "text" and self._options.html:
            format = "html"
        return InputFile(feed, self._expansion), format

    def _pieces(self, file: InputFile, format: str, place: Header, options: CorpusOptions) -> _Cuts:
        own = written_as(format)
        to = options.output_format or own
        if to == "json" and own == "jsonl" and parse_name(place["name"]).format == "json":
            to = to if options.joined else own  # JSON Lines under the name .json, as in C4.
        native = to == own and not options.joined
        if not native and to not in RECORD_OUTPUTS:
            raise Unreadable(f"{format} cannot be written as {to}: try .jsonl or a folder")
        common = place | {"format": format, "to": to, "native": native}
        if options.joined and (partition := partition_of(place["name"])):
            common["partition"] = partition
        pieces = cast(_Cuts, registry.load(format).cut(file, replace(options, input_format=format)))
        fields, payload = next(pieces)
        header = common | fields | {"first": True, "last": False}
        _require_text_field(Piece(header, payload), options)
        for fields, following in pieces:
            yield header, payload
            header, payload = common | fields | {"first": False, "last": False}, following
        yield header | {"last": True}, payload

    def _archive(self, file: InputFile, name: str, kind: str, compression: str | None) -> _Cuts:
        from purify.pipelines.streams import archive

        to = self._options.output_format or kind
        outer: Header = {"name": name, "compression": compression}
        if to in ARCHIVES:
            options = replace(self._options, output_format=None, compression=None)
            outer |= {"archive": to, "archive_compression": compression}
        else:
            options = replace(self._options, joined=True)
        nothing: Header = {"to": to, "native": False, "first": True, "last": True, "refusal": ""}

        def members() -> Iterator[archive.Member]:
            if kind == "tar":
                yield from archive.tar_members(file.feed)
            else:
                with file.seekable() as stream:
                    yield from archive.zip_members(stream, self._expansion)

        files = FileFilter(options.include, options.exclude).within(name)
        for member in members():
            place = outer | {"name": f"{name}/{member.path}"}
            if (is_hidden(member.path) and not member.refusal) or not files.takes(member.path):
                yield place | nothing | {"hidden": True}, b""
                continue
            inner = place
            if to in ARCHIVES:
                inner = place | {
                    "member": output_name(member.path, options),
                    "modified": member.modified,
                    "compression": parse_name(member.path).compression,
                }
            begun = False
            try:
                if member.refusal:
                    raise Unreadable(member.refusal)
                content, format = self._open(Feed(member.chunks), member.path)
                if format in ARCHIVES:
                    raise Unreadable("an archive inside an archive: unpack the outer one first")
                for piece in self._pieces(content, format, inner, options):
                    begun = True
                    yield piece
            except (Bomb, archive.Damaged):
                raise
            except Unreadable as error:
                if begun:
                    raise _MemberError(f"{place['name']}: {error}") from None
                yield place | nothing | {"refusal": str(error)}, b""
        yield outer | nothing, b""


def _require_text_field(piece: Piece, options: CorpusOptions) -> None:
    """A wrong --text-field is said once for the file, and not again for each of its rows."""
    if piece.header["format"] not in ("json", "jsonl"):
        return
    rows = registry.rows_of(piece, options)
    missing = None
    for index in range(len(rows)):
        try:
            if rows.has_text(index):
                return
        except NoTextField as error:
            missing = missing or f"row {rows.row(index)} has {error}"
        except Unreadable:
            return
    if missing:
        raise Unreadable(missing)

"""mbox: a mailbox, written as JSON Lines with a record for each mail."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TypedDict, cast

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.base import Cuts, Format, InputFile
from purify.pipelines.formats.office import read_document
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import Cut, Kept, Record, Rows, with_ends
from purify.pipelines.office.signatures import MBOX_LINE
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.feed import Feed, Unreadable

_NEXT_MAIL = re.compile(b"\n" + MBOX_LINE.pattern)
_LOOKAHEAD = 4096
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_HEADERS = re.compile(rb"(?:[^\r\n].*\n)*+(?:\r?\n)?")
_ID = re.compile(rb"^message-id:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


class MboxHeader(TypedDict):
    ends: list[int]
    """The offset after each mail."""


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    row, held, size = 1, list[bytes](), 0
    for mail in _mails(file.feed, options.limits.record_mb * MB):
        if size >= PIECE_BYTES:
            header, payload = with_ends(held)
            yield {**header, "row": row}, payload
            row, held, size = row + len(held), [], 0
        held.append(mail)
        size += len(mail) + 1
    header, payload = with_ends(held)
    yield {**header, "row": row}, payload


def _mails(feed: Feed, limit: int) -> Iterator[bytes]:
    """One that is past the limit is given empty, to fail alone."""
    if feed.line_end() == b"\r":
        feed = Feed(chunk.replace(b"\r", b"\n") for chunk in feed)
    buffer = bytearray(feed.read(PIECE_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip())
    if buffer and not buffer.startswith(b"From "):
        raise Unreadable("no mbox file: it does not start with a From line")
    searched, is_large = 0, False
    while buffer:
        if found := _NEXT_MAIL.search(buffer, searched):
            end = found.start() + 1
        elif more := feed.read(PIECE_BYTES):
            if len(buffer) > limit + _LOOKAHEAD:
                del buffer[:-_LOOKAHEAD]
                is_large = True
            searched = max(len(buffer) - _LOOKAHEAD, 0)
            buffer += more
            continue
        else:
            end = len(buffer)
        yield b"" if is_large or end > limit else bytes(buffer[:end])
        del buffer[:end]
        searched, is_large = 0, False


class MboxRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        ends = cast(MboxHeader, piece.header)["ends"]
        self._mails = [piece.payload[start:end] for start, end in pairwise([0, *ends])]

    def __len__(self) -> int:
        return len(self._mails)

    def read(self, index: int) -> Record:
        if not (mail := self._mails[index]):
            raise Unreadable(self.options.limits.record_refusal())
        data = _ESCAPED.sub(rb"\1", mail.partition(b"\n")[2])
        return Record(read_document(self, index, data), self._id(index))

    def quote(self, index: int) -> str | None:
        return self._mails[index].decode("utf-8", "backslashreplace") or None

    def rewrite(self, kept: Kept) -> bytes:
        return b"".join(self.as_json(i, purified) + b"\n" for i, purified in kept if purified)

    def hollowed(self) -> Cut:
        own = range(len(self))
        return with_ends([self._head(n) if n in self.stored else self._mails[n] for n in own])

    def as_json(self, index: int, purified: Purified) -> bytes:
        id = self._id(index) or f"{self.name}:{self.row(index)}"
        return self.dump({"id": id, "text": purified.output}, purified)

    def _head(self, index: int) -> bytes:
        found = _HEADERS.match(self._mails[index])
        assert found
        return found[0] or b"\n"

    def _id(self, index: int) -> str | None:
        found = _ID.search(self._head(index))
        return found[1].decode("utf-8", "replace") if found else None


FORMAT = Format(cut=cut, rows=MboxRows)

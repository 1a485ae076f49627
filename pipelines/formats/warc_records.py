"""The records of WARC and WET, framed here because warcio reads a truncated one as shorter."""

import re
from itertools import pairwise
from typing import TypedDict, cast

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.base import Cuts, InputFile
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import Rows
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.feed import Unreadable

HEAD_BYTES = 1 << 16
BLANK_LINE = re.compile(rb"\n\r?\n")
LENGTH = re.compile(rb"(\n(?i:content-length):[ \t]*)(\d{1,18})\b")
_TYPE = re.compile(rb"\n(?i:warc-type)[ \t]*:[ \t]*(\S*)")


class ArchiveHeader(TypedDict):
    ends: list[int]
    """The offset after each record."""


def cut(file: InputFile, options: CorpusOptions, piece_bytes: int = PIECE_BYTES) -> Cuts:
    feed, limit = file.feed, options.limits.record_mb * MB
    row, data = 1, bytearray()

    def fill(size: int) -> None:
        """Read whole chunks until there are `size` bytes.

        Cutting one would copy a page once more.
        """
        while len(data) < size and (chunk := next(iter(feed), b"")):
            data.extend(chunk)

    while True:
        fill(piece_bytes)
        ends: list[int] = []
        at = 0
        while at < min(len(data), piece_bytes):
            fill(at + HEAD_BYTES)
            body, end = _frame(data, at, row + len(ends))
            if end - at > limit:
                # Crawls hold videos too. What is kept of one is enough to tell if it was a page.
                fill(body + HEAD_BYTES)
                kept = min(end, body + HEAD_BYTES)
                feed.unread(bytes(data[kept:]))
                del data[kept:]
                left, end = end - kept, kept
                while left and (passed := len(feed.read(min(left, MB)))):
                    left -= passed
                if left:
                    raise Unreadable(f"truncated in record {row + len(ends)}")
            fill(end + 64)
            if len(data) < end:
                raise Unreadable(f"truncated in record {row + len(ends)}")
            after = data[end : end + 64]
            at = end + len(after) - len(after.lstrip(b"\r\n"))
            ends.append(at)
        yield {"row": row, "ends": ends}, bytes(memoryview(data)[:at])
        row += len(ends)
        del data[:at]
        if not data and not feed.peek(1):
            return


def _frame(data: bytes | bytearray | memoryview, at: int, row: int) -> tuple[int, int]:
    """Where the block of the record at `at` starts and ends."""
    if not b"WARC/".startswith(data[at : at + 5]):
        cause = ": the length of the one before is wrong" if row > 1 else ""
        raise Unreadable(f"record {row} does not start with WARC/{cause}")
    blank = BLANK_LINE.search(data, at, at + HEAD_BYTES)
    if not blank:
        raise Unreadable(f"truncated in record {row}")
    if not (length := LENGTH.search(data, at, blank.start())):
        raise Unreadable(f"record {row} has no Content-Length")
    return blank.end(), blank.end() + int(length[2])


def parse_fields(head: bytes) -> dict[str, str]:
    fields = {}
    for line in head.decode("utf-8", "replace").split("\n")[1:]:
        name, _, value = line.partition(":")
        fields[name.strip().lower()] = value.strip()
    return fields


class ArchiveRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        payload, ends = memoryview(piece.payload), cast(ArchiveHeader, piece.header)["ends"]
        self._items = [payload[start:end] for start, end in pairwise([0, *ends])]
        self.frames = [_frame(item, 0, 1) for item in self._items]
        self._fields: dict[int, dict[str, str]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def type_of(self, index: int) -> str:
        """Two records in three of a crawl are no pages, and no other field of theirs is needed."""
        found = _TYPE.search(self._items[index], 0, self.frames[index][0])
        return found[1].decode(errors="replace").lower() if found else ""

    def fields(self, index: int) -> dict[str, str]:
        if index not in self._fields:
            self._fields[index] = parse_fields(bytes(self._items[index][: self.frames[index][0]]))
        return self._fields[index]

    def item(self, index: int) -> bytes:
        return bytes(self._items[index])

    def is_too_large(self, index: int) -> bool:
        """Of such a record, only the start was kept."""
        return self.frames[index][1] > len(self._items[index])

    def head_of_block(self, index: int) -> memoryview:
        return self._items[index][slice(*self.frames[index])][:HEAD_BYTES]

    def block(self, index: int, offset: int = 0) -> bytes:
        if self.is_too_large(index):
            raise Unreadable(self.options.limits.record_refusal())
        return bytes(self._items[index][slice(*self.frames[index])][offset:])

    def url(self, index: int) -> str | None:
        return self.fields(index).get("warc-target-uri", "").strip("<>") or None

    def addresses(self) -> dict[int, str]:
        return {n: url for n in range(len(self)) if self.is_document(n) and (url := self.url(n))}

    def quote(self, index: int) -> str:
        return self.item(index).decode("utf-8", "backslashreplace")

    def truncation(self, index: int) -> str | None:
        """Why the crawler stored only the start of this page, if it did."""
        fields = self.fields(index)
        if "warc-truncated" in fields:
            return fields["warc-truncated"] or "unspecified"
        return "segment" if "warc-segment-number" in fields else None

    def as_json(self, index: int, purified: Purified) -> bytes:
        fields = self.fields(index)
        record = {"id": fields.get("warc-record-id"), "url": self.url(index)}
        record |= {"date": fields.get("warc-date"), "text": purified.output}
        if cause := self.truncation(index):
            record["truncated"] = cause
            self.counts["truncated_pages"] += 1
        return self.dump(record, purified)

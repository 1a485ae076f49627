"""An array of records, bare or in a wrapper, or objects in a row. It is never loaded whole."""

import re
from itertools import pairwise
from typing import cast

from purify.pipelines.core.printed_pages import pages_at_end
from purify.pipelines.formats.base import (
    Conversion,
    Cuts,
    Format,
    InputFile,
    json_records,
)
from purify.pipelines.formats.json.lines import JsonRows, page_in
from purify.pipelines.formats.json.wrapper import find_records, scan
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import Cut, Kept, to_json, with_ends
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.encoding import Encoded, EncodingHeader, lead_bytes
from purify.pipelines.streams.feed import Unreadable

_SPACE = b" \t\r\n"


class ArrayHeader(EncodingHeader):
    ends: list[int]
    """The offset after each record."""
    is_array: bool
    opening: str
    closing: str
    """What comes before the first record and after the last."""


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    """A record keeps the white space before it, and in an array is followed by one byte, , or ]."""
    source = Encoded(file.feed, options.encoding)
    feed = source.feed
    head = feed.peek(1 << 16)
    is_bare = head.lstrip(_SPACE).startswith(b"[")
    opening = feed.read(head.index(b"[") + 1 if is_bare else find_records(feed, options) or 0)
    is_array = bool(opening)
    source.settle(opening)
    row, data = 1, b""
    while True:
        data += (more := feed.read(max(PIECE_BYTES, len(data))))
        encoding = source.describe(data)
        ends = _record_ends(data, encoding["encoding"], is_array, row, options)
        before = opening.decode("utf-8", "surrogateescape") if row == 1 else ""
        header: ArrayHeader = {
            **encoding,
            "ends": ends,
            "is_array": is_array,
            "opening": before,
            "closing": "",
        }
        end = ends[-1] if ends else 0
        closed = data[end - 1 : end] == b"]" if is_array else not more
        if closed:
            rest = data[end:] + feed.read(options.limits.record_mb * MB)
            if is_array and not is_bare:
                _check_wrapper(opening, rest, options)
            elif rest.strip(_SPACE) or feed.peek(1):
                problem = "has more after its array" if is_array else "is truncated"
                raise Unreadable(f"the JSON {problem}, past row {row + len(ends) - 1}")
            if is_array:
                rest = data[len(data[: end - 1].rstrip(_SPACE)) : end] + rest
            header["closing"] = rest.decode("utf-8", "surrogateescape")
        elif not more:
            raise Unreadable(f"truncated: the JSON array stops in row {row + len(ends)}")
        for number, (start, stop) in enumerate(pairwise([0, *ends, len(data)]), row):
            if stop - start > options.limits.record_mb * MB:
                raise Unreadable(f"row {number} is {options.limits.record_refusal()}")
        if not closed:
            spans = reversed(list(pairwise([0, *ends])))
            texts = (page_in(data[start : stop - is_array], options) for start, stop in spans)
            del ends[len(ends) - pages_at_end(texts, end) :]
            end = ends[-1] if ends else 0
        if ends or closed:
            yield {**header, "row": row}, data[:end]
        if closed:
            return
        row, data = row + len(ends), data[end:]


def _check_wrapper(opening: bytes, rest: bytes, options: CorpusOptions) -> None:
    """It is copied as it is, so it must hold no other texts."""
    key = to_json(options.wanted_fields[0] or "text")
    starts, is_complete = scan(b"%b{%b:0}]%b" % (opening, key, rest), options)
    if len(starts) > 1:
        raise Unreadable("the JSON holds several arrays of records: save each in a file of its own")
    if not is_complete:
        raise Unreadable("truncated: the JSON object around the records is never closed")
    if not starts:
        raise Unreadable("the JSON has more text after its array of records")


def _record_ends(
    data: bytes, encoding: str, is_array: bool, row: int, options: CorpusOptions
) -> list[int]:
    inside, outside = _patterns(encoding)
    ends: list[int] = []
    depth = at = 0
    while found := (inside if depth else outside).match(data, at):
        at, mark = found.end(), found[1]
        if mark in b"[{":
            depth += 1
            if depth > options.limits.depth:
                raise Unreadable(f"row {row + len(ends)} is {options.limits.depth_refusal()}")
        elif depth:
            depth -= 1
            if not depth and not is_array:
                ends.append(at)
        elif is_array and mark != b"}":
            ends.append(at)
            if mark == b"]":
                break
    return ends


def _patterns(encoding: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Each runs to the next bracket that is not in a string; the second also stops at a comma."""
    pairs = rb"\\" + lead_bytes(encoding)
    string = rb'"[^"%b]*+(?:[%b].[^"%b]*+)*+"' % (pairs, pairs, pairs)
    inside, outside = (
        re.compile(rb'(?:[^"%b]++|%b)*+([%b])' % (marks, string, marks), re.DOTALL)
        for marks in (rb"\[\]{}", rb"\[\]{},")
    )
    return inside, outside


class JsonArrayRows(JsonRows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        self._layout = header = cast(ArrayHeader, piece.header)
        data = piece.payload
        items = [data[start:end] for start, end in pairwise([0, *header["ends"]])]
        super().__init__(piece, options, items)
        if header["is_array"]:
            self.items = [
                item[:-1].rstrip(_SPACE) if item[-1:] == b"]" else item[:-1] for item in items
            ]
            self.separator = self.codec.restore(b",")

    def rewrite(self, kept: Kept) -> bytes:
        header, layout = self.header, self._layout
        records = self.rewritten([row for row in kept if row[1]])
        data = (b"," if layout["is_array"] else b"").join(records)
        opening = layout["opening"].encode("utf-8", "surrogateescape") if header["first"] else b""
        closing = layout["closing"].encode("utf-8", "surrogateescape") if header["last"] else b""
        mark = self.codec.mark if header["first"] else b""
        return mark + self.codec.restore(opening + data + closing)

    def hollowed(self) -> Cut:
        return with_ends([item + b"," * self._layout["is_array"] for item in self.hollow_items()])


FORMAT = Format(
    cut=cut,
    rows=JsonArrayRows,
    conversion=Conversion(records=json_records, separator=b",\n", opening=b"[\n", closing=b"\n]\n"),
)

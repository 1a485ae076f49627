"""Finds the records inside an object that only wraps them, as a crawler's `{"data": [...]}`."""

import re
from typing import NamedTuple

from purify.pipelines.formats.fields import TEXT_FIELDS
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.feed import Feed

# A string that the data cuts short runs to its end.
_TOKEN = re.compile(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"?(\s*+:)?|[\[\]{}]', re.DOTALL)
_OBJECT = re.compile(rb"[\s\xef\xbb\xbf]*+\{")


class Scan(NamedTuple):
    starts: list[int]
    """The offset after the bracket of each array that holds records. None, if it is a record."""
    is_complete: bool


def find_records(feed: Feed, options: CorpusOptions) -> int | None:
    """The offset at which the records start, if the feed is one object with no text of its own."""
    size = 1 << 16
    while True:
        data = feed.peek(size)
        starts, is_complete = scan(data, options)
        if is_complete or len(data) < size or size >= options.limits.record_mb * MB:
            return starts[0] if starts else None
        size *= 8


def scan(data: bytes, options: CorpusOptions) -> Scan:
    if not _OBJECT.match(data):
        return Scan([], is_complete=True)
    wanted = options.wanted_fields[0]
    fields = (wanted, wanted.partition(".")[0]) if wanted else TEXT_FIELDS
    names = {field.encode("utf-8", "replace").strip().lower() for field in fields}
    starts: list[int] = []
    depth = 0
    array: tuple[int, int] | None = None  # The outermost open one: its depth and start.
    for token in _TOKEN.finditer(data):
        if token[1] is not None:
            if not token[2] or token[1].strip().lower() not in names:
                continue
            if depth == 1:
                return Scan([], is_complete=True)
            if array and depth == array[0] + 1 and array[1] not in starts[-1:]:
                starts.append(array[1])
        elif token[0] in b"[{":
            depth += 1
            if token[0] == b"[" and not array:
                array = depth, token.end()
        else:
            array = None if array and array[0] == depth else array
            depth -= 1
            if not depth:
                is_alone = not data[token.end() :].strip()
                return Scan(starts if is_alone else [], is_complete=True)
    return Scan(starts, is_complete=False)

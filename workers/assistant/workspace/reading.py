"""Reads a file as lines of text, whatever its compression and encoding, within a deadline."""

import codecs
import time
from collections.abc import Iterator
from typing import BinaryIO

from purify.pipelines.office.signatures import office_format
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.compression import compression_of, decompress
from purify.pipelines.streams.encoding import Encoded
from purify.pipelines.streams.feed import Feed, Unreadable

_CHUNK = 1 << 16
_LONGEST_LINE = _LARGEST_OFFICE_FILE = 8 << 20


def lines(stream: BinaryIO, deadline: float, *, last_bytes: int | None = None) -> Iterator[str]:
    """With `last_bytes`, a plain file is read from that far before its end, in mid-line.

    Raises Unreadable or TimeoutError.
    """

    def timely(chunks: Iterator[bytes]) -> Feed:
        return Feed(chunk for chunk in chunks if check(deadline))

    raw = timely(iter(lambda: stream.read(_CHUNK), b""))
    if format := office_format(raw.peek(_CHUNK)):
        yield from _office_lines(raw, format)
        return
    packed = compression_of(raw.peek(16))
    text = Encoded(timely(decompress(raw, packed)) if packed else raw, None)
    end = text.feed.line_end()
    tail = None if packed else last_bytes
    while chunk := text.feed.read(_CHUNK):
        if not chunk.endswith(end):
            chunk += text.feed.read_through(end, _LONGEST_LINE)
        if len(chunk) > _CHUNK + _LONGEST_LINE:
            raise Unreadable(f"it has a line of over {_LONGEST_LINE >> 20} MiB")
        # The encoding is learnt from the start, as the tail may open with half a character.
        if not text.describe(chunk)["wide"] and tail:
            read, start, tail = stream.tell(), stream.seek(0, 2) - tail, None
            if stream.seek(max(read, start)) > read:
                text.feed = timely(iter(lambda: stream.read(_CHUNK), b""))
                continue
        decoded = codecs.decode(chunk, text.encoding or "utf-8", "replace")
        for line in decoded.removesuffix(end.decode()).split(end.decode()):
            yield line.removesuffix("\r")


def _office_lines(feed: Feed, format: str) -> list[str]:
    """All of them, numbered as in search results."""
    from purify.pipelines.formats.office import read_file

    if len(data := feed.read(_LARGEST_OFFICE_FILE + 1)) > _LARGEST_OFFICE_FILE:
        raise Unreadable(f"it is over {_LARGEST_OFFICE_FILE >> 20} MiB: purify it, and read that")
    return read_file(data, format, CorpusOptions(), "").text.split("\n")[:-1]


def preview(stream: BinaryIO, characters: int) -> tuple[str, bool]:
    """The start of a text, and whether that is all of it."""
    text = ""
    try:
        for line in lines(stream, time.monotonic() + 5):
            text += line + "\n"
            if len(text) > characters:
                return text[:characters], False
    except (Unreadable, TimeoutError):
        return text, False
    return text, True


def check(deadline: float) -> bool:
    if time.monotonic() > deadline:
        raise TimeoutError
    return True

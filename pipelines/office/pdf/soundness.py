"""Refuses the files that PDFium would read in part, or without a bound on memory."""

import re
import zlib
from contextlib import suppress

from purify.pipelines.options.corpus import MB, Limits
from purify.pipelines.streams.feed import Unreadable

_STREAM = re.compile(rb"stream\r?\n")
_NEVER_UNPACKED = re.compile(rb"/Image\b|/EmbeddedFile\b")
_MOST_DEFLATION = 1032


def check(data: bytes, limits: Limits) -> None:
    end = max(0, *map(data.rfind, (b"trailer", b"startxref", b"%%EOF")))
    if re.search(rb"\d obj\b", data[end:]):
        # PDFium would mend it, and give the lost pages as blank ones.
        raise Unreadable("truncated: the PDF file stops early")
    limit, at = limits.record_mb * MB, 0
    while (start := _STREAM.search(data, at)) and (end := data.find(b"endstream", start.end())) > 0:
        is_long = (end - start.end()) * _MOST_DEFLATION > limit
        about = max(at, data.rfind(b" obj", at, start.start()))
        is_read = is_long and not _NEVER_UNPACKED.search(data, about, start.start())
        if is_read and _unpacks_past(data[start.end() : end], limit):
            raise Unreadable(f"unpacked, a part of it is {limits.record_refusal()}")
        at = end + len(b"endstream")


def _unpacks_past(packed: bytes, limit: int) -> bool:
    unpacker, size = zlib.decompressobj(), 0
    with suppress(zlib.error):  # It is packed in another way, or encrypted.
        for start in range(0, len(packed), 1 << 14):
            size += len(unpacker.decompress(packed[start : start + (1 << 14)]))
            if size > limit or unpacker.eof:
                break
    return size > limit

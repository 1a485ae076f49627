"""WARC: the pages of a web archive, written as JSON Lines."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from purify.pipelines.formats.base import Format
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.formats.rows import Cut, Kept, Record, with_ends
from purify.pipelines.formats.warc_records import (
    BLANK_LINE,
    LENGTH,
    ArchiveRows,
    cut,
    parse_fields,
)
from purify.pipelines.options.corpus import MB
from purify.pipelines.streams.compression import Truncated, compression_of, decompress
from purify.pipelines.streams.feed import Feed, Unreadable

_CRAWLERS_OWN = re.compile(r"(?:metadata|urn|dns):|\w+://[^/]*/robots\.txt$", re.IGNORECASE)
"""The addresses of a crawl's logs and lookups, which are no pages."""
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_TEXT_TYPES = (*_PAGE_TYPES, "text/plain")
_SUCCESS = re.compile(rb"\S+ +2")
_CHARSET = re.compile(r"charset=[\"']?([\w:-]+)", re.IGNORECASE)
_HTML_START = re.compile(rb"<(!doctype html|html)", re.IGNORECASE)


class _Response(NamedTuple):
    media_type: str | None
    """None for a fetch that failed, and for a record that is no response."""
    headers: dict[str, str]
    body_start: int
    """Within the record's block."""


class WarcRows(ArchiveRows):
    converts_all = True

    def is_document(self, index: int) -> bool:
        return index in self.stored or self._responses[index].media_type in _TEXT_TYPES

    def is_skipped(self, index: int) -> bool:
        return self.type_of(index) in ("response", "resource")

    def read(self, index: int) -> Record | None:
        if not self.is_document(index):
            return None
        media_type, headers, start = self._responses[index]
        body = self._unpacked(self.block(index, start), headers, bool(self.truncation(index)))
        charset = _CHARSET.search(headers.get("content-type", ""))
        text = self.page_source(body, charset[1] if charset else None)
        if not (is_page := media_type in _PAGE_TYPES) and isinstance(text, bytes):
            text = text.decode()
        url = self.url(index)
        return Record(self.document(index, text, html=is_page, fields={"url": url}), url)

    def rewrite(self, kept: Kept) -> bytes:
        return b"".join(self.as_json(i, purified) + b"\n" for i, purified in kept if purified)

    def hollowed(self) -> Cut:
        items = list(map(self.item, range(len(self))))
        for index in self.stored:
            items[index] = LENGTH.sub(rb"\g<1>0", items[index][: self.frames[index][0]])
        return with_ends(items)

    @cached_property
    def _responses(self) -> list[_Response]:
        return list(map(self._response, range(len(self))))

    def _response(self, index: int) -> _Response:
        if self.type_of(index) not in ("response", "resource", "conversion"):
            return _Response(None, {}, 0)
        fields = self.fields(index)
        head, succeeded, headers, start = self.head_of_block(index), True, fields, 0
        if bytes(head[:5]) == b"HTTP/" and (blank := BLANK_LINE.search(head)):
            succeeded, start = bool(_SUCCESS.match(head)), blank.end()
            headers = parse_fields(bytes(head[: blank.start()]))
        if not succeeded or _CRAWLERS_OWN.match(self.url(index) or ""):
            return _Response(None, headers, start)
        served, identified = headers.get("content-type"), fields.get("warc-identified-payload-type")
        is_known = identified and identified != "application/octet-stream"
        stated = identified if is_known else served or identified
        if not stated:
            stated = "text/html" if _HTML_START.search(head, start, start + 1024) else ""
        return _Response(stated.partition(";")[0].strip().lower(), headers, start)

    def _unpacked(self, body: bytes, headers: dict[str, str], is_truncated: bool) -> bytes:
        """Undo the HTTP encodings.

        Crawlers often store a decoded body under its original headers.
        """
        limit = self.options.limits.record_mb * MB
        if "chunked" in headers.get("transfer-encoding", "").lower():
            from warcio.bufferedreaders import ChunkedDataReader

            body = ChunkedDataReader(io.BytesIO(body)).read()
        coding = headers.get("content-encoding", "").lower()
        if coding and (compression := compression_of(body)):
            body = Feed(_unpack(body, compression, is_truncated)).read(limit + 1)
        elif coding == "deflate":
            for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):
                with suppress(zlib.error):
                    body = zlib.decompressobj(window).decompress(body, limit + 1)
                    break
        elif coding == "br":
            import brotli

            with suppress(brotli.error):
                body = brotli.Decompressor().process(body, output_buffer_limit=limit + 1)
        if len(body) > limit:
            raise Unreadable(self.options.limits.record_refusal())
        return body


def _unpack(body: bytes, compression: str, is_truncated: bool) -> Iterator[bytes]:
    try:
        yield from decompress(Feed([body]), compression)
    except Truncated:
        if not is_truncated:
            raise


# A page is a tenth text, so a piece of the usual size would hold only two or three.
FORMAT = Format(cut=partial(cut, piece_bytes=3 * PIECE_BYTES), rows=WarcRows)

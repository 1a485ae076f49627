"""WARC: the pages of a web archive, written as JSON Lines."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from purify.pipelines.formats.base import Format
from purify.pipelines.formats.rows import Cut, Kept, Record, with_ends
from purify.pipelines.formats.warc_records import (
    BLANK_LINE,
    HEAD_BYTES,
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


class WarcRows(ArchiveRows):
    converts_all = True

    def is_document(self, index: int) -> bool:
        return index in self.stored or self._media_type(index) in (*_PAGE_TYPES, "text/plain")

    def is_skipped(self, index: int) -> bool:
        return self.fields[index].get("warc-type", "").lower() in ("response", "resource")

    def read(self, index: int) -> Record | None:
        if not self.is_document(index):
            return None
        _, headers, start = self._http(index)
        body = self._unpacked(self.block(index)[start:], headers, bool(self.truncation(index)))
        charset = re.search(r"charset=[\"']?([\w:-]+)", headers.get("content-type", ""), re.I)
        text = self.decode_page(body, charset[1] if charset else None)
        is_page = self._media_type(index) in _PAGE_TYPES
        url = self.url(index)
        return Record(self.document(index, text, html=is_page, fields={"url": url}), url)

    def rewrite(self, kept: Kept) -> bytes:
        return b"".join(self.as_json(i, purified) + b"\n" for i, purified in kept if purified)

    def hollowed(self) -> Cut:
        items = self.items.copy()
        for index in self.stored:
            items[index] = LENGTH.sub(rb"\g<1>0", items[index][: self.frames[index][0]])
        return with_ends(items)

    def _http(self, index: int) -> tuple[bool, dict[str, str], int]:
        """Whether the fetch succeeded, its headers, and where in the block its body starts."""
        start, end = self.frames[index]
        head = self.items[index][start : min(end, start + HEAD_BYTES)]
        if not head.startswith(b"HTTP/") or not (blank := BLANK_LINE.search(head)):
            return True, self.fields[index], 0
        return bool(re.match(rb"\S+ +2", head)), parse_fields(head[: blank.start()]), blank.end()

    def _media_type(self, index: int) -> str | None:
        fields = self.fields[index]
        if fields.get("warc-type", "").lower() not in ("response", "resource", "conversion"):
            return None
        succeeded, headers, start = self._http(index)
        served, identified = headers.get("content-type"), fields.get("warc-identified-payload-type")
        if _CRAWLERS_OWN.match(self.url(index) or ""):
            return None
        is_known = identified and identified != "application/octet-stream"
        stated = identified if is_known else served or identified
        if not stated:
            body = self.items[index][self.frames[index][0] + start :][:1024]
            stated = "text/html" if re.search(rb"<(!doctype html|html)", body, re.I) else ""
        return stated.partition(";")[0].strip().lower() if succeeded else None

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


FORMAT = Format(cut=cut, rows=WarcRows)

"""JSON Lines: a record a line. Rows are numbered as the file's lines."""

import codecs
import io
import json
import re
from contextlib import suppress
from typing import cast

from purify.pipelines.core.document import ChunkedDocument
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.printed_pages import (
    LONGEST_PAGE,
    MOST_RUN_BYTES,
    is_next_page,
    margin_numbers,
)
from purify.pipelines.formats.base import (
    Cuts,
    Format,
    InputFile,
)
from purify.pipelines.formats.fields import address_in, check_distinct, find_path, is_html
from purify.pipelines.formats.json import scan
from purify.pipelines.formats.json.long_string import LongString
from purify.pipelines.formats.json.record import JsonRecord, on_one_line
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import NOTE_FIELD, Cut, Kept, Record, Rows
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.encoding import Encoded, EncodingHeader
from purify.pipelines.streams.feed import Feed, Unreadable

_JSON_ESCAPES = "purify-json"
_URL_KEY, _PLAIN_URL = b'"url"', re.compile(rb'"url"\s*:\s*"([ !#-\[\]-~]*)"')


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(_JSON_ESCAPES, _escape)


class JsonlHeader(EncodingHeader):
    line_end: str


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    source = Encoded(file.feed, options.encoding)
    feed, limit = source.feed, options.limits.record_mb * MB
    end = feed.line_end()
    row = 1
    while True:
        data = feed.read(PIECE_BYTES)
        start = data.rfind(end) + 1
        if start < len(data):
            data += feed.read_through(end, limit)
        oversized = len(data) - start > limit
        if oversized:
            while not data.endswith(end) and (rest := feed.read_through(end, MB)):
                data = data[:start] + rest
            data = data[:start]
        else:
            data += _next_pages(data, feed, end, options)
        header = {**source.describe(data), "row": row, "line_end": end.decode()}
        yield header, data
        row += scan.count_byte(data, end[0])
        if oversized:
            yield header | {"row": row, "refusal": options.limits.record_refusal()}, b""
            row += 1
        if not feed.peek(1):
            return


def page_in(record: bytes, options: CorpusOptions) -> object:
    """Its text, if it may be a printed page."""
    with suppress(Unreadable, UnicodeDecodeError):
        if len(record) <= LONGEST_PAGE:
            return JsonRecord(record, options, options.wanted_fields[0]).text
    return None


def _next_pages(data: bytes, feed: Feed, end: bytes, options: CorpusOptions) -> bytes:
    """The lines that go on with a print whose page is the last record of `data`."""
    before, pages = page_in(data[data.rfind(end, 0, -1) + 1 :], options), bytearray()
    while margin_numbers(before) and len(pages) < MOST_RUN_BYTES:
        line = feed.read_through(end, LONGEST_PAGE)
        if not is_next_page(before, before := page_in(line, options)):
            feed.unread(line)
            break
        pages += line
    return bytes(pages)


class JsonRows(Rows):
    """The records of any JSON file, however they were told apart."""

    def __init__(self, piece: Piece, options: CorpusOptions, items: list[bytes]) -> None:
        super().__init__(piece, options)
        self.codec = self.open_codec()
        self.items = items
        self._records: dict[int, JsonRecord] = {}
        """Each as it was read for its first text."""
        self._wanted, *self._also_wanted = options.wanted_fields

    def __len__(self) -> int:
        return len(self.items)

    def read(self, index: int) -> Record | None:
        if not self.has_text(index):
            return None
        record = self._records[index]
        if self.options.annotate:
            self.check_replaceable(record.fields.get(NOTE_FIELD))
        if self._also_wanted:
            others = [JsonRecord(record.data, self.options, name) for name in self._also_wanted]
            texts = [(each.whole_text, is_html(each.path[-1])) for each in (record, *others)]
            return Record(self.of_texts(index, texts, record.fields), record.id)
        text, html = record.text or "", is_html(record.path[-1])
        if isinstance(text, LongString):
            return Record(ChunkedDocument(text, self.name, self.row(index)), record.id)
        document = self.document(index, text, html=html, fields=record.fields)
        return Record(document, record.id)

    def is_document(self, index: int) -> bool:
        return bool(self.items[index].strip())

    def addresses(self) -> dict[int, str]:
        found = {}
        for index, item in enumerate(self.items) if _URL_KEY in self._payload else ():
            if (at := item.find(_URL_KEY)) < 0:
                continue
            # Only a key can be in bare quotes before a colon, so a lone one needs no parsing.
            if item.find(_URL_KEY, at + 1) < 0 and (plain := _PLAIN_URL.match(item, at)):
                found[index] = plain[1].decode()
                continue
            with suppress(Unreadable):
                if self.has_text(index) and (url := address_in(self._records.pop(index).fields)):
                    found[index] = url
        return found

    def has_text(self, index: int) -> bool:
        data = self.items[index]
        if self.codec.encoding != "utf-8":
            data = self.codec.decode(data).encode()
        # Files that were joined with `cat` have a byte order mark at each seam.
        data = data.removeprefix(codecs.BOM_UTF8)
        if not data or data.isspace():
            return False
        try:
            self._records[index] = JsonRecord(data, self.options, self._wanted)
            if self._also_wanted:
                fields = self._records[index].fields
                check_distinct([find_path(fields, name) for name in self.options.text_field])
        except UnicodeDecodeError:
            self.codec.decode(data)
            raise
        return True

    def quote(self, index: int) -> str:
        return self.codec.quote(self.items[index]).strip()

    def as_json(self, index: int, purified: Purified) -> bytes:
        return on_one_line(self._cleaned(index, purified))

    def rewritten(self, kept: Kept) -> list[bytes]:
        items = self.items
        if self.codec.encoding == "utf-8":
            return [self._cleaned(i, purified) if purified else items[i] for i, purified in kept]
        return [self._recoded(i, purified) if purified else items[i] for i, purified in kept]

    def hollow_items(self) -> list[bytes]:
        items = self.items.copy()
        for index in filter(self.has_text, self.stored_pages):
            text = self._records[index].without_text().decode("utf-8", "surrogatepass")
            items[index] = self.codec.encode(text, items[index])
        return items

    def _recoded(self, index: int, purified: Purified) -> bytes:
        text = self._cleaned(index, purified).decode()
        return self.codec.encode(text, self.items[index], _JSON_ESCAPES)

    def _cleaned(self, index: int, purified: Purified) -> bytes:
        record, part = self._records[index], purified
        if self._also_wanted:
            part, *others = purified.parts
            for wanted, following in zip(self._also_wanted, others, strict=True):
                record, part = JsonRecord(record.rewrite(part, {}), self.options, wanted), following
        return record.rewrite(part, self.added(purified))


class JsonlRows(JsonRows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        if cast(JsonlHeader, piece.header)["line_end"] == "\n":
            lines = io.BytesIO(piece.payload).readlines()
        else:
            lines = piece.payload.splitlines(keepends=True)
        super().__init__(piece, options, lines)

    def read(self, index: int) -> Record | None:
        try:
            return super().read(index)
        except Unreadable as error:
            if self.items[index].rstrip(b" \t").endswith((b"\n", b"\r", b"}")):
                raise
            raise Unreadable(f"{error}; the file ends in this row, and may be truncated") from None

    def rewrite(self, kept: Kept) -> bytes:
        mark = self.codec.mark if self.header["first"] else b""
        return mark + self.codec.restore(b"".join(self.rewritten(kept)))

    def hollowed(self) -> Cut:
        return {}, b"".join(self.hollow_items())


FORMAT = Format(cut=cut, rows=JsonlRows)

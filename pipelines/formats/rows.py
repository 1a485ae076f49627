"""What each format provides: the records of a piece, read one by one and written back."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, cast

from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.paging import page_ranges
from purify.pipelines.core.verdict import shown_doubt
from purify.pipelines.formats.piece import Piece
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.encoding import Codec, EncodingHeader
from purify.pipelines.streams.feed import Unreadable
from purify.pipelines.streams.page_encoding import page_source

NOTE_FIELD, PAGE_FIELD = "purify", "page"
SURROGATE = re.compile("[\ud800-\udfff]")
"""Half of a character, which JSON can spell and UTF-8 cannot."""
_NOTE_KEYS = {"deleted", "doubt", "kind", "reasons", "cuts", "unread", "pages", "unread_pages"}
_NO_FIELDS: Mapping[str, Any] = {}

Kept = Sequence[tuple[int, Purified | None]]
"""The rows that go to the output, by index. None stands for one that is no document."""
Cut = tuple[Mapping[str, Any], bytes]
"""A format's own keys of a header, and a payload."""


class Record(NamedTuple):
    """A row that holds a document, with the id or URL that it gives itself."""

    document: Document
    id: str | None = None


class Rows(ABC):
    separator = b""
    """What goes between the outputs of two pieces that both have records."""
    for_writer: Mapping[str, Any] = {}
    """What a writer of the same format should keep of the input, such as Parquet's codec."""
    converts_all = False
    """Whether even a plain text is written anew, and not cut from the record's own bytes."""

    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        self.header, self.stored, self._payload = piece.header, piece.stored, piece.payload
        self.name = piece.header["name"]
        self.options = options
        self.counts: Counter[str] = Counter()
        """What the summary should say of the records that were written."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> Record | None:
        """None for what is no document, such as a blank row. Raises `Unreadable`."""

    @abstractmethod
    def quote(self, index: int) -> str | None:
        """The record whole, for the list of failures."""

    @abstractmethod
    def rewrite(self, kept: Kept) -> bytes:
        """The piece in its own format, with its file's opening or closing if it has them."""

    @abstractmethod
    def as_json(self, index: int, purified: Purified) -> bytes:
        """The cleaned record as one line of JSON in UTF-8, from which other formats are made."""

    def row(self, index: int) -> int | None:
        first = self.header.get("row")
        return None if first is None else first + index

    def is_document(self, index: int) -> bool:
        """Whether `read` would give more than None, told without parsing the record."""
        return True

    def has_text(self, index: int) -> bool:
        """As `read`, where a format can tell for less work."""
        return self.read(index) is not None

    def addresses(self) -> dict[int, str]:
        """Where each record that says so was fetched from, told without reading its text."""
        return {}

    def is_skipped(self, index: int) -> bool:
        """Whether a row that is no document has content which the output will lack."""
        return False

    def document(
        self,
        index: int,
        text: str | bytes,
        *,
        html: bool = False,
        fields: Mapping[str, Any] = _NO_FIELDS,
    ) -> Document:
        """Of a page's other `fields`, only the names, `url` and `title` are looked at."""
        options, row, url = self.options, self.row(index), fields.get("url")
        if index in self.stored:
            return Document.from_json(self.stored[index], self.name, row)
        if options.metadata and (html or options.html) and PAGE_FIELD in fields:
            raise Unreadable(f"--metadata would replace its field {PAGE_FIELD!r}: rename that")
        title = fields.get("title")
        return as_document(text, options, name=self.name, row=row, html=html, url=url, title=title)

    def of_texts(
        self, index: int, texts: Sequence[tuple[str | bytes, bool]], fields: Mapping[str, Any]
    ) -> Document:
        """The document of a record. Each of its texts comes with whether it is HTML."""
        # A stored document already holds all its texts.
        texts = texts[:1] if index in self.stored else texts
        parts = [self.document(index, text, html=html, fields=fields) for text, html in texts]
        return Document.of_parts(parts)

    def converts(self, document: Document) -> bool:
        """Whether a reader made its lines, so that a later release might make others."""
        return self.converts_all or document.is_converted

    @property
    def stored_pages(self) -> list[int]:
        return [index for index, document in self.stored.items() if "markup" in document]

    def hollowed(self) -> Cut:
        """The piece without the HTML of its stored pages. It must still give the same output."""
        return {}, self._payload

    def check_replaceable(self, value: object) -> None:
        """`value` is what a record has where --annotate writes."""
        if value not in (None, "") and not _is_note(value) and not self.options.accepted:
            raise Unreadable(f"--annotate would replace its field {NOTE_FIELD!r}: rename that")

    def open_codec(self) -> Codec:
        """The codec of a text format.

        Counts a weak guess if the file is converted, where it can harm.
        """
        header = cast(EncodingHeader, self.header)
        if header.get("weak_guess") and self.header["last"] and not self.header["native"]:
            self.counts["guessed_encodings"] = 1
        return Codec(header)

    def page_source(self, data: bytes, served_as: str | None = None) -> str | bytes:
        return page_source(data, self.options.encoding, served_as)

    def dump(self, fields: dict[str, Any], purified: Purified) -> bytes:
        return to_json(fields | self.added(purified))

    def added(self, purified: Purified) -> dict[str, Any]:
        """The fields that the options add to a record."""
        fields: dict[str, Any] = {}
        if self.options.metadata and purified.metadata:
            fields[PAGE_FIELD] = purified.metadata
        if self.options.annotate:
            fields[NOTE_FIELD] = note(purified)
        return fields


def as_document(
    text: str | bytes,
    options: CorpusOptions,
    *,
    name: str,
    row: int | None = None,
    html: bool = False,
    url: object = None,
    title: object = None,
) -> Document:
    """`html` is whether the text's field or file says so. Only a page may be UTF-8 bytes."""
    url = url if isinstance(url, str) else None
    if html or options.html:
        from purify.pipelines.html import read_page

        return read_page(
            text,
            name=name,
            row=row,
            url=url,
            markdown=options.markdown,
            metadata=options.metadata,
            links=not options.no_links,
            select=options.select,
            remove=options.remove,
        )
    assert isinstance(text, str)
    return Document(text, name, row, url=url, title=title if isinstance(title, str) else "")


def with_ends(items: Sequence[bytes]) -> Cut:
    return {"ends": list(accumulate(map(len, items)))}, b"".join(items)


def note(purified: Purified) -> dict[str, Any]:
    """What --annotate adds to a record."""
    deleted = [deletion._asdict() for deletion in purified.deletions]
    verdict = purified.verdict
    fields: dict[str, Any] = {"deleted": deleted, "doubt": shown_doubt(verdict.doubt)}
    if verdict.kind:
        fields["kind"] = verdict.kind
    if runs := purified.reason_runs:
        fields["reasons"] = [{"first": a, "last": b, "reason": reason} for a, b, reason in runs]
    if purified.cuts:
        fields["cuts"] = [cut._asdict() for cut in purified.placed_cuts]
    if verdict.unread:
        fields["unread"] = True
    return fields | page_fields(purified.document)


def page_fields(document: Document) -> dict[str, Any]:
    """Which lines are on which page or slide, and which pages could not be read."""
    if not (layout := document.layout):
        return {}
    ranges = enumerate(page_ranges(layout.page_starts, len(document.lines)), 1)
    pages = [{"first": own[0], "last": own[-1], "page": page} for page, own in ranges if own]
    fields = {"pages": pages, "unread_pages": list(layout.unread_pages)}
    return {name: value for name, value in fields.items() if value}


def _is_note(value: object) -> bool:
    """Whether `note` made it. One that has been through CSV is JSON text."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return False
    if not (isinstance(value, dict) and value.keys() <= _NOTE_KEYS):
        return False
    deleted = value.get("deleted")
    return isinstance(deleted, list) and all(isinstance(n, dict) and "by" in n for n in deleted)


def with_front_matter(purified: Purified) -> str:
    """A text has no fields, so a page's metadata goes before it, as YAML."""
    known = {key: value for key, value in (purified.metadata or {}).items() if value}
    if not (known and purified.text):
        return purified.output
    fields = "".join(f"{key}: {to_json(value).decode()}\n" for key, value in known.items())
    return f"---\n{fields}---\n\n{purified.output}"


def to_json(value: Any) -> bytes:
    # Only a lone surrogate cannot be encoded, and its Python escape is also its JSON escape.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")

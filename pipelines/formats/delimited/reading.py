"""CSV and TSV. Only the text cell is rewritten; rows are numbered as a spreadsheet shows them."""

from contextlib import suppress
from itertools import islice, pairwise
from typing import Any, cast

from purify.pipelines.core.merge import Purified
from purify.pipelines.core.printed_pages import LONGEST_PAGE, pages_at_end
from purify.pipelines.formats.base import (
    Cuts,
    InputFile,
)
from purify.pipelines.formats.delimited.dialect import Dialect, dialect_of
from purify.pipelines.formats.delimited.formulas import GUARD, is_formula
from purify.pipelines.formats.delimited.layout import Layout, find_layout
from purify.pipelines.formats.delimited.quoting import Quoting
from purify.pipelines.formats.fields import (
    ID_FIELDS,
    is_html,
)
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import (
    NOTE_FIELD,
    PAGE_FIELD,
    Cut,
    Kept,
    Record,
    Rows,
    to_json,
    with_ends,
)
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.encoding import Codec, Encoded, EncodingHeader
from purify.pipelines.streams.feed import Unreadable

_OPEN_QUOTE = "if quotes are plain text in this file, use --quoting none"


class DelimitedHeader(EncodingHeader, Layout):
    ends: list[int]
    """The offset after each row."""


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    source = Encoded(file.feed, options.encoding)
    feed = source.feed
    layout = find_layout(source, options)
    dialect = dialect_of(layout["delimiter"], layout["line_end"], layout["quoting"])
    is_known = bool(options.quoting) or dialect.quoting != "double" or not layout["columns"]
    quoting = Quoting(dialect, len(layout["columns"]), is_known=is_known)
    row, data = 1, b""
    while True:
        data += feed.read(max(PIECE_BYTES, len(data)))
        final = not feed.peek(1)
        encoding = source.describe(data)
        masked = Codec(encoding).masked(data)
        above = max(layout["header_row"] - row + 1, 0)
        ends = list(islice(dialect.row_ends(masked, final=final), above))
        if len(ends) == above:
            top = ends[-1] if ends else 0
            quoting.learn(masked[top:], row + above, final=final)
            ends += [top + end for end in quoting.dialect.row_ends(masked[top:], final=final)]
        end = ends[-1] if ends else 0
        if final and end < len(data):
            cause = f"truncated, or a quote in row {row + len(ends)} is never closed"
            raise Unreadable(f"{cause}; {_OPEN_QUOTE}")
        for number, (start, stop) in enumerate(pairwise([0, *ends, len(data)]), row):
            if stop - start > options.limits.record_mb * MB:
                advice = f"or has a quote that is never closed; {_OPEN_QUOTE}"
                raise Unreadable(f"row {number} is {options.limits.record_refusal()}, {advice}")
        if not final:
            rows = (data[start:stop] for start, stop in list(pairwise([0, *ends]))[above:][::-1])
            texts = (_page_in(one, Codec(encoding), quoting.dialect, layout) for one in rows)
            del ends[len(ends) - pages_at_end(texts, end) :]
            end = ends[-1] if ends else 0
        if ends or final:
            found = {"quoting": quoting.dialect.quoting, "row": row, "ends": ends}
            yield {**encoding, **layout, **found}, data[:end]
        if final:
            return
        row, data = row + len(ends), data[end:]


def _page_in(row: bytes, codec: Codec, dialect: Dialect, layout: Layout) -> str | None:
    """Its text, if it may be a printed page."""
    with suppress(Unreadable, IndexError):
        if len(row) <= LONGEST_PAGE:
            return dialect.value(dialect.split(codec.decode(row))[0][layout.get("text", 0)])
    return None


class DelimitedRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        header = cast(DelimitedHeader, piece.header)
        self._header_row = header["header_row"]
        self._items = [piece.payload[start:end] for start, end in pairwise([0, *header["ends"]])]
        self._codec = self.open_codec()
        self._dialect = dialect_of(header["delimiter"], header["line_end"], header["quoting"])
        self._columns = header["columns"]
        self._texts = [header.get("text", 0), *header.get("more_texts", ())]
        self._html = [at for at in self._texts if self._columns and is_html(self._columns[at])]
        folded = [column.strip().casefold() for column in self._columns]
        self._id = next((folded.index(name) for name in ID_FIELDS if name in folded), None)
        has_page = options.metadata and bool(self._html or options.html)
        added = [PAGE_FIELD] * has_page + [NOTE_FIELD] * options.annotate
        self._names = folded
        written = folded + [name for name in added if name not in folded]
        self._added = {name: written.index(name) for name in added}
        self._renamed = self._html[:1] if "text" not in folded else []
        self._cells: dict[int, tuple[list[str], str]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def is_document(self, index: int) -> bool:
        below = self.header["row"] + index > self._header_row
        return below and bool(
            self._items[index].strip(b' "\r\n' + self._dialect.delimiter.encode())
        )

    def read(self, index: int) -> Record | None:
        if not self.is_document(index):
            return None
        cells, end = self._cells[index] = self._dialect.split(
            self._codec.decode(self._items[index])
        )
        width = len(self._columns)
        counts = f"the header has {width} cells and this row has {len(cells)}"
        if any(cell.strip() for cell in cells[width:]):
            raise Unreadable(f"{counts}: quote cells that hold {self._dialect.delimiter!r}")
        if len(cells) <= max(self._texts) or (len(cells) < width and not end):
            raise Unreadable(counts if end else f"{counts}: the file may be truncated")
        is_short = len(cells) < width and not self.options.accepted
        if is_short and any(map(self._dialect.has_loose_quote, cells)):
            raise Unreadable(f"{counts}: it has a stray quote, or needs another --quoting")
        value = self._dialect.value
        if (at := self._added.get(NOTE_FIELD, width)) < min(width, len(cells)):
            self.check_replaceable(value(cells[at]).strip())
        named = zip(self._names, cells, strict=False)
        is_wanted = self.options.markdown or self.options.metadata
        fields = {name: value(cell) for name, cell in named} if is_wanted else {}
        texts = [(value(cells[at]), at in self._html) for at in self._texts]
        document = self.of_texts(index, texts, fields)
        has_id = self._id is not None and self._id < len(cells)
        return Record(document, value(cells[self._id or 0]) if has_id else None)

    def addresses(self) -> dict[int, str]:
        found = {}
        for index in filter(self.is_document, range(len(self))) if "url" in self._names else ():
            with suppress(Unreadable, IndexError):
                cells, _ = self._dialect.split(self._codec.decode(self._items[index]))
                found[index] = self._dialect.value(cells[self._names.index("url")])
        return found

    def quote(self, index: int) -> str:
        return self._codec.quote(self._items[index]).rstrip("\r\n")

    def rewrite(self, kept: Kept) -> bytes:
        data = b"".join([self._rewritten(index, purified) for index, purified in kept])
        return (self._codec.mark if self.header["first"] else b"") + self._codec.restore(data)

    def as_json(self, index: int, purified: Purified) -> bytes:
        fields: dict[str, Any] = {}
        cells, parts = self._cells[index][0], dict(zip(self._texts, purified.parts, strict=True))
        for at, (column, cell) in enumerate(zip(self._columns, cells, strict=False)):
            if at in parts:
                fields["text" if at in self._renamed else column] = parts[at].output
            elif column or cell:
                name = column if column and column not in fields else f"{column}_{at + 1}"
                fields[name] = self._dialect.value(cell)
        return self.dump(fields, purified)

    def hollowed(self) -> Cut:
        items, dialect = self._items.copy(), self._dialect
        for index in self.stored_pages:
            cells, end = dialect.split(self._codec.decode(items[index]))
            cell = cells[self._texts[0]]
            # Not empty, or a row of one column would be blank.
            cells[self._texts[0]] = dialect.replace(cell, dialect.value(cell) and "-")
            items[index] = self._codec.encode(dialect.delimiter.join(cells) + end, items[index])
        return with_ends(items)

    def _guarded(self, purified: Purified, at: int) -> str:
        """A formula that the cell was already is the user's own, and stays."""
        text = purified.output
        if self.options.exact_cells or not is_formula(text):
            return text
        document = purified.document
        opening = next((n for n, line in enumerate(document.lines, 1) if line.strip()), 0)
        is_page = at in self._html or self.options.html
        is_same = opening not in purified.deleted and all(c.line != opening for c in purified.cuts)
        if not is_page and is_same and is_formula(document.text):
            return text
        self.counts["guarded_cells"] += 1
        return GUARD + text

    def _rewritten(self, index: int, purified: Purified | None) -> bytes:
        item, dialect = self._items[index], self._dialect
        if purified:
            cells, end = self._cells[index]
            for at, part in zip(self._texts, purified.parts, strict=True):
                cells[at] = dialect.replace(cells[at], self._guarded(part, at))
            values = self.added(purified).items()
            added = {name: dialect.write(to_json(value).decode()) for name, value in values}
        elif self.header["row"] + index == self._header_row:
            if not self._renamed and not self._added:
                return item
            cells, end = dialect.split(self._codec.quote(item))
            cells = ["text" if at in self._renamed else cell for at, cell in enumerate(cells)]
            added = {name: name for name in self._added}
        else:
            return item
        for name, cell in added.items():
            cells += [""] * (self._added[name] + 1 - len(cells))
            cells[self._added[name]] = cell
        return self._codec.encode(dialect.delimiter.join(cells) + end, item)

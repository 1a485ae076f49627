"""Finds the header of a table, which also shows its delimiter."""

import heapq
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple, TypedDict

from purify.pipelines.formats.delimited.dialect import Dialect, dialect_of
from purify.pipelines.formats.fields import TEXT_FIELDS, NoTextField, check_distinct, find_name
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.encoding import Codec, Encoded
from purify.pipelines.streams.feed import Unreadable

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_HEADER_BYTES = 16 * MB
_DATA = re.compile(r"\s*[-+]?[\d.]+\s*\Z|.*\n")


class _Row(NamedTuple):
    number: int
    dialect: Dialect
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Layout(TypedDict, total=False):
    line_end: str
    delimiter: str
    quoting: str
    columns: list[str]
    header_row: int
    text: int
    """The index of the text's column."""
    more_texts: list[int]
    """Those of any further ones."""


def find_layout(source: Encoded, options: CorpusOptions) -> Layout:
    """The header is the first row that names the text's column."""
    head = _head(source)
    codec = Codec(source.describe(head))
    first_break = re.search(rb"\r+\n?|\n", head)
    line_end = "\r" if first_break and not first_break[0].endswith(b"\n") else "\n"
    layout: Layout = {"line_end": line_end, "quoting": options.quoting or "double"}
    if not head.strip():
        return layout | {"delimiter": ",", "columns": [], "header_row": len(head)}
    ways = [options.quoting] if options.quoting else ["double", "single"]
    dialects = [dialect_of(each, line_end, way) for way in ways for each in _DELIMITERS]
    readings = [_rows(head, codec, dialect, options.header_row) for dialect in dialects]
    rows = heapq.merge(*readings, key=lambda row: (row.number, -len(row.cells)))
    header, name = _choose(rows, options)
    names = [name]
    for wanted in options.text_field[1:]:
        if (another := find_name(wanted, header.cells)) is None:
            raise Unreadable(f"its header has {NoTextField(wanted, header.cells)}")
        names.append(another)
    check_distinct(names)
    if twice := [name for name in names if header.cells.count(name) > 1]:
        raise Unreadable(f"two columns are named {twice[0]!r}: rename one")
    is_lone_tsv = len(header.cells) == 1 and options.input_format == "tsv"
    return layout | {
        "delimiter": "\t" if is_lone_tsv else header.dialect.delimiter,
        "quoting": header.dialect.quoting,
        "columns": header.cells,
        "header_row": header.number,
        "text": header.cells.index(name),
        "more_texts": list(map(header.cells.index, names[1:])),
    }


def _head(source: Encoded) -> bytes:
    """Enough for the top rows, however wide they are."""
    size = PIECE_BYTES
    while len(head := source.feed.peek(size)) == size and size < _HEADER_BYTES:
        if max(head.count(b"\n"), head.count(b"\r")) > _ROWS_ABOVE_HEADER:
            break
        size *= 4
    return head


def _rows(head: bytes, codec: Codec, dialect: Dialect, only: int | None) -> Iterator[_Row]:
    ends = islice(dialect.row_ends(codec.masked(head), final=True), only or _ROWS_ABOVE_HEADER)
    for number, (start, end) in enumerate(pairwise([0, *ends]), 1):
        if only in (None, number):
            cells = dialect.split(codec.quote(head[start:end]))[0]
            yield _Row(number, dialect, [dialect.value(cell) for cell in cells])


def _choose(rows: Iterator[_Row], options: CorpusOptions) -> tuple[_Row, str]:
    wanted = options.text_field[:1] or TEXT_FIELDS
    seen: list[_Row] = []
    found: tuple[_Row, str] | None = None
    for row in rows:
        # A row that holds only the column's name may be a title, so look a few rows further.
        if found and (found[0].filled > 1 or row.number > found[0].number + 3):
            break
        seen.append(row)
        name = next(filter(None, (find_name(each, row.cells) for each in wanted)), None)
        if name and (not found or (row.filled > 1 and not any(map(_DATA.match, row.cells)))):
            found = row, name
    if not found:
        widest = max((row.cells for row in seen[:40]), key=len, default=[])
        raise Unreadable(f"its header has {NoTextField(options.wanted_fields[0], widest)}")
    if rival := _header_above(found[0], seen):
        number, missing = found[0].number, NoTextField(options.wanted_fields[0], rival.cells)
        raise Unreadable(
            f"its header seems to be row {rival.number}, which has {missing}; "
            f"if the header is row {number}, say so with --header-row {number}"
        )
    return found


def _header_above(row: _Row, rows: list[_Row]) -> _Row | None:
    """An earlier row that may be the real header.

    `row` would then be data that happens to hold a word like `text`.
    """
    above = [each for each in rows if each.number < row.number]
    is_set_off = any(each.number == row.number - 1 and not each.filled for each in above)
    is_data = any(map(_DATA.match, row.cells))
    for each in above:
        is_prose = each.cells[0].startswith("#") or (
            any(cell.startswith(" ") for cell in each.cells)
            and not any(cell.startswith(" ") for cell in row.cells)
        )
        if len(row.cells) == 1:
            # A line inside a quoted cell looks like this too, under the wrong delimiter.
            is_name = len(each.cells) == 1 and each.cells[0].isidentifier() and not is_set_off
            if (each.filled > 1 and not is_prose) or (is_name and each.number == 1):
                return each
        elif each.dialect is row.dialect and len(each.cells) >= len(row.cells):
            is_full = each.filled * 2 > len(row.cells) or (is_data and each.filled > 1)
            if is_full and (is_data or not (is_prose or is_set_off)):
                return each
    return None

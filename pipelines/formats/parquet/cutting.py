"""Cuts a Parquet file into pieces, each a few rows in Arrow's own format."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from purify.pipelines.core.printed_pages import pages_at_end
from purify.pipelines.formats.base import Cuts, InputFile
from purify.pipelines.formats.fields import check_distinct, find_path
from purify.pipelines.formats.parquet import arrow, times
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.compression import Expansion
from purify.pipelines.streams.feed import Unreadable

_CODECS = ("snappy", "gzip", "brotli", "zstd", "lz4")
_MOST_ROWS = 1024
_LARGE_DICTIONARY = 4 * MB


class ParquetHeader(TypedDict):
    path: list[str]
    """The names that lead to the text's column."""
    more_paths: list[list[str]]
    """Those that lead to any further ones."""
    codec: str
    """Of the file's pages."""
    int96: bool
    """The file's times are in Spark's old type."""


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    try:
        with file.seekable() as stream:
            yield from _cut(stream, options, file.expansion)
    except (pa.ArrowException, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Unreadable(f"truncated, damaged or not Parquet: {cause}") from None


def _cut(stream: IO[bytes], options: CorpusOptions, expansion: Expansion) -> Cuts:
    reader = _Reader(stream)
    file, schema = reader.file, reader.file.schema_arrow
    paths = [find_path(_shape(schema), wanted) for wanted in options.wanted_fields]
    check_distinct(paths)
    empty = pa.record_batch([pa.nulls(0, kind) for kind in schema.types], schema=schema)
    for path in paths:
        if not _holds_text(kind := arrow.column_at(empty, path).type):
            raise Unreadable(f"column {'.'.join(path)!r} holds {kind}, not text")
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    expansion.check_declared(sum(group.total_byte_size for group in groups), stream.seek(0, 2))
    codec = groups[0].column(0).compression.lower() if groups else "snappy"
    header: ParquetHeader = {
        "path": paths[0],
        "more_paths": paths[1:],
        "codec": codec if codec in _CODECS else "none",
        "int96": times.has_only_int96(file),
    }
    row, limit = 1, options.limits.record_mb * MB
    for index in range(len(groups)):
        for piece in _whole_prints(reader.pieces(index), paths[0]):
            if piece.num_rows == 1 and arrow.compacted(piece).nbytes > limit:
                raise Unreadable(f"row {row} is {options.limits.record_refusal()}")
            yield {**header, "row": row}, arrow.to_bytes(piece)
            row += piece.num_rows
    if row == 1:
        yield {**header, "row": row}, arrow.to_bytes(empty)


def _whole_prints(pieces: Iterator[Any], path: list[str]) -> Iterator[Any]:
    """Rows that may be the first pages of a print move to the piece that has the rest."""
    waiting: Any = next(pieces, None)
    for piece in pieces:
        column = arrow.column_at(waiting, path)
        texts, kept = (column[at].as_py() for at in reversed(range(len(column)))), len(column)
        with suppress(UnicodeDecodeError):  # Its row is named when the piece is read.
            kept -= pages_at_end(texts, max(waiting.nbytes, piece.nbytes))
        if kept:
            yield waiting.slice(0, kept)
        waiting = pa.concat_batches([waiting.slice(kept), piece]) if kept < len(column) else piece
    if waiting is not None:
        yield waiting


class _Reader:
    """pyarrow gives each batch the whole dictionary of its row group. No piece may keep that."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._unit = times.unit_of(stream)
        self.file = times.open_file(stream, self._unit)
        self._schema = schema = self.file.schema_arrow
        self._encoded = tuple(field.name for field in schema if arrow.has_dictionary(field.type))
        self._is_ordered = any("ordered=1" in str(field.type) for field in schema)
        self._decoding: Any = None

    def pieces(self, index: int) -> Iterator[Any]:
        """Of one row group."""
        group = self.file.metadata.row_group(index)
        chunks = map(group.column, range(group.num_columns if self._encoded else 0))
        encoded = [chunk for chunk in chunks if chunk.path_in_schema.startswith(self._encoded)]
        dictionaries = sum(chunk.total_uncompressed_size for chunk in encoded)
        rows_a_byte = group.num_rows / max(group.total_byte_size, 1)
        step = min(max(int(PIECE_BYTES * rows_a_byte), 1), _MOST_ROWS)
        if dictionaries > _LARGE_DICTIONARY and not self._is_ordered:
            for batch in self._decoded().iter_batches(step, [index], use_threads=False):
                yield from _slices(arrow.retyped(batch, self._schema))
            return
        # Each batch builds the dictionaries anew, so it must be about as large as they are.
        size = max(step, int(dictionaries * rows_a_byte))
        is_first = True
        for batch in self.file.iter_batches(size, [index], use_threads=False):
            for start in range(0, batch.num_rows, step):
                for piece in _slices(batch.slice(start, step)):
                    # One piece has the whole dictionaries, which give the categories' order.
                    yield batch.slice(0, piece.num_rows) if is_first else piece
                    is_first = False

    def _decoded(self) -> Any:
        """The file without Arrow's own schema, so that its dictionaries are read as values."""
        if not self._decoding:
            footer = io.BytesIO()
            self.file.metadata.write_metadata_file(footer)
            hidden = footer.getvalue().replace(b"ARROW:schema", b"ARROW:hidden")
            metadata = pq.read_metadata(io.BytesIO(hidden))
            self._decoding = times.open_file(self._stream, self._unit, metadata)
        return self._decoding


def _slices(batch: Any) -> Iterator[Any]:
    batch = arrow.compacted(batch)
    if batch.num_rows > 1 and batch.nbytes > 4 * PIECE_BYTES:
        yield from _slices(batch.slice(0, batch.num_rows // 2))
        yield from _slices(batch.slice(batch.num_rows // 2))
    else:
        yield batch


def _shape(fields: Any) -> dict[str, Any]:
    return {f.name: _shape(f.type) if pa.types.is_struct(f.type) else None for f in fields}


def _holds_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary", "null")

"""Writes one Parquet file from the records of other formats, or from several Parquet files."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from purify.pipelines.formats.base import Cleaned, json_lines
from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.parquet import arrow
from purify.pipelines.formats.parquet.inference import Shape
from purify.pipelines.formats.parquet.reading import ParquetRows
from purify.pipelines.formats.parquet.writing import ParquetWriter
from purify.pipelines.formats.rows import Rows
from purify.pipelines.formats.spool import Fields, SpooledWriter, as_text
from purify.pipelines.options.corpus import CorpusOptions

_UNCONVERTIBLE = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError)


def records(rows: Rows, cleaned: Cleaned) -> list[bytes]:
    """Parquet's own rows stay a batch, so that they keep their types."""
    if not isinstance(rows, ParquetRows):
        return json_lines(rows, cleaned)
    batch = rows.cleaned_batch(cleaned)
    for name, value in rows.header.get("partition", {}).items():
        if name not in batch.schema.names:
            batch = batch.append_column(name, pa.repeat(value, batch.num_rows))
    return [arrow.to_bytes(batch)]


class ConvertingWriter(SpooledWriter):
    def __init__(self, stream: IO[bytes], header: CleanedHeader, options: CorpusOptions) -> None:
        super().__init__(stream, header, options)
        self._schemas: dict[bytes, Any] = {}
        self._has_json = False
        self._int96 = False

    def add(self, header: CleanedHeader, data: bytes) -> None:
        super().add(header, data)
        self._int96 |= header["writer"].get("int96", False)
        if data.startswith(arrow.STREAM_START):
            schema = pa.ipc.open_stream(data).schema
            self._schemas[schema.remove_metadata().serialize().to_pybytes()] = schema
        elif data:
            self._has_json = True

    def parse(self, data: bytes) -> list[Fields]:
        if not data.startswith(arrow.STREAM_START):
            return super().parse(data)
        batch = arrow.from_bytes(data)
        return [arrow.plain_row(batch, index) for index in range(batch.num_rows)]

    def write(self) -> None:
        header = self.header | {"writer": {**self.header["writer"], "int96": self._int96}}
        writer = ParquetWriter(self.stream, header, self.options)
        for batch in self._joined() if self._schemas and not self._has_json else self._inferred():
            writer.add_batch(batch)
        writer.close()

    def _inferred(self) -> Iterator[Any]:
        columns = self.columns()
        shapes = {name: Shape() for name in columns.names}
        for record in map(columns.fit, self.records()):
            for name, value in record.items():
                shapes[name].add(value)
        if not any(self.pieces()):
            yield pa.record_batch({"text": pa.array([], pa.string())})
            return
        schema = pa.schema([(as_text(name), each.arrow_type()) for name, each in shapes.items()])
        self.counts["mixed_fields"] = sum(each.mixed() for each in shapes.values())
        for batch in self.batches(columns):
            values = [[each.fit(row[n]) for row in batch] for n, each in enumerate(shapes.values())]
            yield pa.record_batch(values, schema=schema)

    def _joined(self) -> Iterator[Any]:
        schema = self._common_schema()
        for batch in map(arrow.from_bytes, self.pieces()):
            is_alike = batch.schema.equals(schema)
            columns = batch.columns if is_alike else [_cast(batch, field) for field in schema]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def _common_schema(self) -> Any:
        """A column that the files give different types takes one that holds all, or else text."""
        first, *others = self._schemas.values()
        if not others:
            return first
        kinds: dict[str, list[Any]] = defaultdict(list)
        for schema in (first, *others):
            for field in schema:
                kinds[field.name].append(field.type)
        common = {name: _widest(found) for name, found in kinds.items()}
        for batch in map(arrow.from_bytes, self.pieces()):
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                try:
                    column.cast(common[name])
                except _UNCONVERTIBLE:
                    common[name] = pa.string()
        return pa.schema(common)


def _widest(kinds: list[Any]) -> Any:
    schemas = [pa.schema([("", kind)]) for kind in kinds]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _UNCONVERTIBLE:
        return pa.string()


def _cast(batch: Any, field: Any) -> Any:
    if field.name not in batch.schema.names:
        return pa.nulls(batch.num_rows, field.type)
    column = batch.column(field.name)
    if field.type == pa.string() != column.type:
        return pa.array([as_text(arrow.plain(value)) for value in column], field.type)
    return column.cast(field.type)

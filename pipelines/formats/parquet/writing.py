"""Writes Parquet from Arrow's batches, all of one schema."""

from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.parquet import arrow
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.sink import Sink

_ROW_GROUP_BYTES = 32 * MB
_SHORT_BYTES = 500


class ParquetWriter:
    def __init__(self, stream: IO[bytes], header: CleanedHeader, options: CorpusOptions) -> None:
        self._sink = Sink(stream, header["compression"])
        self._source = header["writer"]
        self._writer: Any = None
        self._batches: list[Any] = []
        self._size = 0

    def add(self, header: CleanedHeader, data: bytes) -> None:
        self.add_batch(arrow.from_bytes(data))

    def add_batch(self, batch: Any) -> None:
        self._batches.append(batch)
        self._size += batch.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._write_group()

    def close(self) -> Mapping[str, int]:
        if self._batches:
            self._write_group()
        self._writer.close()
        self._sink.finish()
        return {}

    def discard(self) -> None:
        self._sink.discard()
        if self._writer:
            self._writer.close()

    def _write_group(self) -> None:
        table = pa.Table.from_batches(self._batches)
        table = pa.Table.from_arrays(list(map(_unified, table.columns)), schema=table.schema)
        if not self._writer:
            # A dictionary of long texts, or their least and greatest, costs time and saves nothing.
            short = [
                name
                for name, column in zip(table.column_names, table.columns, strict=True)
                if column.nbytes < _SHORT_BYTES * len(column) or pa.types.is_dictionary(column.type)
            ]
            self._writer = pq.ParquetWriter(
                self._sink,
                table.schema,
                compression=self._source.get("codec", "snappy"),
                use_dictionary=short,
                write_statistics=short,
                use_deprecated_int96_timestamps=self._source.get("int96", False),
            )
        self._writer.write_table(table)
        self._batches, self._size = [], 0


def _unified(column: Any) -> Any:
    """With one dictionary, which Parquet then stores once. A large one is not worth its memory."""
    if column.nbytes < _ROW_GROUP_BYTES // 4:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.unify_dictionaries()  # Raises if together they outgrow their index type.
    return column

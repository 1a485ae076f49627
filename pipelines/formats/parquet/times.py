"""INT96, the type of Spark's and Hive's times. It spans more than any one of Arrow's units."""

from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from purify.pipelines.options.corpus import MB
from purify.pipelines.streams.feed import Unreadable

_LAST_NANOSECOND_IN_MICROSECONDS = (1 << 63) // 1000


def unit_of(stream: IO[bytes]) -> str:
    """One that holds all the INT96 times of the file."""
    file = open_file(stream, "ns")
    indexes = [at for at, column in enumerate(file.schema) if column.physical_type == "INT96"]
    if not indexes:
        return "ns"
    coarse = open_file(stream, "us")
    has_nanoseconds = has_far_dates = False
    for nanos, micros in zip(_times(file, indexes), _times(coarse, indexes), strict=True):
        is_far = abs(micros) >= _LAST_NANOSECOND_IN_MICROSECONDS
        has_far_dates |= is_far.any()
        has_nanoseconds |= (nanos[~is_far] % 1000).any()
    if has_nanoseconds and has_far_dates:
        raise Unreadable(
            "its INT96 times have both nanoseconds and years outside 1677 to 2262, "
            "which no other type holds: write it again with microseconds"
        )
    return "ns" if has_nanoseconds else "us"


def has_only_int96(file: Any) -> bool:
    """Whether all of the file's times are INT96. pyarrow cannot write a mixture."""
    kinds = {(column.physical_type, column.logical_type.type) for column in file.schema}
    return any(kind == "INT96" for kind, _ in kinds) and ("INT64", "TIMESTAMP") not in kinds


def open_file(stream: IO[bytes], unit: str, metadata: Any = None) -> Any:
    return pq.ParquetFile(
        stream,
        metadata=metadata,
        buffer_size=MB,
        pre_buffer=False,
        coerce_int96_timestamp_unit=unit,
    )


def _times(file: Any, indexes: list[int]) -> Any:
    """The values of these leaf columns, as arrays of integers."""
    groups = range(file.num_row_groups)
    for batch in file.reader.iter_batches(1 << 16, groups, indexes, use_threads=False):
        arrays = batch.columns
        while arrays:
            array = arrays.pop()
            if pa.types.is_timestamp(array.type):
                yield array.drop_null().view(pa.int64()).to_numpy()
            elif pa.types.is_struct(array.type):
                arrays += array.flatten()
            else:
                arrays.append(array.values)

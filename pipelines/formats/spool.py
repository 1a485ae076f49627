"""Keeps converted records on disk, for the outputs that need all their columns first."""

import io
import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.rows import SURROGATE
from purify.pipelines.options.corpus import MB, CorpusOptions

MOST_SPARSE_KEYS = 1000
"""Past this many, names that few records have get no column: the table would be mostly gaps."""
OTHER_FIELDS = "other_fields"
_RARE = 0.01
_BATCH_BYTES = 2 * MB
_LONE_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)

Fields = dict[str, Any]
_to_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(slots=True)
class Number:
    """As the JSON spelled it, which a float would not keep."""

    spelling: str


class SpooledWriter(ABC):
    """Takes JSON lines."""

    def __init__(self, stream: IO[bytes], header: CleanedHeader, options: CorpusOptions) -> None:
        self.stream = stream
        self.header = header
        self.options = options
        self.counts: Counter[str] = Counter()
        self._spool = SpooledTemporaryFile(8 * MB)  # noqa: SIM115
        self._sizes: list[int] = []

    @abstractmethod
    def write(self) -> None: ...

    def add(self, header: CleanedHeader, data: bytes) -> None:
        if data.startswith(b"{"):
            self.counts["lone_surrogates"] += sum(map(bool, _LONE_ESCAPE.findall(data)))
        if data:
            self._sizes.append(self._spool.write(data))

    def close(self) -> Mapping[str, int]:
        with self._spool:
            self.write()
        return +self.counts

    def discard(self) -> None:
        self._spool.close()

    def pieces(self) -> Iterator[bytes]:
        self._spool.seek(0)
        return map(self._spool.read, self._sizes)

    def parse(self, data: bytes) -> list[Fields]:
        return [json.loads(line, strict=False, parse_int=_integer) for line in io.BytesIO(data)]

    def records(self) -> Iterator[Fields]:
        return (record for data in self.pieces() for record in self.parse(data))

    def columns(self) -> "Columns":
        columns = Columns(self.records())
        self.counts["gathered_fields"] = len(columns.rare)
        return columns

    def batches(self, columns: "Columns") -> Iterator[list[list[Any]]]:
        """Rows of values, which take far less memory than records that each hold their keys.

        A batch costs a step for every column, so those of a wide table are larger.
        """
        batch: list[list[Any]] = []
        size = 0
        for data in self.pieces():
            batch += map(columns.row, self.parse(data))
            size += len(data)
            if size >= max(_BATCH_BYTES, 500 * len(columns.names)):
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


class Columns:
    """Those of a table that holds `records`."""

    def __init__(self, records: Iterator[Fields]) -> None:
        holders: Counter[str] = Counter()
        rows = 0
        for record in records:
            holders.update(record.keys())
            rows += 1
        self.rare: set[str] = set()
        if len(holders) > MOST_SPARSE_KEYS:
            self.rare = {name for name, count in holders.items() if count < _RARE * rows}
        if self.rare and OTHER_FIELDS in holders:
            self.rare.add(OTHER_FIELDS)
        self.names = [name for name in holders if name not in self.rare] or ["text"]
        if self.rare:
            self.names.append(OTHER_FIELDS)

    def fit(self, record: Fields) -> Fields:
        if self.rare and (others := [name for name in record if name in self.rare]):
            record[OTHER_FIELDS] = as_text({name: record.pop(name) for name in others})
        return record

    def row(self, record: Fields) -> list[Any]:
        return list(map(self.fit(record).get, self.names))


def as_text(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else _as_json(value)
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def _as_json(value: Any) -> str:
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, dict):
        members = zip(map(_to_json, value), map(_as_json, value.values()), strict=True)
        return "{" + ", ".join(map(": ".join, members)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return _to_json(value)


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 4000 else digits

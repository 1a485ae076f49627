"""Writes CSV or TSV from the records of other formats."""

import csv
import io
import json
from typing import Any

from purify.pipelines.formats.delimited.formulas import GUARD, is_formula
from purify.pipelines.formats.spool import Fields, Number, SpooledWriter, as_text
from purify.pipelines.streams.sink import Sink

_DECODER = json.JSONDecoder(strict=False, parse_int=Number, parse_float=Number)


class DelimitedWriter(SpooledWriter):
    def parse(self, data: bytes) -> list[Fields]:
        return [_DECODER.decode(line.decode("utf-8", "surrogatepass")) for line in io.BytesIO(data)]

    def write(self) -> None:
        columns = self.columns()
        sink = Sink(self.stream, self.header["compression"])
        with io.TextIOWrapper(io.BufferedWriter(sink), "utf-8", "replace", "") as text:
            writer = csv.writer(text, delimiter="," if self.header["to"] == "csv" else "\t")
            writer.writerow(map(self._cell, columns.names))
            for row in map(columns.row, self.records()):
                writer.writerow(map(self._cell, row))
        sink.finish()

    def _cell(self, value: Any) -> str | None:
        if isinstance(value, str) and not self.options.exact_cells and is_formula(value):
            self.counts["guarded_cells"] += 1
            value = GUARD + value
        return as_text(value)

"""The rows of a piece of Parquet. They stay a batch of Arrow, so each column keeps its type."""

import json
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any, cast

import pyarrow as pa

from purify.pipelines.core.markup import Metadata
from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.base import (
    Cleaned,
)
from purify.pipelines.formats.fields import ID_FIELDS, is_html, written_name
from purify.pipelines.formats.parquet import arrow
from purify.pipelines.formats.parquet.cutting import ParquetHeader
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.rows import NOTE_FIELD, PAGE_FIELD, Cut, Kept, Record, Rows, note
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_RANGE = pa.struct([("first", pa.int64()), ("last", pa.int64()), ("by", pa.string())])
_REASON = pa.struct([("first", pa.int64()), ("last", pa.int64()), ("reason", pa.string())])
_CUT = pa.struct([*((name, pa.int64()) for name in ("line", "start", "end")), ("by", pa.string())])
_NOTE_TYPE = pa.struct(
    [
        *(("deleted", pa.list_(_RANGE)), ("doubt", pa.float64()), ("kind", pa.string())),
        *(("reasons", pa.list_(_REASON)), ("unread", pa.bool_()), ("cuts", pa.list_(_CUT))),
    ]
)
_PAGE_TYPE = pa.struct(
    (key, pa.list_(pa.string()) if key == "authors" else pa.string())
    for key in Metadata.__annotations__
)


def _replaced(
    fields: Any, arrays: Any, path: list[str], texts: list[str | None], *, rename: bool = True
) -> Any:
    """The fields and arrays of a batch or a struct, with `texts` at `path`."""
    fields, arrays = list(fields), list(arrays)
    at = [field.name for field in fields].index(path[0])
    field, old = fields[at], arrays[at]
    if len(path) > 1:
        children = [old.field(index) for index in range(old.type.num_fields)]
        inner, children = _replaced(old.type, children, path[1:], texts, rename=rename)
        arrays[at] = pa.StructArray.from_arrays(children, fields=inner, mask=old.is_null())
        fields[at] = field.with_type(arrays[at].type)
    elif rename and is_html(path[0]):
        arrays[at] = pa.array(texts, old.type if "string" in str(old.type) else pa.string())
        name = written_name(field.name, [other.name for other in fields])
        fields[at] = field.with_name(name).with_type(arrays[at].type)
    else:
        arrays[at] = pa.array(texts, old.type).cast(old.type)  # Some versions drop `ordered`.
    return fields, arrays


class ParquetRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        self._batch = batch = arrow.from_bytes(piece.payload)
        header = cast(ParquetHeader, piece.header)
        self._paths = [header["path"], *header.get("more_paths", ())]
        self.for_writer = {"codec": header["codec"], "int96": header.get("int96", False)}
        self._texts = [arrow.column_at(batch, path) for path in self._paths]
        self._nulls = [column.is_null().to_pylist() for column in self._texts]
        self._is_html = [is_html(path[-1]) for path in self._paths]
        self._ids = next((batch.column(n) for n in ID_FIELDS if n in batch.schema.names), None)

    def __len__(self) -> int:
        return len(self._texts[0])

    def read(self, index: int) -> Record:
        if self.options.annotate:
            for at in self._batch.schema.get_all_field_indices(NOTE_FIELD):
                self.check_replaceable(arrow.plain(self._batch.column(at)[index]))
        columns = zip(self._texts, self._is_html, strict=True)
        texts = [(self._text(column[index], html), html) for column, html in columns]
        id = self._ids[index] if self._ids is not None else None
        has_id = id is not None and id.is_valid
        document = self.of_texts(index, texts, self._fields(index))
        return Record(document, str(id) if has_id else None)

    def _text(self, cell: Any, html: bool) -> str | bytes:
        try:
            text: str | bytes = cell.as_py() or ""
            if isinstance(text, bytes):
                return self.page_source(text) if html else text.decode()
        except UnicodeDecodeError as error:
            raise Unreadable(f"byte {error.start + 1} of its text is not utf-8") from None
        return text

    def addresses(self) -> dict[int, str]:
        if self._batch.schema.names.count("url") != 1:
            return {}
        with suppress(UnicodeDecodeError):
            urls = enumerate(self._batch.column("url").to_pylist())
            return {index: url for index, url in urls if isinstance(url, str)}
        return {}

    def _fields(self, index: int) -> dict[str, Any]:
        if not (self.options.markdown or self.options.metadata):
            return {}
        names = self._batch.schema.names
        url = self._batch.column(names.index("url"))[index].as_py() if "url" in names else None
        return dict.fromkeys(names) | {"url": url}

    def quote(self, index: int) -> str:
        return json.dumps(arrow.plain_row(self._batch, index), ensure_ascii=False)

    def rewrite(self, kept: Kept) -> bytes:
        return arrow.to_bytes(self.cleaned_batch([(i, each) for i, each in kept if each]))

    def hollowed(self) -> Cut:
        if len(self.stored_pages) < len(self):
            return super().hollowed()  # A row has failed, and may hold what cannot be copied.
        batch, texts = self._batch, [None if is_null else "" for is_null in self._nulls[0]]
        _, arrays = _replaced(batch.schema, batch.columns, self._paths[0], texts, rename=False)
        return {}, arrow.to_bytes(pa.RecordBatch.from_arrays(arrays, schema=batch.schema))

    def cleaned_batch(self, cleaned: Cleaned) -> Any:
        batch = self._batch
        if len(cleaned) < len(self):
            # Joining slices works for every type, which `take` does not.
            batch = pa.concat_batches([batch.slice(0, 0), *(batch.slice(i, 1) for i, _ in cleaned)])
        fields, arrays = batch.schema, batch.columns
        parts = [(index, each.parts) for index, each in cleaned]
        for at, (path, nulls) in enumerate(zip(self._paths, self._nulls, strict=True)):
            texts = [None if nulls[index] else own[at].output for index, own in parts]
            fields, arrays = _replaced(fields, arrays, path, texts)
        metadata = batch.schema.metadata if fields == list(batch.schema) else None
        batch = pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields, metadata))
        if self.options.metadata and (self.options.html or any(self._is_html)):
            pages = pa.array([each.metadata for _, each in cleaned], _PAGE_TYPE)
            batch = batch.append_column(PAGE_FIELD, pages)
        if self.options.annotate:
            notes = pa.array([note(each) for _, each in cleaned], _NOTE_TYPE)
            stale = [name for name in batch.schema.names if name == NOTE_FIELD]
            batch = batch.drop_columns(stale).append_column(NOTE_FIELD, notes)
        return batch

    def as_json(self, index: int, purified: Purified) -> bytes:
        record = arrow.plain_row(self._batch, index)
        for (*above, name), nulls, part in zip(
            self._paths, self._nulls, purified.parts, strict=True
        ):
            if not nulls[index]:
                holder = reduce(getitem, above, record)
                if (written := written_name(name, holder)) != name:
                    del holder[name]
                holder[written] = part.output
        return self.dump(record, purified)

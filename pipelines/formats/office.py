"""A PDF, Word, slide, e-book, saved-page or mail file: one document, written as UTF-8."""

from purify.pipelines.core.document import Document
from purify.pipelines.formats.base import Format
from purify.pipelines.formats.html import HtmlRows, cut
from purify.pipelines.formats.rows import Record, Rows
from purify.pipelines.office.files import read_file


class OfficeRows(HtmlRows):
    def read(self, index: int) -> Record:
        return Record(read_document(self, index, self._data))

    def quote(self, index: int) -> None:
        return None


def read_document(rows: Rows, index: int, data: bytes) -> Document:
    name, row = rows.name, rows.row(index)
    if index in rows.stored:
        document = Document.from_json(rows.stored[index], name, row)
    else:
        document = read_file(data, rows.header["format"], rows.options, name, row)
    if layout := document.layout:
        rows.counts["unread_pages"] += len(layout.unread_pages)
        rows.counts["unread_attachments"] += layout.unread_attachments
    return document


FORMAT = Format(cut=cut, rows=OfficeRows)

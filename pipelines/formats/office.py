"""A PDF, Word, slide, e-book, saved-page or mail file: one document, written as UTF-8."""

from dataclasses import replace

from purify.pipelines.core.document import Document
from purify.pipelines.formats.base import Format
from purify.pipelines.formats.html import HtmlRows, cut
from purify.pipelines.formats.rows import Record, Rows, as_document
from purify.pipelines.office.files import read_draft
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable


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


def read_file(
    data: bytes, format: str, options: CorpusOptions, name: str, row: int | None = None
) -> Document:
    """Raises `Unreadable`."""
    try:
        if format == "mhtml":
            from purify.pipelines.office.mail import saved_page

            html, url = saved_page(data, options.encoding)
            return as_document(html, options, name=name, html=True, url=url)
        draft = read_draft(data, format, options)
    except RecursionError:
        raise Unreadable("its parts are nested too deeply to be read") from None
    document = draft.document(name, row, markdown=options.markdown, metadata=options.metadata)
    if options.no_links and document.structure:
        return replace(document, structure=document.structure.without_links())
    return document


FORMAT = Format(cut=cut, rows=OfficeRows)

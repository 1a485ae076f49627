"""Reads a PDF, Word, slide, e-book or mail file, with the reader that its format needs."""

import importlib
import re
from dataclasses import replace
from functools import partial

from purify.pipelines.core.document import Document
from purify.pipelines.office.draft import Draft
from purify.pipelines.office.signatures import office_format
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_READERS = {"pdf": "pdf.reading", "docx": "word", "pptx": "slides", "epub": "ebook"}
_MOST_NESTED = 5


def read_file(
    data: bytes, format: str, options: CorpusOptions, name: str, row: int | None = None
) -> Document:
    """Raises `Unreadable`."""
    try:
        if format == "mhtml":
            return _saved_page(data, options, name)
        draft = _read(data, format, options)
    except RecursionError:
        raise Unreadable("its parts are nested too deeply to be read") from None
    document = draft.document(name, row, markdown=options.markdown, metadata=options.metadata)
    if options.no_links and document.structure:
        return replace(document, structure=document.structure.without_links())
    return document


def _read(data: bytes, format: str, options: CorpusOptions, depth: int = 0) -> Draft:
    if format not in _READERS:
        from purify.pipelines.office import mail

        return mail.read(data, options.encoding, partial(_attachment, options, depth + 1))
    reader = importlib.import_module(f"{__package__}.{_READERS[format]}")
    draft: Draft = reader.read(data, options)
    if (format == "pdf" or draft.unread_pages) and not _has_read_text(draft):
        raise Unreadable(
            "no page has a text layer, as in a scan: run OCR on it first, for example with ocrmypdf"
        )
    return draft


def _has_read_text(draft: Draft) -> bool:
    if not draft.page_starts:
        return len(draft.texts) > len(draft.roles)
    ends, unread = [*draft.page_starts[1:], len(draft.texts) + 1], set(draft.unread_pages)
    pages = enumerate(zip(draft.page_starts, ends, strict=True), 1)
    return any(first < end and page not in unread for page, (first, end) in pages)


def _attachment(options: CorpusOptions, depth: int, data: bytes, name: str) -> Draft:
    format = "eml" if re.search(r"(?i)\.(eml|mht(ml)?)$", name) else office_format(data)
    if format not in (*_READERS, "eml") or depth > _MOST_NESTED:
        raise Unreadable("no PDF, DOCX, PPTX, EPUB, mail or text")
    return _read(data, format, options, depth)


def _saved_page(data: bytes, options: CorpusOptions, name: str) -> Document:
    from purify.pipelines.html import read_page
    from purify.pipelines.office.mail import saved_page

    html, url = saved_page(data, options.encoding)
    return read_page(
        html,
        name=name,
        url=url,
        markdown=options.markdown,
        metadata=options.metadata,
        links=not options.no_links,
        select=options.select,
        remove=options.remove,
    )

"""Reads a PDF, Word, slide, e-book or mail file, with the reader that its format needs."""

import importlib
import re
from functools import partial

from purify.pipelines.core.paging import page_ranges
from purify.pipelines.office.draft import Draft
from purify.pipelines.office.signatures import office_format
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_READERS = {"pdf": "pdf.reading", "docx": "word", "pptx": "slides", "epub": "ebook"}
_MOST_NESTED = 5


def read_draft(data: bytes, format: str, options: CorpusOptions, depth: int = 0) -> Draft:
    """Raises `Unreadable`."""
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
    pages = enumerate(page_ranges(draft.page_starts, len(draft.texts)), 1)
    return bool({page for page, lines in pages if lines} - set(draft.unread_pages))


def _attachment(options: CorpusOptions, depth: int, data: bytes, name: str) -> Draft:
    format = "eml" if re.search(r"(?i)\.(eml|mht(ml)?)$", name) else office_format(data)
    if format not in (*_READERS, "eml") or depth > _MOST_NESTED:
        raise Unreadable("no PDF, DOCX, PPTX, EPUB, mail or text")
    return read_draft(data, format, options, depth)

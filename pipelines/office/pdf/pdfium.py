"""Asks PDFium for each page's text. No two threads may be in it at once."""

import ctypes
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as api

from purify.pipelines.core.markup import Metadata
from purify.pipelines.office.draft import describe
from purify.pipelines.office.pdf.runs import Run, read_runs
from purify.pipelines.streams.feed import Unreadable

_PAGES_AN_OPENING = 250
"""PDFium keeps all that it has parsed until the file is closed."""
_FEW_LETTERS, _FEW_STROKES = 300, 30
_LOCKED = (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY)
_NO_COMMENTS = (api.FPDF_ANNOT_LINK, api.FPDF_ANNOT_POPUP)

_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire,
    after_in_parent=_lock.release,
    after_in_child=_lock._at_fork_reinit,  # type: ignore[attr-defined]
)


class Page(NamedTuple):
    runs: list[Run]
    bounds: tuple[float, float, float, float]
    """Its left, bottom, right and top, in points."""
    remarks: list[str]
    """What was filled into its form, and its comments."""
    shows_more: bool
    """It has few letters or none, and a large picture or drawing, which may hold its text."""


class Pdf:
    def __init__(self, data: bytes) -> None:
        self._data = data
        with _lock, closing(self._open()) as file:
            self._count = len(file)
            self.attachments: int = file.count_attachments()
            self.metadata = _metadata(file)

    def pages(self) -> Iterator[Page]:
        for first in range(0, self._count, _PAGES_AN_OPENING):
            with _lock:
                file = self._open()
            try:
                for index in range(first, min(first + _PAGES_AN_OPENING, self._count)):
                    with _lock:
                        page = _read_page(file, index)
                    yield page
            finally:
                with _lock:
                    file.close()

    def _open(self) -> pypdfium2.PdfDocument:
        try:
            file = pypdfium2.PdfDocument(self._data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in _LOCKED and b"/Encrypt" in self._data:
                raise Unreadable("locked with a password: save a copy without one") from None
            raise Unreadable("damaged or no PDF file: it cannot be opened") from None
        file.init_forms()
        return file


def _read_page(file: pypdfium2.PdfDocument, index: int) -> Page:
    try:
        with closing(file[index]) as page:
            runs = _runs(page)
            angle = runs[len(runs) // 2].angle if runs else 0
            is_turned = angle != page.get_rotation() and angle % 90 == 0
            if is_turned and 2 * sum(run.angle == angle for run in runs) > len(runs):
                # Turn it upright, since PDFium orders text by screen lines.
                page.set_rotation(angle)
                runs = _runs(page)
            letters = sum([len(run.text) for run in runs])
            shows_more = letters < _FEW_LETTERS and _shows_more(page, has_text=letters > 0)
            return Page(runs, page.get_bbox(), list(_remarks(page, file.formenv)), shows_more)
    except pypdfium2.PdfiumError:
        raise Unreadable(f"damaged: page {index + 1} cannot be read") from None


def _runs(page: pypdfium2.PdfPage) -> list[Run]:
    with closing(page.get_textpage()) as text:
        return read_runs(ctypes.addressof(text.raw.contents))


def _shows_more(page: pypdfium2.PdfPage, *, has_text: bool) -> bool:
    """Letters may have been turned into outlines, while a blank page may have a rule or two."""
    width, height = page.get_size()
    area = strokes = 0
    for each in page.get_objects(max_depth=4):
        if each.type == api.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = each.get_bounds()
            area += (right - left) * (top - bottom)
        elif each.type == api.FPDF_PAGEOBJ_PATH:
            strokes += api.FPDFPath_CountSegments(each)
    return bool(area > width * height / 3 if has_text else area or strokes > _FEW_STROKES)


def _remarks(page: pypdfium2.PdfPage, form: Any) -> Iterator[str]:
    for index in range(api.FPDFPage_GetAnnotCount(page.raw)):
        note = api.FPDFPage_GetAnnot(page.raw, index)
        kind, label, text = api.FPDFAnnot_GetSubtype(note), "", ""
        if kind == api.FPDF_ANNOT_WIDGET and form:
            text = _string(api.FPDFAnnot_GetFormFieldValue, form, note)
            label = _string(api.FPDFAnnot_GetFormFieldAlternateName, form, note)
            label = label or _string(api.FPDFAnnot_GetFormFieldName, form, note)
            if "Off" in (text, _string(api.FPDFAnnot_GetStringValue, note, b"AS")):
                text = ""
        elif kind not in _NO_COMMENTS:
            label, text = "Comment", _string(api.FPDFAnnot_GetStringValue, note, b"Contents")
        api.FPDFPage_CloseAnnot(note)
        if text.strip():
            yield f"{label.rstrip(': ')}: {' '.join(text.split())}"


def _metadata(file: pypdfium2.PdfDocument) -> Metadata:
    title, author, when, subject = (
        _string(api.FPDF_GetMetaText, file, key)
        for key in (b"Title", b"Author", b"CreationDate", b"Subject")
    )
    authors = re.split(r";| and |, (?=\S+ \S)" if " " in author.split(",")[0] else ";", author)
    return describe(title, [each.strip(", ") for each in authors], when, None, subject)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    get(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")

"""A PDF as a document. Headings are told by their letters, against those of the whole file."""

import re
from collections import Counter
from itertools import groupby

from purify.pipelines.core.file_layout import Role
from purify.pipelines.core.structure import ITEM_NUMBER, Container, Line, Span
from purify.pipelines.office.draft import Draft, one_line
from purify.pipelines.office.pdf import soundness
from purify.pipelines.office.pdf.blocks import BULLET
from purify.pipelines.office.pdf.letters import Words, is_garbled, mend
from purify.pipelines.office.pdf.pdfium import Pdf
from purify.pipelines.office.pdf.places import Placed, place
from purify.pipelines.office.pdf.runs import BOLD, SCANNED
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_LARGE, _LARGE_IN_SCAN = 1.15, 1.5
_HEADING_LETTERS = 150
_NUMBERED = re.compile(r"(\d{1,3})\. ")
_SECTION = re.compile(r"(?:\d+|[A-Z])((?:\.\d+)+)\.?\s")
_WORD = re.compile(r"[^\W\d_]{2}")
_STAMP_MARGIN = 0.12


def read(data: bytes, options: CorpusOptions) -> Draft:
    soundness.check(data, options.limits)
    file, draft = Pdf(data), Draft()
    pages: list[list[Placed]] = []
    letters = 0
    for number, page in enumerate(file.pages(), 1):
        for run in page.runs:
            run.text = mend(run.text)
        blocks = list(place(page, number))
        text = "".join([block.text for block in blocks])
        if is_garbled(text) or (page.shows_more and all(map(_may_be_stamp, blocks))):
            draft.unread_pages.append(number)
        pages.append(blocks + [Placed(t, "remark", False, 0, 0, 1, None) for t in page.remarks])
        if (letters := letters + len(text)) > options.limits.record_mb * MB:
            raise Unreadable(f"its text is {options.limits.record_refusal()}")
    writer = _Writer(draft, [block for blocks in pages for block in blocks])
    for blocks in pages:
        draft.start_page()
        writer.add(blocks)
    draft.metadata, draft.unread_attachments = file.metadata, file.attachments
    draft.metadata["title"] = draft.metadata["title"] or writer.title(pages[0])
    return draft


def _may_be_stamp(block: Placed) -> bool:
    """Scanners and archives add a line or two of real text to a page that is a picture."""
    box = block.box
    return bool(box and (box.angle or box.bottom < _STAMP_MARGIN or box.top > 1 - _STAMP_MARGIN))


class _Writer:
    def __init__(self, draft: Draft, blocks: list[Placed]) -> None:
        self._draft, self._words = draft, Words(block.text for block in blocks)
        sizes = Counter[float]()
        for block in blocks:
            if not (block.box and block.box.angle):
                sizes[block.size] += len(block.text) * (4 if block.kind == "paragraph" else 1)
        self._body = max(sizes, key=sizes.__getitem__, default=0) or 10
        large = {round(block.size) for block in blocks if self._is_heading(block)}
        self._levels = {size: min(n, 6) for n, size in enumerate(sorted(large, reverse=True), 1)}

    def add(self, blocks: list[Placed]) -> None:
        draft = self._draft
        for _, group in groupby(blocks, lambda block: block.kind):
            above = None
            for block in group:
                text = one_line(self._words.rejoin(block.text))
                if not text.strip():
                    continue
                role: Role | None = "line numbers" if block.kind == "line numbers" else None
                draft.add(text, self._line(block, text, above), role)
                above = block
                if box := block.box:
                    size = round(box.size / self._body, 2)
                    draft.boxes[len(draft.texts)] = box._replace(size=size)

    def title(self, first_page: list[Placed]) -> str | None:
        largest = max(filter(self._is_heading, first_page), key=lambda b: b.size, default=None)
        is_title = largest and largest.size > 1.3 * self._body and not largest.text[0].isdigit()
        return one_line(self._words.rejoin(largest.text)) if largest and is_title else None

    def _is_heading(self, block: Placed) -> bool:
        text = block.text
        if block.kind != "paragraph" or len(text) > _HEADING_LETTERS or block.rows > 3:
            return False
        is_bold = block.flags & BOLD and block.size > 0.95 * self._body and block.rows < 3
        large = _LARGE_IN_SCAN if block.flags & SCANNED else _LARGE
        if not (block.size > large * self._body or (is_bold and not text.endswith((".", ",")))):
            return False
        is_turned = block.box and block.box.angle
        is_listed = BULLET.match(text) or ("\t" in text and text[-1].isdigit()) or ". . ." in text
        return not (is_turned or is_listed) and bool(_WORD.search(text))

    def _line(self, block: Placed, text: str, above: Placed | None) -> Line:
        draft = self._draft
        last = draft.lines[-1] if above else Line()
        own_id = last.block if block.goes_on and last.block else draft.new_id()
        if block.kind == "code":
            return Line("code", own_id)
        if block.kind == "row":
            cells = enumerate(re.split("(?<=\t)", text))
            spans = [Span(cell, column=column) for column, cell in cells]
            return Line("row", own_id, spans=spans, is_header=own_id != last.block)
        if self._is_heading(block):
            level = self._levels[round(block.size)]
            if section := _SECTION.match(text):
                level = max(level, min(section[1].count(".") + 1, 6))
            return Line("heading", draft.new_id(), level=level)
        if label := BULLET.match(text) or _NUMBERED.match(text):
            number = int(label[1]) if label.groups() else None
            is_alike = last.containers and (last.containers[0].number is None) == (number is None)
            list_id = last.containers[0].list_id if is_alike else draft.new_id()
            spans = [Span(label[0], ITEM_NUMBER), Span(text[label.end() :])]
            return Line(containers=(Container(draft.new_id(), list_id, number),), spans=spans)
        return Line(follows_break=block.goes_on)

"""DOCX, as Word shows it with all changes accepted.

Headers come before the body, and notes, comments and footers after it.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from purify.pipelines.core.file_layout import Role
from purify.pipelines.core.structure import (
    BOLD,
    FORMULA,
    ITALIC,
    VERBATIM,
    Container,
    Line,
    Span,
)
from purify.pipelines.office.draft import Draft, Lists
from purify.pipelines.office.drawing import add_graphic, exponent_sign, formula, one_alternative
from purify.pipelines.office.numbering import Numbering, value
from purify.pipelines.office.package import Package, targets, whole_number
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.page_encoding import decode_page

_GONE = ("del", "moveFrom")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_HEADING = re.compile(r"heading ([1-9])")
_CODE = re.compile(r"\bcode\b|preformatted|verbatim")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_OFF = (None, "0", "false", "off")


class _Style(NamedTuple):
    name: str = ""
    heading: int = 0
    list_id: str | None = None
    level: int = 0


def read(data: bytes, options: CorpusOptions) -> Draft:
    return _Reader(Package(data, options.limits, "DOCX")).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package, self._draft = package, Draft()
        self._main = package.main_part("word/document.xml")
        self._parts = self._relations = package.relations(self._main)
        self._numbering = Numbering(self._part("numbering"))
        self._defined = {each.get("styleId"): each for each in self._part("styles")}
        self._styles: dict[str | None, _Style] = {None: _Style()}
        self._lists, self._listing = Lists(self._draft), 0
        self._role: Role | None = None
        self._notes: dict[tuple[str, str | None], int] = {}
        self._prefix: list[Span] = []
        """What the next paragraph starts with."""
        self._floating: list[Element] = []
        """Text boxes and graphics, which follow the paragraph or table that holds them."""
        self._fields: list[str] = []
        """The instructions of those that are open."""

    def read(self) -> Draft:
        body = self._package.xml(self._main)
        self._margin("header")
        self._relations, self._role = self._parts, None
        self._blocks(body)
        for kind in ("footnotes", "endnotes", "comments"):
            for note in self._part(kind):
                if note.get("type", "normal") == "normal":
                    self._note(kind, note)
        self._margin("footer")
        has_text = len(self._draft.texts) > len(self._draft.roles)
        if not has_text and any(each.tag in ("blip", "imagedata") for each in body.iter()):
            self._draft.unread_pages.append(1)
        self._draft.metadata = self._package.properties()
        return self._draft

    def _part(self, kind: str) -> Element:
        for path in filter(self._package.__contains__, targets(self._parts, kind)):
            self._relations = self._package.relations(path)
            return self._package.xml(path)
        return Element(kind)

    def _margin(self, role: Role) -> None:
        for path in filter(self._package.__contains__, sorted(set(targets(self._parts, role)))):
            self._relations, self._role = self._package.relations(path), role
            self._blocks(self._package.xml(path))

    def _note(self, kind: str, note: Element) -> None:
        if kind == "comments":
            self._prefix = [Span(f"Comment ({note.get('author') or 'no author'}): ")]
        else:
            self._prefix = [Span(f"[^{self._note_number(kind, note)}]: ", VERBATIM)]
        self._blocks(note)
        self._prefix = []

    def _note_number(self, kind: str, element: Element) -> int:
        return self._notes.setdefault((kind, element.get("id")), len(self._notes) + 1)

    def _blocks(self, parent: Element) -> None:
        for block in _find(parent, "p", "tbl", "altChunk"):
            if block.tag == "p":
                self._paragraph(block)
            elif block.tag == "tbl":
                self._table(block)
            else:
                self._imported(block)
            floating, self._floating = self._floating, []
            for each in floating:
                if each.tag == "txbxContent":
                    self._blocks(each)
                elif each.tag == "textpath":
                    self._draft.add_spans(
                        [Span(each.get("string", ""))], role=self._role and "watermark"
                    )
                else:
                    add_graphic(self._draft, self._package, self._relations, each)

    def _imported(self, chunk: Element) -> None:
        """Programs that export to Word often wrap a web page, for Word to convert on opening."""
        from purify.pipelines.office.ebook import add_html
        from purify.pipelines.office.mail import saved_page

        relation = self._relations.get(chunk.get("r:id", ""))
        path = relation.target if relation else ""
        if path.endswith((".htm", ".html", ".xhtml")):
            add_html(self._draft, decode_page(self._package.read(path), None), path)
        elif path.endswith((".mht", ".mhtml")):
            add_html(self._draft, saved_page(self._package.read(path), None)[0], path)
        else:
            self._draft.unread_attachments += 1

    def _paragraph(self, paragraph: Element) -> None:
        draft, style = self._draft, self._style_of(paragraph)
        spans = list(self._spans(paragraph))
        label = self._numbering.next(style.list_id, style.level) if style.list_id else None
        if not any(span.text.strip() for span in spans):
            return
        if self._prefix:
            first = spans[0]._replace(text=spans[0].text.lstrip())
            spans, self._prefix = [*self._prefix, first, *spans[1:]], []
        is_code = bool(_CODE.search(style.name))
        self._listing = (self._listing or draft.new_id()) if is_code else 0
        if label and not style.heading and label.text in ("", f"{label.number}."):
            number = label.number if label.text else None
            self._lists.add_item(spans, style.level, number, self._role)
            return
        self._lists.end()
        line = Line()
        if style.heading:
            line = Line("heading", draft.new_id(), level=min(style.heading, 6))
        elif is_code:
            line = Line("code", self._listing)
        elif "quote" in style.name:
            line = Line(containers=(Container(draft.new_id()),))
        if label and label.text:
            spans.insert(0, Span(label.text + " "))
        draft.add_spans(spans, line, self._role)

    def _table(self, table: Element) -> None:
        rows = [row for row in _find(table, "tr") if row.find("trPr/del") is None]
        cells = [list(_find(row, "tc")) for row in rows]
        self._lists.end()
        if all(len(row) < 2 for row in cells):  # A frame around text.
            for row in filter(None, cells):
                self._blocks(row[0])
        else:
            self._draft.add_table(map(self._row, rows, cells), self._role)

    def _row(self, row: Element, cells: list[Element]) -> list[list[Span]]:
        def gaps(count: str | None, less: int) -> list[list[Span]]:
            return [[]] * (min(whole_number(count), 64) - less)

        found = gaps(value(row, "trPr/gridBefore"), 0)
        for cell in cells:
            found += [list(self._cell(cell)), *gaps(value(cell, "tcPr/gridSpan"), 1)]
        return found

    def _cell(self, cell: Element) -> Iterator[Span]:
        for paragraph in _find(cell, "p"):
            style = self._style_of(paragraph)
            label = self._numbering.next(style.list_id, style.level) if style.list_id else None
            if label and label.text:
                yield Span(label.text + " ")
            spans = list(self._spans(paragraph))
            if any(span.text for span in spans):
                yield from (*spans, Span(" "))

    def _spans(self, parent: Iterable[Element], style: int = 0, link: str = "") -> Iterator[Span]:
        for child in parent:
            tag = child.tag
            if tag == "t":
                fields = filter(None, map(_LINK_FIELD.match, self._fields))
                yield Span(child.text or "", style, link or next((f[1] for f in fields), ""))
            elif tag == "r":
                look = child.find("rPr")
                if value(look, "vertAlign") == "superscript":
                    yield from exponent_sign(child.findtext("t", ""))
                yield from self._spans(child, _emphasis(look), link)
            elif (tag.endswith("Pr") and tag != "spPr") or tag in _GONE or tag == "rt":
                continue
            elif tag in _SIGNS:
                yield Span(_SIGNS[tag])
            elif tag == "hyperlink":
                relation = self._relations.get(child.get("r:id", ""))
                yield from self._spans(child, style, relation.target if relation else "")
            elif tag in _NOTES:
                yield Span(f"[^{self._note_number(_NOTES[tag], child)}]", VERBATIM)
            elif tag == "oMath":
                yield Span(f"${formula(child)}$", FORMULA)
            elif tag in ("txbxContent", "textpath", "relIds", "chart"):
                self._floating.append(child)
            elif tag == "AlternateContent":
                yield from self._spans(one_alternative(child), style, link)
            elif tag in ("fldChar", "instrText"):
                self._follow_field(child)
            elif tag == "sym":
                yield Span(_symbol(child), style, link)
            else:
                self._draft.unread_attachments += tag == "OLEObject"
                yield from self._spans(child, style, link)

    def _follow_field(self, mark: Element) -> None:
        if mark.get("fldCharType") == "begin":
            self._fields = [*self._fields[-8:], ""]
        elif mark.get("fldCharType") == "end":
            del self._fields[-1:]
        elif self._fields:
            self._fields[-1] += mark.text or ""

    def _style_of(self, paragraph: Element) -> _Style:
        own = paragraph.find("pPr")
        return _amended(self._named(value(own, "pStyle")), own)

    def _named(self, id: str | None) -> _Style:
        if id not in self._styles:
            self._styles[id] = _Style()  # A style may be based on itself.
            if (defined := self._defined.get(id)) is not None:
                name = (value(defined, "name") or "").lower()
                style = _amended(self._named(value(defined, "basedOn")), defined.find("pPr"))
                heading = _HEADING.fullmatch("heading 1" if name == "title" else name)
                level = int(heading[1]) if heading else style.heading
                self._styles[id] = style._replace(name=name, heading=level)
        return self._styles[id]


def _find(parent: Iterable[Element], *tags: str) -> Iterator[Element]:
    """The outermost such elements, inside whatever controls and tracked changes."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag == "AlternateContent":
            yield from _find(one_alternative(child), *tags)
        elif child.tag not in _GONE:
            yield from _find(child, *tags)


def _amended(style: _Style, properties: Element | None) -> _Style:
    for child in () if properties is None else properties:
        if child.tag == "outlineLvl":
            style = style._replace(heading=max(whole_number(child.get("val")) + 1, 0) % 10)
        elif child.tag == "numPr":
            level = whole_number(value(child, "ilvl"), style.level)
            style = style._replace(list_id=value(child, "numId") or style.list_id, level=level)
    return style


def _emphasis(properties: Element | None) -> int:
    is_bold, is_italic = (value(properties, tag) not in _OFF for tag in "bi")
    return BOLD * is_bold | ITALIC * is_italic


def _symbol(element: Element) -> str:
    code = element.get("char", "")
    return chr(int(code, 16)) if re.fullmatch("[0-9a-fA-F]{2,4}", code) else ""

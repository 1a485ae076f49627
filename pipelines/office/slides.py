"""PPTX: each slide's title, then its other shapes, then the speaker's notes."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from purify.pipelines.core.file_layout import Role
from purify.pipelines.core.structure import BOLD, FORMULA, ITALIC, Line, Span
from purify.pipelines.office.draft import Draft, Lists
from purify.pipelines.office.drawing import add_graphic, exponent_sign, formula, one_alternative
from purify.pipelines.office.package import Package, Relation, targets, whole_number
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_ROLES: dict[str | None, Role] = {
    "hdr": "header",
    "ftr": "footer",
    "dt": "footer",
    "sldNum": "page number",
}
_TITLES = ("title", "ctrTitle")


def read(data: bytes, options: CorpusOptions) -> Draft:
    package, draft = Package(data, options.limits, "PPTX"), Draft()
    main = package.main_part("ppt/presentation.xml")
    slides = package.relations(main)
    for number, listed in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
        if not (slide := slides.get(listed.get("r:id", ""))):
            raise Unreadable(f"damaged: it lacks slide {number}")
        draft.start_page()
        root, relations = package.xml(slide.target), package.relations(slide.target)
        _Slide(draft, package, relations, has_bullets=True).add(root)
        own = range(draft.page_starts[-1], len(draft.texts) + 1)
        if all(n in draft.roles for n in own) and root.find(".//blip") is not None:
            draft.unread_pages.append(number)
        for path in filter(package.__contains__, targets(relations, "notesSlide")):
            notes = _Slide(draft, package, package.relations(path), has_bullets=False)
            notes.add(package.xml(path), "Notes: ")
        for path in filter(package.__contains__, targets(relations, "comments")):
            for comment in package.xml(path):
                texts = (each.text or "" for each in comment.iter() if each.tag in ("t", "text"))
                draft.add_spans([Span("Comment: " + " ".join(texts))])
    draft.metadata = package.properties()
    return draft


class _Slide:
    def __init__(
        self, draft: Draft, package: Package, relations: dict[str, Relation], *, has_bullets: bool
    ) -> None:
        self._draft, self._package, self._relations = draft, package, relations
        self._has_bullets, self._prefix = has_bullets, ""

    def add(self, root: Element, prefix: str = "") -> None:
        """`prefix` goes before the first paragraph."""
        self._prefix = prefix
        for shape in sorted(_shapes(root), key=lambda shape: _placeholder(shape) not in _TITLES):
            if shape.tag == "sp":
                self._text(shape)
            elif shape.tag == "tbl":
                rows = shape.iterfind("tr")
                self._draft.add_table(list(map(self._cell, row.iterfind("tc"))) for row in rows)
            elif shape.tag == "oleObj":
                self._draft.unread_attachments += 1
            else:
                add_graphic(self._draft, self._package, self._relations, shape)

    def _text(self, shape: Element) -> None:
        draft, lists, kind = self._draft, Lists(self._draft), _placeholder(shape)
        role, counts = _ROLES.get(kind), dict[int, int]()
        heading = Line("heading", draft.new_id(), level=1 if kind == "ctrTitle" else 2)
        for paragraph in shape.iter("p"):
            spans = list(self._spans(paragraph))
            if not (text := "".join([span.text for span in spans]).strip()):
                continue
            if text == paragraph.findtext("fld[@type='slidenum']/t"):
                draft.add_spans(spans, role="page number")
                continue
            if self._prefix and not role:
                spans, self._prefix = [Span(self._prefix), *spans], ""
            properties = next(paragraph.iterfind("pPr"), Element("pPr"))
            level, marks = whole_number(properties.get("lvl")), {e.tag: e for e in properties}
            counts = {at: count for at, count in counts.items() if at <= level}
            is_body = self._has_bullets and kind in ("body", "obj") and "buNone" not in marks
            if kind in _TITLES:
                draft.add_spans(spans, heading)
            elif "buAutoNum" in marks:
                first = whole_number(marks["buAutoNum"].get("startAt"), 1)
                counts[level] = counts.get(level, first - 1) + 1
                lists.add_item(spans, level, counts[level], role)
            elif is_body or "buChar" in marks or "buBlip" in marks:
                lists.add_item(spans, level, None, role)
            else:
                lists.end()
                counts.pop(level, None)
                draft.add_spans(spans, role=role)

    def _cell(self, cell: Element) -> list[Span]:
        return [span for each in cell.iter("p") for span in (*self._spans(each), Span(" "))]

    def _spans(self, parent: Iterable[Element]) -> Iterator[Span]:
        for child in parent:
            if child.tag in ("r", "fld"):
                look = next(child.iterfind("rPr"), Element("rPr"))
                style = BOLD * (look.get("b") == "1") | ITALIC * (look.get("i") == "1")
                links = (self._relations.get(e.get("r:id", "")) for e in look.iter("hlinkClick"))
                link = next((e.target for e in links if e and e.kind == "hyperlink"), "")
                if whole_number(look.get("baseline")) > 0:
                    yield from exponent_sign(child.findtext("t", ""))
                yield Span(child.findtext("t", ""), style, link)
            elif child.tag == "br":
                yield Span("\n")
            elif child.tag == "oMath":
                yield Span(f"${formula(child)}$", FORMULA)
            else:
                is_choice = child.tag == "AlternateContent"
                yield from self._spans(one_alternative(child) if is_choice else child)


def _shapes(parent: Iterable[Element]) -> Iterator[Element]:
    for child in parent:
        if child.tag in ("sp", "tbl", "chart", "relIds", "oleObj"):
            yield child
        else:
            yield from _shapes(one_alternative(child) if child.tag == "AlternateContent" else child)


def _placeholder(shape: Element) -> str | None:
    found = shape.find("nvSpPr/nvPr/ph")
    return None if found is None else found.get("type", "obj")

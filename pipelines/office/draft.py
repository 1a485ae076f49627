"""The document that a reader fills, line by line."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import count, groupby, pairwise

from purify.pipelines.core.document import Document
from purify.pipelines.core.file_layout import Box, FileLayout, Role
from purify.pipelines.core.markup import Metadata
from purify.pipelines.core.structure import ITEM_NUMBER, Container, Line, Span, Structure

PARAGRAPH = Line()
RAISED = Span("\ufdd1")
"""Goes before raised digits, and is written as `^` if a digit comes before it."""
_NO_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
_BREAKS = re.compile("[\n\x0b\x0c\r\x85\u2028\u2029]")
_EDGE_TABS = re.compile(r"^\t|\t$")
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")


class Draft:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.lines: list[Line] = []
        self.page_starts: list[int] = []
        self.roles: dict[int, Role] = {}
        self.boxes: dict[int, Box] = {}
        self.messages: list[tuple[int, int]] = []
        self.unread_pages: list[int] = []
        self.unread_attachments = 0
        self.is_cut_off = False
        self.metadata = describe()
        self.new_id = count(1).__next__
        """For a block or a container."""

    def start_page(self) -> None:
        self.page_starts.append(len(self.texts) + 1)

    def add(self, text: str, line: Line = PARAGRAPH, role: Role | None = None) -> None:
        self.texts.append(one_line(text))
        self.lines.append(line)
        if role:
            self.roles[len(self.texts)] = role

    def add_spans(
        self, spans: Iterable[Span], line: Line = PARAGRAPH, role: Role | None = None
    ) -> None:
        """A paragraph, in which a span of just "\\n" is a line break."""
        for is_break, group in groupby(spans, lambda span: span.text == "\n"):
            if not is_break and (own := _trimmed(group, keep_indent=line.kind == "code")):
                is_plain = not any(span.style or span.link for span in own)
                text = "".join([span.text for span in own])
                self.add(text, line._replace(spans=() if is_plain else own), role)
                line = line._replace(follows_break=True)

    def add_table(self, rows: Iterable[Sequence[Iterable[Span]]], role: Role | None = None) -> None:
        """A row a line, with tabs between its cells. The first row is taken as the header."""
        block, is_header = self.new_id(), True
        for cells in rows:
            spans: list[Span] = []
            for column, cell in enumerate(cells):
                flat = (span._replace(text=span.text.replace("\t", " ")) for span in cell)
                spans += [Span("\t", column=column - 1)] if column else []
                spans += [span._replace(column=column) for span in _trimmed(flat)]
            while spans and spans[-1].text == "\t":
                spans.pop()
            if spans:
                line = Line("row", block, spans=spans, is_header=is_header)
                self.add("".join([span.text for span in spans]), line, role)
                is_header = False

    def add_heading(self, text: str, level: int) -> None:
        self.add(text, Line("heading", self.new_id(), level=level))

    def add_lines(self, texts: Iterable[str], lines: Iterable[Line]) -> None:
        """Those of another document, whose blocks and containers get ids of this one."""
        ids: dict[int, int] = {0: 0}

        def own(id: int) -> int:
            return ids[id] if id in ids else ids.setdefault(id, self.new_id())

        for text, line in zip(texts, lines, strict=True):
            inside = tuple(Container(own(id), own(of), n) for id, of, n in line.containers)
            block = line.block and own(line.block)
            self.add(text.removesuffix("\n"), line._replace(block=block, containers=inside))

    def add_draft(self, other: "Draft") -> None:
        """An attachment. Its pages are not this document's."""
        offset = len(self.texts)
        self.add_lines(other.texts, other.lines)
        self.roles |= {number + offset: role for number, role in other.roles.items()}
        self.boxes |= {number + offset: box for number, box in other.boxes.items()}
        self.messages += [(first + offset, last + offset) for first, last in other.messages]
        self.unread_pages += other.unread_pages
        self.unread_attachments += other.unread_attachments
        self.is_cut_off |= other.is_cut_off

    def document(self, name: str, row: int | None, *, markdown: bool, metadata: bool) -> Document:
        layout = FileLayout(
            self.page_starts,
            self.roles,
            self.boxes,
            self.messages,
            self.unread_pages,
            self.unread_attachments,
            {**self.metadata, "source": name or None} if metadata else None,
            self.is_cut_off,
        )
        text = "".join([text + "\n" for text in self.texts])
        structure = Structure(self.lines) if markdown else None
        title = self.metadata["title"] or ""
        return Document(text, name, row, structure=structure, title=title, layout=layout)


class Lists:
    """Nests the items that Word and slides give as paragraphs with a level."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._open: list[tuple[int, Container]] = []

    def add_item(
        self, spans: Sequence[Span], level: int, number: int | None, role: Role | None = None
    ) -> None:
        sibling = next((item for at, item in self._open if at == level), None)
        is_alike = sibling and (sibling.number is None) == (number is None)
        list_id = sibling.list_id if sibling and is_alike else self._draft.new_id()
        self._open = [each for each in self._open if each[0] < level]
        self._open.append((level, Container(self._draft.new_id(), list_id, number)))
        label = [] if number is None else [Span(f"{number}. ", ITEM_NUMBER)]
        line = Line(containers=tuple(item for _, item in self._open))
        self._draft.add_spans([*label, *spans], line, role)

    def end(self) -> None:
        self._open = []


def describe(
    title: str | None = None,
    authors: Iterable[str | None] = (),
    when: str | None = None,
    language: str | None = None,
    description: str | None = None,
) -> Metadata:
    """`when` starts with the year, the month and the day, with or without hyphens."""

    def tidy(text: str | None) -> str | None:
        return " ".join(one_line(text or "").split()) or None

    try:
        found = _DATE.search(when or "")
        day = date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        day = None
    return {
        "title": tidy(title),
        "authors": list(filter(None, map(tidy, authors))),
        "date": day,
        "url": None,
        "site": None,
        "language": tidy(language),
        "description": tidy(description),
        "source": None,
    }


def one_line(text: str) -> str:
    """Without line breaks, soft hyphens and control characters."""
    return text if text.isprintable() else _NO_TEXT.sub("", _BREAKS.sub(" ", text))


def _trimmed(spans: Iterable[Span], *, keep_indent: bool = False) -> list[Span]:
    """Neighbours of one style are joined, and the white space at both ends goes."""
    spans = [
        span if span.text != RAISED.text else Span("^" * before.text[-1:].isdigit())
        for before, span in pairwise([Span(""), *spans])
    ]
    joined = [
        Span(one_line("".join([span.text for span in group])), *style)
        for style, group in groupby((span for span in spans if span.text), lambda span: span[1:3])
    ]
    with_text = [n for n, span in enumerate(joined) if span.text.strip()]
    if not with_text:
        return []
    joined = joined[0 if keep_indent else with_text[0] : with_text[-1] + 1]
    if not keep_indent:
        joined[0] = joined[0]._replace(text=joined[0].text.lstrip())
    joined[-1] = joined[-1]._replace(text=joined[-1].text.rstrip())
    # A tab at a span's edge would be taken for that of a table's cell.
    return (
        [span._replace(text=_EDGE_TABS.sub(" ", span.text)) for span in joined]
        if joined[1:]
        else joined
    )

"""The one small type that flows from readers through judges to writers."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from purify.pipelines.core.file_layout import FileLayout
from purify.pipelines.core.lines import line_end_of, loops, split_lines
from purify.pipelines.core.markup import Markup
from purify.pipelines.core.site import Site
from purify.pipelines.core.structure import Structure

_CHUNK_CHARS = 1 << 18
_PAGE_START = re.compile(
    r"[\s\ufeff]*+(?:<(?:\?xml|!--)[^>]{0,500}>\s*+){0,5}<(?:!doctype\s+html|html[\s>]|body[\s>])",
    re.IGNORECASE,
)
_BLOCK = "(?:div|p|article|section|main|header|nav|h[1-6]|[ou]l|table|blockquote|figure)"
_FRAGMENT_START = re.compile(rf"[\s\ufeff]*+<{_BLOCK}[\s>]", re.IGNORECASE)
_FRAGMENT_END = re.compile(rf"</{_BLOCK}>\s*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """What a reading of the whole text says, with lines numbered from 1."""

    kind: str
    """`page` or `document`."""
    reasons: Mapping[int, str] = field(default_factory=dict)
    """The lines of a document that are proven junk, and why."""
    doubtful: tuple[int, ...] = ()
    """Those with some evidence against them, but too little."""


@dataclass(frozen=True)
class Section:
    """Where a run of lines lies in a text too large to be judged in one piece."""

    first_line: int
    """The number, in the whole text, of the section's first line."""
    line_end: str = "\n"
    before: tuple[str, ...] = ()
    """A few lines that come just before, as context."""
    after: tuple[str, ...] = ()
    fence: str | None = None
    """The code fence that is open where the section starts."""
    survey: Survey | None = None
    """The part of the whole text's survey that concerns this section."""


@dataclass(frozen=True)
class Document:
    text: str
    name: str = ""
    """The file that holds it, as the user knows it."""
    row: int | None = None
    """Its place among the file's records, from 1, or None if it is the whole file."""
    markup: Markup | None = None
    section: Section | None = None
    structure: Structure | None = None
    """Only if it is to be written as Markdown."""
    url: str | None = field(default=None, compare=False)
    """Where its record says that it was fetched from."""
    title: str = field(default="", compare=False)
    """What its page or record calls it, for people who look for it."""
    layout: FileLayout | None = None
    """Of a PDF, Office or mail file."""
    parts: tuple["Document", ...] = ()
    """For a record with several text fields, one document for each.

    Its lines are theirs, joined.
    """
    site: Site | None = field(default=None, compare=False)
    outline: Any = field(default=None, compare=False, repr=False)
    """If its site was learnt from it here, what was noted then, so that it is not scored twice."""

    def in_site(self, site: Site, outline: Any = None) -> "Document":
        """A record of several texts is no page, and neither is a very long one."""
        if self.parts or isinstance(self, ChunkedDocument):
            return self
        return replace(self, site=site, outline=outline)

    @staticmethod
    def of_parts(parts: Sequence["Document"]) -> "Document":
        first = parts[0]
        if len(parts) == 1:
            return first
        lines = [line for part in parts for line in part.lines]
        text = "".join([line if line.endswith("\n") else f"{line}\n" for line in lines])
        title = next(filter(None, (part.title for part in parts)), "")
        return Document(text, first.name, first.row, url=first.url, title=title, parts=tuple(parts))

    @cached_property
    def lines(self) -> list[str]:
        """The lines, with their ends. Line number `n` is `lines[n - 1]`."""
        return split_lines(self.text, self.section.line_end if self.section else None)

    @property
    def line_count(self) -> int:
        text, end = self.text, self.line_end
        return text.count(end) + (text[-1:] not in ("", end))

    @property
    def size(self) -> int:
        """In bytes of UTF-8."""
        return loops.utf8_size(self.text)

    @property
    def is_converted(self) -> bool:
        """Whether a reader made its lines, from a page or a file that is no plain text."""
        if self.parts:
            return any(part.is_converted for part in self.parts)
        return self.markup is not None or self.layout is not None

    @property
    def is_one_chunk(self) -> bool:
        return len(self.text) <= _CHUNK_CHARS

    def chunks(self) -> Iterator[str]:
        """The text in parts, cut anywhere, so that a very long one need never be copied whole."""
        text = self.text
        return (text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS))

    @property
    def is_undeclared_html(self) -> bool:
        """Whether it is plainly the HTML of a page or a fragment, and was read as plain text."""
        if self.parts:
            return any(part.is_undeclared_html for part in self.parts)
        is_start = self.section is None or self.section.first_line == 1
        if self.is_converted or not is_start:
            return False
        text = self.text
        if _FRAGMENT_START.match(text):
            # A README may open and close with HTML too, around its Markdown headings.
            return _FRAGMENT_END.search(text[-100:]) is not None and "\n#" not in text
        return _PAGE_START.match(text) is not None

    @property
    def line_end(self) -> str:
        return self.section.line_end if self.section else line_end_of(self.text)

    @property
    def place(self) -> str:
        """The document's name in a message."""
        name = self.name or "the text"
        return name if self.row is None else f"{name}, row {self.row}"

    @property
    def digest(self) -> int:
        """Shows whether a text that is read again is the one that was judged."""
        value = 0
        for chunk in self.chunks():
            value = zlib.crc32(chunk.encode(errors="surrogatepass"), value)
        return value

    def to_json(self) -> dict[str, Any]:
        """All that a reader made of it. Jobs store this, so a key never changes its meaning."""
        if self.parts:
            return {"parts": [part.to_json() for part in self.parts]}
        fields: dict[str, Any] = {"text": self.text}
        if markup := self.markup:
            own = {"unread": markup.unread, "metadata": markup.metadata}
            for name in ("selected", "removed", "unmatched"):
                if value := getattr(markup, name):
                    own[name] = value
            fields["markup"] = markup.to_json() | own
        if self.layout:
            fields["layout"] = self.layout.to_json()
        if self.structure:
            fields["structure"] = self.structure.to_json()
        return fields

    @staticmethod
    def from_json(fields: Mapping[str, Any], name: str, row: int | None) -> "Document":
        if parts := fields.get("parts"):
            return Document.of_parts([Document.from_json(part, name, row) for part in parts])
        markup, structure = fields.get("markup"), fields.get("structure")
        markup = markup and Markup(**markup | {"code": frozenset(markup["code"])})
        structure = structure and Structure.from_json(structure)
        layout = FileLayout.from_json(fields["layout"]) if "layout" in fields else None
        return Document(fields["text"], name, row, markup, structure=structure, layout=layout)


class ChunkedDocument(Document):
    """A very long text that stays as its file holds it, and is decoded a chunk at a time.

    As one string, it would take four bytes a character if a single one were an emoji. Whoever
    asks for `text` or `lines` still gets them.
    """

    def __init__(self, chunks: Iterable[str], name: str, row: int | None) -> None:
        """`chunks` is gone through many times."""
        size = line_feeds = returns = 0
        last = ""
        for chunk in chunks:
            size, last = size + loops.utf8_size(chunk), chunk[-1:] or last
            line_feeds += chunk.count("\n")
            returns += 0 if line_feeds else chunk.count("\r")
        self._chunks, self._size = chunks, size
        self._line_end = "\r" if returns and not line_feeds else "\n"
        self._line_count = (line_feeds or returns) + (last not in ("", self._line_end))
        vars(self).update(name=name, row=row)

    @cached_property
    def text(self) -> str:
        return "".join(self._chunks)

    @property
    def line_count(self) -> int:
        return self._line_count

    @property
    def size(self) -> int:
        return self._size

    @property
    def is_one_chunk(self) -> bool:
        return False

    def chunks(self) -> Iterator[str]:
        return iter(self._chunks)

    @property
    def is_undeclared_html(self) -> bool:
        return Document(next(self.chunks(), "")).is_undeclared_html

    @property
    def line_end(self) -> str:
        return self._line_end

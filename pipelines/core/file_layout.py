"""What a PDF, Office or mail file says about the lines of its text. Jobs store this."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from purify.pipelines.core.markup import Metadata

Role = Literal["header", "footer", "page number", "line numbers", "watermark"]


class Box(NamedTuple):
    """Where a line of a PDF stands. Lengths are shares of the page, from its top left corner."""

    page: int
    """Of its own PDF, which may be a mail's attachment."""
    left: float
    top: float
    right: float
    bottom: float
    size: float
    """Of its letters, where those of the document's body are 1."""
    angle: int = 0
    """In degrees, against the page's other text."""
    gap: float = 0.0
    """The space between it and the next text towards the page's middle, in its own letters."""
    depth: int = 0
    """How many rows of text lie between it and the nearer of the page's top and bottom."""
    is_artifact: bool = False
    """The file tags it as no part of the content. Many files tag content so too."""
    is_pale: bool = False
    is_bold: bool = False
    is_landscape: bool = False
    is_scanned: bool = False
    """OCR read it, so its words and its size are rough."""


@dataclass(frozen=True)
class FileLayout:
    """Lines are numbered from 1."""

    page_starts: Sequence[int] = ()
    """The first line of each page or slide. One with no text starts where the next does."""
    roles: Mapping[int, Role] = field(default_factory=dict)
    """The lines that the file itself sets apart from its content."""
    boxes: Mapping[int, Box] = field(default_factory=dict)
    """Of the lines that are near an edge, turned, pale or tagged."""
    messages: Sequence[Sequence[int]] = ()
    """The first and last line of each mail's body."""
    unread_pages: Sequence[int] = ()
    """Those that show something, and have no text layer."""
    unread_attachments: int = 0
    metadata: Metadata | None = None
    """Only if it was asked for."""
    is_cut_off: bool = False
    """A mail that ends before its last part does."""

    def page_of(self, number: int) -> int | None:
        return bisect_right(self.page_starts, number) or None

    def to_json(self) -> dict[str, Any]:
        boxes = [(number, *box) for number, box in self.boxes.items()]
        return vars(self) | {"roles": list(self.roles.items()), "boxes": boxes}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "FileLayout":
        boxes = {number: Box(*box) for number, *box in fields["boxes"]}
        fields = fields | {"roles": dict(fields["roles"]), "boxes": boxes}
        return cls(**fields)

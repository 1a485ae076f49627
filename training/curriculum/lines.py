"""A page as a list of lines that know their elements, so that pages can be cut and joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.markup import Markup
from training.labelled import Labelled

_BOXES = frozenset({"div", "section", "article", "main", "td"})
_TEXT_BLOCKS = frozenset({"p", "h1", "h2", "h3", "h4", "ul", "ol", "dl", "pre", "blockquote"})


@dataclass(frozen=True, eq=False, slots=True)
class Element:
    label: str
    parent: "Element | None" = None
    """None for a child of the body."""

    @property
    def tag(self) -> str:
        return self.label.partition(" ")[0]


class Line(NamedTuple):
    text: str
    junk: float
    element: Element | None = None
    linked: float = 0
    """The share of its characters that are in links."""
    pieces: int = 1
    flags: int = 0
    code: bool = False
    role: str = ""
    """The kind of phrase that it is, if it is one of `phrases/`, or `VITAL`."""


Lines = list[Line]
VITAL = "vital"
"""The role of content that matters more than its few words say: a heading or a price."""
_WEIGHTY = (VITAL, "consent title", "comments")
"""The headings of junk weigh as much, or the network would learn to keep every heading."""


def lines_of(page: Labelled) -> Lines:
    texts, junk, markup = [line.rstrip("\r\n") for line in page.lines], page.junk, page.markup
    if not markup or not markup.owners:
        return list(map(Line, texts, junk.tolist()))
    elements: list[Element | None] = [None]
    for label, parent in zip(list(markup.labels)[1:], list(markup.parents)[1:], strict=True):
        elements.append(Element(label, elements[parent]))
    columns = zip(texts, junk.tolist(), markup.owners, markup.linked, markup.pieces, strict=True)
    return [
        Line(
            text, share, elements[owner], min(1, linked / (len(text.strip()) or 1)), pieces,
            markup.flags[n], n + 1 in markup.code,
        )
        for n, (text, share, owner, linked, pieces) in enumerate(columns)
    ]  # fmt: skip


def as_text(lines: Lines) -> Labelled:
    junk = np.array([line.junk for line in lines], np.float32)
    return Labelled([line.text for line in lines], junk, vital=_vital(lines))


def as_html(lines: Lines, title: str) -> Labelled:
    texts, junk, elements, linked, pieces, flags, code, _ = zip(*lines, strict=True)
    numbers: dict[Element | None, int] = {None: 0}
    labels, parents = ["body"], [0]
    for element in elements:
        new = []
        while element not in numbers:
            new.append(element)
            element = element.parent
        for element in reversed(new):
            numbers[element] = len(labels)
            labels.append(element.label)
            parents.append(numbers[element.parent])
    markup = Markup(
        code=frozenset(n for n, is_code in enumerate(code, 1) if is_code),
        title=title,
        labels=labels,
        parents=parents,
        owners=[numbers[element] for element in elements],
        linked=[int(share * len(text) + 0.5) for share, text in zip(linked, texts, strict=True)],
        pieces=pieces,
        flags=flags,
    )
    return Labelled(texts, np.array(junk, np.float32), markup, vital=_vital(lines))


def _vital(lines: Lines) -> list[int]:
    return [n for n, line in enumerate(lines) if line.role in _WEIGHTY]


def ancestors(element: Element | None) -> Iterator[Element]:
    while element:
        yield element
        element = element.parent


def content_of(lines: Lines) -> list[int]:
    return [n for n, line in enumerate(lines) if line.junk < 0.5 and line.text.strip()]


def moved(lines: Sequence[Line], old: Element | None, new: Element | None) -> Lines:
    """Copies of lines from within the element `old`, within `new`."""
    copies = {old: new}

    def copy(element: Element | None) -> Element | None:
        for at in reversed(list(takewhile(lambda at: at not in copies, ancestors(element)))):
            copies[at] = Element(at.label, copies.get(at.parent))
        return copies.get(element)

    return [line._replace(element=copy(line.element)) for line in lines]


def rooted(lines: Lines) -> Lines:
    """Copies of lines without the elements that hold them all, so they can be set elsewhere."""
    shared = set(ancestors(lines[-1].element))
    outer = (at for at in ancestors(lines[0].element) if at in shared)
    return moved(lines, next((at for at in outer if at.tag in _BOXES), None), None)


def inserted(lines: Lines, place: int, part: Lines) -> Lines:
    """With `part` before the line at `place`, nested and spaced as its neighbours are."""
    parent = None
    if 0 < place < len(lines):
        above = set(ancestors(lines[place - 1].element))
        parent = next((at for at in ancestors(lines[place].element) if at in above), None)
    return _set_in(lines, place, part, parent)


def continued(lines: Lines, line: int, part: Lines) -> Lines:
    """With `part` as more of the content: after the block of `line`, and in the same element."""
    outer = list(ancestors(lines[line].element))
    block = next((at for at in reversed(outer[:6]) if at.tag in _TEXT_BLOCKS), None)
    while block and line + 1 < len(lines) and block in ancestors(lines[line + 1].element):
        line += 1
    return _set_in(lines, line + 1, part, block.parent if block else lines[line].element)


def _set_in(lines: Lines, place: int, part: Lines, parent: Element | None) -> Lines:
    if any(
        not line.text.strip() and not line.code for line in lines[max(0, place - 3) : place + 3]
    ):
        part = [one for line in part for one in (line, Line("", line.junk))[: 2 - line.code]]
    return lines[:place] + moved(part, None, parent) + lines[place:]

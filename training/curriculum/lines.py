"""A page as a list of lines that know their elements, so that pages can be cut and joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.markup import Markup
from training.labelled import Labelled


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
    """The kind of phrase that it is, if it is one of `phrases/`."""


Lines = list[Line]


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
    return Labelled([line[0] for line in lines], np.array([line[1] for line in lines], np.float32))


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
    return Labelled(texts, np.array(junk, np.float32), markup)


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
        for at in reversed([at for at in ancestors(element) if at not in copies]):
            copies[at] = Element(at.label, copies.get(at.parent))
        return copies.get(element)

    return [line._replace(element=copy(line.element)) for line in lines]


def inserted(lines: Lines, place: int, part: Lines) -> Lines:
    """With `part` before the line at `place`, nested and spaced as its neighbours are."""
    if any(
        not line.text.strip() and not line.code for line in lines[max(0, place - 3) : place + 3]
    ):
        part = [one for line in part for one in (line, Line("", line.junk))]
    parent = None
    if 0 < place < len(lines):
        above = set(ancestors(lines[place - 1].element))
        parent = next((at for at in ancestors(lines[place].element) if at in above), None)
    return lines[:place] + moved(part, None, parent) + lines[place:]

"""Takes real junk out of pages, with its markup, to be set into others."""

from collections.abc import Iterator
from itertools import groupby

from training.curriculum.lines import (
    Element,
    Line,
    Lines,
    ancestors,
    content_of,
    moved,
)

_TEXT_TAGS = frozenset(
    {"p", "h2", "h3", "h4", "ul", "ol", "li", "table", "tr", "blockquote", "pre"}
)


def interruptions(lines: Lines) -> Iterator[Lines]:
    """What stands between an article's paragraphs: captions, teasers, boxes and labels."""
    for part, top, inside in _junk_elements(lines):
        # A bare paragraph there is as likely to be a gap in the reference.
        is_apart = top.tag not in _TEXT_TAGS or all(line.linked > 0.6 for line in part)
        if inside and is_apart and len(part) <= 12 and prose_in(part) < 500:
            yield moved(part, top.parent, None)


def distractions(lines: Lines) -> Iterator[Lines]:
    """Junk that reads like prose, from around the content: notices, comments and blurbs."""
    for part, top, inside in _junk_elements(lines):
        if not inside and top.tag not in _TEXT_TAGS and len(part) <= 80 and prose_in(part) > 150:
            yield moved(part, top.parent, None)


def prose_in(lines: Lines) -> int:
    return sum(len(line.text) for line in lines if len(line.text) > 100 and line.linked < 0.5)


def _junk_elements(lines: Lines) -> Iterator[tuple[Lines, Element, bool]]:
    """The largest elements that hold only junk, and whether each is amid the content."""
    own = content_of(lines)
    mixed = {at for line in lines if line.junk != 1 for at in ancestors(line.element)}

    def top_of(numbered: tuple[int, Line]) -> Element | None:
        return [None, *(at for at in ancestors(numbered[1].element) if at not in mixed)][-1]

    for top, run in groupby(enumerate(lines), top_of):
        numbers, part = zip(*run, strict=True)
        if top and own:
            yield list(part), top, own[min(1, len(own) - 1)] < numbers[0] < own[-1]

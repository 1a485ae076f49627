"""Finds the licence and copyright blocks at the head and the foot of a text.

A block is known by the density of its legal terms. A text that is legal throughout, such as a
contract or a licence by itself, has no such block.
"""

import re
from collections.abc import Iterator

import numpy as np

from purify.pipelines.judges.builtin.documents.measured import Measured, Rows
from purify.pipelines.judges.builtin.documents.scan import LEGAL, QUOTE, STOP
from purify.pipelines.judges.builtin.documents.topics import GRANT, LEGAL_TERMS, RIGHTS

_WORTH = 250
"""A legal term counts for so many characters of text. Licences have one in 50 to 150."""
_LONGEST = 45_000
_HEAD, _FOOT = 3000, 4000
_WORK = r"(?:\be-?(?:book|text)\b|electronic (?:edition|text))"
_ENDS_WORK = re.compile(rf"\W*end of .{{0,60}}{_WORK}", re.I)
_STARTS_WORK = re.compile(
    rf"\W*(?:(?:start|beginning) of .{{0,60}}{_WORK}|\*end\*.*public domain)", re.I
)
_SECTION = re.compile(
    r"#|(?:appendix|annex|anhang|chapter|section)\b|附录|[A-Z\d]{1,2}(?:\.\d+)*\.? ", re.I
)
_COMMENT = re.compile(r"//|/\*|[;%]|--\s|\W\\\"|#+\s*(?:$|copyright)", re.I)
"""A program's licence must stay with it."""
_COPYRIGHT = re.compile(r"\W*(?:copyright\W*(?:©|\(c\))?|©|\(c\))\s*(?:19|20)\d\d\b", re.I)


def find_licences(text: Measured, *, head: bool, foot: bool) -> set[int]:
    terms = text.lines["phrases"][:, LEGAL].astype(np.intp)
    # Cap each line's score, so that one line full of legal terms cannot pull in whole pages.
    scores = np.minimum(terms * _WORTH, 3 * text.width + _WORTH) - text.width
    marks = np.flatnonzero((text.topics & LEGAL_TERMS != 0) & (text.width < 300)).tolist()
    marks = [row for row in marks if _is_marker(text.text(row))]
    starts = [row for row in marks if _STARTS_WORK.match(text.text(row))]
    scores[marks] = 0
    found: set[int] = set()
    for row in sorted(set(marks) - set(starts)):
        if row not in found:
            found.update(_after_work(text, scores, row, starts))
    for row in starts[:1]:
        first = int(np.searchsorted(text.position, text.position[row] - 5 * _HEAD))
        if head and first == 0 and terms[:row].sum() > 3:
            found.update(_dense_paragraphs(text, terms, row), [row])
    if not marks and text.prose_share >= 0.4 and not _COMMENT.match(text.text(0)):
        blocks = set(_at_head(text, terms) if head else ())
        last = _at_foot(text, terms, scores) if foot else range(0)
        blocks.update(last)
        if blocks and _stands_out(text, terms, sorted(blocks)):
            found |= blocks
        elif len(last) == 1 and text.width[-1] < min(100, text.position[-1] / 4):
            found.update(last)  # A last line of copyright may go even from a contract.
    return found


def _is_marker(line: str) -> bool:
    return bool(_ENDS_WORK.match(line) or _STARTS_WORK.match(line))


def _after_work(text: Measured, scores: Rows, marker: int, starts: list[int]) -> range:
    """From a line that says that the work has ended, for as long as the text is legal."""
    limit = int(np.searchsorted(text.position[:-1], text.position[marker] + _LONGEST))
    limit = min([limit, *(row for row in starts if row > marker)])
    sums = scores[marker:limit].cumsum()
    end = marker + int(sums.argmax()) + 1
    if sums.max() < 8 * _WORTH:
        return range(marker, marker + (marker == len(text) - 1))
    if limit == len(text) and text.position[-1] - text.position[end] < _FOOT // 2:
        end = len(text)
    return range(marker, end)


def _paragraphs(text: Measured, start: int, end: int) -> Iterator[range]:
    """With no blank lines to go by, a paragraph ends with each line that ends a sentence."""
    lines = text.lines[start:end]
    opens = lines["after_blank"].copy()
    opens[1:] |= lines["width"][:-1] > 140
    if not opens[1:].any():
        opens[1:] = (lines["last"][:-1] == STOP) | ~lines["prose"][:-1] | (lines["indent"][1:] > 0)
    edges = [start, *(start + 1 + np.flatnonzero(opens[1:])).tolist(), end]
    return map(range, edges, edges[1:]) if end > start else iter(())


def _is_dense(text: Measured, terms: Rows, rows: range) -> bool:
    return bool(terms[rows].sum() >= 2 and terms[rows].sum() * 150 >= text.width[rows].sum())


def _is_notice(text: Measured, terms: Rows, rows: range) -> bool:
    """It reserves or grants rights, and does not merely speak of them."""
    width = text.width[rows].sum()
    if width > 1500 or (len(rows) > 1 and _heads_section(text, rows.start)):
        return False
    if text.lines["first"][rows.start] == QUOTE:
        return False
    if (text.topics[rows] & GRANT).any() and (
        text.topics[rows][0] & (LEGAL_TERMS | GRANT | RIGHTS)
    ):
        return bool(width <= 100 or _is_dense(text, terms, rows))
    first = rows.start
    return bool(width <= 150 and text.topics[first] & RIGHTS and _COPYRIGHT.match(text.text(first)))


def _dense_paragraphs(text: Measured, terms: Rows, end: int) -> Iterator[int]:
    """The rows of the legal paragraphs before `end`. A title or author among them is left out."""
    for rows in _paragraphs(text, 0, end):
        if _is_dense(text, terms, rows) and text.prose[rows].any():
            yield from rows


def _at_head(text: Measured, terms: Rows) -> Iterator[int]:
    """Up to the first paragraph of other prose."""
    end = min(len(text), int(np.searchsorted(text.position, _HEAD)))
    begun = False
    for rows in _paragraphs(text, 0, end):
        if _is_notice(text, terms, rows) or (begun and _is_dense(text, terms, rows)):
            if not begun and rows.start > 1 and _heads_section(text, rows.start - 1):
                return
            begun = True
            if rows.stop < end and (rows.start or len(rows) == 1 or terms[0]):
                yield from rows
        elif (_heads_section(text, rows.start) and rows.start) or text.width[rows][
            text.prose[rows]
        ].sum() > 200:
            return


def _at_foot(text: Measured, terms: Rows, scores: Rows) -> range:
    start = int(np.searchsorted(text.position, text.position[-1] - _LONGEST))
    paragraphs = list(_paragraphs(text, start, len(text)))
    first = len(text)
    sums = scores[start:][::-1].cumsum()[::-1]
    if len(sums) and sums.max() > 20 * _WORTH:  # A licence in full, with passages of plain words.
        best = start + int(sums.argmax())
        first = next(
            rows.start if rows.start == best else rows.stop for rows in paragraphs if best in rows
        )
        if text.position[-1] - text.position[first] > _FOOT and text.lines["after_blank"][first]:
            nearby = range(max(0, first - 8), min(first + 3, len(text)))
            is_section = any(_heads_section(text, row) for row in nearby)
            return range(0) if is_section else range(first, len(text))
        first = len(text)
    for rows in reversed(paragraphs):
        if _is_notice(text, terms, rows):
            first = rows.start
        elif not _is_dense(text, terms, rows):
            break
    is_section = 0 < first < len(text) and _heads_section(text, first - 1)
    return range(0) if is_section else range(first, len(text))


def _heads_section(text: Measured, row: int) -> bool:
    """A licence under a heading of the document's own is one of its sections."""
    if row and not text.lines["letters"][row] + text.lines["digits"][row]:
        row -= not text.lines["after_blank"][row]  # The heading is underlined.
    line = text.lines[row]
    titled = line["topics"] & LEGAL_TERMS and line["words"] < 4 and not line["digits"]
    return bool(line["width"] < 70 and line["last"] != STOP) and bool(
        titled or _SECTION.match(text.text(row))
    )


def _stands_out(text: Measured, terms: Rows, rows: list[int]) -> bool:
    width, count = text.width[rows].sum(), terms[rows].sum()
    other_width, other_count = text.width.sum() - width, terms.sum() - count
    return bool(other_width >= width and other_count * 6 * _WORTH <= other_width)

"""Joins a page's printed lines into paragraphs, and finds its tables and listings.

A line is joined to the next only if it was wrapped, that is, if the next word would not have fit.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_low
from typing import Literal

from purify.pipelines.office.pdf.letters import UNSPACED, is_broken, wrapped
from purify.pipelines.office.pdf.order import Row
from purify.pipelines.office.pdf.runs import ARTIFACT, BOLD, MONO, PALE, SCANNED, Run

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·►▸▶▷➢➤➣❖◆◇⋄♦★☆✦✓✔\ue000-\uf8ff] ?|[–*-] ")
_NUMBER = r"\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\[\d{1,3}\]"
_LABEL = re.compile(rf"{BULLET.pattern}|[–*o-]|{_NUMBER}")
_ITEM = re.compile(
    rf"{BULLET.pattern}|(?:{_NUMBER}) |\d+、"
    r"|[一二三四五六七八九十]+、|[（(][一二三四五六七八九十\d]+[）)]"
    r"|第.{1,5}[条章节] "
)
_LEADERS = re.compile(r"[.·…] ?[.·…] ?[.·…] ?[.·…] ?\w{0,5}$")
_STOPS = tuple(".:!?。：！？;；")
_LOOK = ARTIFACT | BOLD | PALE
_WIDE_GAP = 2.0


@dataclass(slots=True)
class Block:
    text: str
    """A table's row has tabs between its cells."""
    rows: list[Row]
    kind: Literal["paragraph", "row", "code"] = "paragraph"
    goes_on: bool = False
    """It belongs to the same table, listing or stack of short lines as the block before."""


def blocks_of(flows: list[list[Row]]) -> Iterator[Block]:
    steps = [
        (row.baseline - above.baseline) / row.size
        for flow in flows
        for above, row in pairwise(flow)
        if above.right - above.left > 15 * row.size and row.runs[0].text[0].islower()
    ]
    if len(steps) < 3:  # A script with no lower case.
        steps = [(b.baseline - a.baseline) / b.size for flow in flows for a, b in pairwise(flow)]
    leading = max(1.35, 1.12 * median_low(steps or [0]))
    rights = sorted([row.right for flow in flows for row in flow])
    for flow in flows:
        for kind, group in groupby(zip(flow, _kinds(flow), strict=True), lambda each: each[1]):
            rows = [row for row, _ in group]
            if kind == "code":
                yield from _listing(rows)
            elif kind == "row":
                yield from _table(rows)
            else:
                for stack in _stacks(rows, leading):
                    yield from _paragraphs(stack, rights)


def _cells(row: Row) -> list[Run]:
    """An item's bullet or number is no cell of its own."""
    return row.runs[1:] if len(row.runs) == 2 and _LABEL.fullmatch(row.runs[0].text) else row.runs


def _kinds(flow: list[Row]) -> list[str]:
    kinds = ["code" if row.flags & MONO else "paragraph" for row in flow]
    last = 0  # The last row that is not just more of a cell.
    for index, (above, row) in enumerate(pairwise(flow)):
        upper = flow[last]
        if len(_cells(upper)) > 1 and _is_more_of_cell(upper, row):
            if kinds[last] == "row":
                kinds[index + 1] = "row"
            continue
        first, last = last, index + 1
        if len(row.runs) > 1 and len(upper.runs) > 1 and _share_gaps(upper, row):
            if not upper.flags & row.flags & MONO:
                kinds[first : last + 1] = ["row"] * (last + 1 - first)
        elif row.flags & MONO and not above.flags & MONO and len(above.runs) == 1:
            is_tight = row.baseline - above.baseline < 1.4 * above.size
            if is_tight and not above.runs[0].text.endswith(_STOPS) and above.right > row.right:
                kinds[index + 1] = "paragraph"  # A sentence that ends in an address or a name.
    return kinds


def _is_more_of_cell(upper: Row, row: Row) -> bool:
    """Whether the row is a further line of the other's last cell."""
    return len(row.runs) == 1 and abs(row.left - upper.runs[-1].left) < 0.5 * row.size


def _share_gaps(above: Row, row: Row) -> bool:
    upper, lower = ([(a.right, b.left) for a, b in pairwise(_cells(r))][:50] for r in (above, row))
    shared = sum(any(min(b, d) - max(a, c) > 0.6 * row.size for c, d in upper) for a, b in lower)
    return shared > 0 and 2 * shared >= min(len(upper), len(lower))


def _listing(rows: list[Row]) -> Iterator[Block]:
    margin = min(row.left for row in rows)
    for index, row in enumerate(rows):
        longest = max(row.runs, key=lambda run: len(run.text))
        width = max((longest.right - longest.left) / len(longest.text), 0.3 * row.size)
        text, end = "", margin
        for run in row.runs:
            text += " " * max(bool(text), min(round((run.left - end) / width), 80)) + run.text
            end = run.right
        yield Block(text, [row], "code", index > 0)


def _table(rows: list[Row]) -> list[Block]:
    """Its columns are those of its fullest row. Another row's cells go to the nearest."""
    fullest = max(rows, key=lambda row: len(row.runs))
    seams = [(a.right + b.left) / 2 for a, b in pairwise(fullest.runs)]
    blocks: list[Block] = []
    for row in rows:
        if blocks and _is_more_of_cell(blocks[-1].rows[0], row):
            blocks[-1].text = "".join(wrapped(blocks[-1].text, row.runs[0].text))
            blocks[-1].rows.append(row)
            continue
        cells: list[str] = []
        for n, run in enumerate(row.runs):
            column = bisect_left(seams, min(run.left + run.size, run.right))
            column = min(column, len(seams) + 1 - (len(row.runs) - n))
            cells += [*[""] * (column - len(cells)), run.text]
        blocks.append(Block("\t".join(cells), [row], "row", bool(blocks)))
    return blocks


def _stacks(rows: list[Row], leading: float) -> Iterator[list[Row]]:
    """Rows that look alike, and have no more space between them than a paragraph's."""
    start = 0
    for index, (above, row) in enumerate(pairwise(rows), 1):
        is_alike = abs(row.size - above.size) < (0.4 if row.flags & SCANNED else 0.12) * row.size
        is_near = row.baseline - above.baseline <= leading * max(row.size, above.size)
        if not (is_alike and is_near) or (row.flags ^ above.flags) & _LOOK:
            yield rows[start:index]
            start = index
    yield rows[start:]


def _text(row: Row) -> str:
    text = row.runs[0].text
    for one, run in pairwise(row.runs):
        gap = (run.left - one.right) / row.size
        is_wide = gap > _WIDE_GAP and not _LABEL.fullmatch(text)
        text += ("\t" if is_wide else " " * (gap > 0.15)) + run.text
    return text


def _paragraphs(rows: list[Row], rights: list[float]) -> Iterator[Block]:
    """`rights` are the right ends of all the page's rows, sorted."""
    texts = list(map(_text, rows))
    fills = [_is_full(rows, texts, index) for index in range(len(rows) - 1)]
    is_prose = 2 * sum(fills) >= len(fills)
    start, parts = 0, [texts[0]]

    def joins(index: int) -> bool:
        above, row, before, text = rows[index - 1], rows[index], texts[index - 1], texts[index]
        ems, ends = (above.right - above.left) / row.size, before.endswith(_STOPS)
        has_cells = "\t" in text or ("\t" in before and not _is_more_of_cell(above, row))
        if has_cells or _LEADERS.search(before[-16:]):
            return False
        if _ITEM.match(text) and (ends or BULLET.match(text) or _ITEM.match(texts[start])):
            return False
        if text[0].islower() and not ends:
            is_long = ems > 25 and above.right > row.right - 0.2 * ems * row.size
            return is_broken(before) or is_long or (fills[index - 1] and ems > 5)
        is_indented = index > start + 1 and row.left > above.left + 0.6 * row.size
        if not fills[index - 1] or ems < 11 or (ends and (is_indented or text[0].isdigit())):
            return False
        if len(rows) <= 4 and row.flags & BOLD and not ends:
            return True  # A long title.
        # The edge of a column, which other rows reach too, and not just the end of a long line.
        first, end = (bisect_left(rights, above.right + n * row.size) for n in (-2, 2))
        return is_prose and end - first > 2

    for index in range(1, len(rows)):
        if joins(index):
            parts[-1:] = wrapped(parts[-1], texts[index])
        else:
            yield Block("".join(parts), rows[start:index], goes_on=start > 0 and not is_prose)
            start, parts = index, [texts[index]]
    yield Block("".join(parts), rows[start:], goes_on=start > 0 and not is_prose)


def _is_full(rows: list[Row], texts: list[str], index: int) -> bool:
    """Whether the next row's first word would have stuck out. Text may flow around a picture."""
    row, following, text = rows[index], rows[index + 1], texts[index + 1]
    edge = max([each.right for each in rows[max(index - 2, 0) : index + 3]])
    letters = 1 if UNSPACED.match(text) else len(text.partition(" ")[0])
    word = (following.right - following.left) * (letters + 1) / len(text)
    return row.right + word > edge - 0.6 * row.size

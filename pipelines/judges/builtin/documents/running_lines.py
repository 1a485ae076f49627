"""Finds running headers and footers: the lines that recur at page breaks, and hardly elsewhere."""

from collections.abc import Iterator, Sequence, Set

import numpy as np

from purify.pipelines.judges.builtin.documents.breaks import LONGEST_PAGE, interruptions
from purify.pipelines.judges.builtin.documents.measured import (
    Flags,
    Measured,
    Rows,
    counts_of,
    grouped,
)
from purify.pipelines.judges.builtin.documents.scan import BAR, COMMA, STOP

_DEPTH = 3
"""A margin holds at most so many lines. More that recur are a form, or the head of a table."""
_ZONE = 6
_WIDEST = 160
_LEAST_SHARE = 0.35
"""Of the pages. Left and right pages may differ, and the first of a chapter has no header."""


def find_running_lines(text: Measured, chains: Sequence[Sequence[int]]) -> set[int]:
    """`chains` are the rows of the page numbers."""
    gone = np.zeros(len(text), bool)
    numbers = [row for chain in chains for row in chain]
    gone[numbers] = True
    breaks = [(np.array(chain) - 1, np.array(chain) + 1) for chain in chains]
    if text.scan.feeds > 1:
        feeds = np.flatnonzero(text.lines["after_feed"])
        breaks.append((np.append(feeds, len(text)) - 1, np.append(0, feeds)))
    elif not chains and len(text) > 40:
        for rows in _interrupting_lines(text):
            gone[rows[rows > 0]] = True
            breaks.append((rows - 1, rows + 1))
    if not breaks:
        return set()
    edges = np.concatenate([side for sides in breaks for side in sides])
    near = np.zeros(len(text), bool)
    near[(edges[:, None] + np.arange(1 - _ZONE, _ZONE)).clip(0, len(text) - 1)] = True
    marginal = _marginal(text, near)
    headings: set[int] = {0} if text.copies[0] > 1 and not gone[:3].any() else set()
    for sides in breaks:
        for rows, side in zip(sides, (-1, 1), strict=True):
            _walk_inwards(text, rows, side, marginal, gone, headings)
    # A converter may put a header a few lines into the page.
    exact = text.lines["exact"]
    known, counts = np.unique(exact[gone & marginal], return_counts=True)
    before_body = np.concatenate([[True], ~(text.prose & ~marginal)[:-1]])
    strays = near & marginal & np.isin(exact, known[counts > 2]) & before_body
    everywhere = np.isin(exact, known[counts > max(2, 0.4 * len(breaks[0][0]))])
    everywhere[: max(0, edges.min() - _ZONE)] = False
    gone |= (strays | (everywhere & (near | text.lines["after_blank"]))) & _is_sole(text, gone)
    return set(np.flatnonzero(gone).tolist()) - set(numbers) - headings


def _interrupting_lines(text: Measured) -> Iterator[Rows]:
    """With no numbers and no form feeds, a header still cuts into sentences a page apart."""
    lines = text.lines
    titles = (lines["letters"] > 5) & (lines["last"] != COMMA) & (lines["first"] != STOP)
    rows = np.flatnonzero((text.copies > 3) & (text.width <= _WIDEST) & titles)
    if len(rows) and text.prose_share >= 0.4:
        for group in map(np.array, grouped(rows, lines["exact"])):
            sizes = np.diff(text.position[group])
            page, throughout = np.median(sizes), 2 * sizes.sum() > text.position[-1]
            if throughout and sizes.min() > 200 and 1000 <= page <= LONGEST_PAGE:
                even = np.count_nonzero(abs(sizes - page) <= 0.35 * page) >= max(
                    3, 0.65 * len(sizes)
                )
                cuts, _ = interruptions(text, group)
                if even and cuts >= max(2, 0.3 * len(group)) and text.text(group[0])[0] != "#":
                    yield group


def _marginal(text: Measured, near: Flags) -> Flags:
    """The rows whose copies mostly stand near breaks. A heading and a contents page add two."""
    lines, found = text.lines, np.zeros(len(text), bool)
    nearby = counts_of(lines["exact"][near])
    found[near] = (nearby > 1) & (nearby >= 0.7 * (text.copies[near] - 2))
    # A comma ends a letter's greeting, and no header.
    has_text = ((lines["letters"] > 1) | (lines["digits"] > 3)) & (lines["last"] != COMMA)
    return np.asarray(found & has_text & (text.width <= _WIDEST) & ~_heads_table(text))


def _heads_table(text: Measured) -> Flags:
    lines = text.lines
    cells = (lines["gap"] >= 3) & ~lines["after_blank"]
    return np.asarray((lines["gap"] >= 3) & np.append(cells[1:], False) | (lines["first"] == BAR))


def _share_a_half(text: Measured, rows: Rows) -> Flags:
    """A header may name the section at the left, which changes, and the chapter at the right."""
    lines = [text.text(row) for row in rows.tolist()]
    styled = (text.lines["gap"][rows] >= 8) | np.array([line.isupper() for line in lines], bool)
    styled &= (text.width[rows] > 24) & (text.lines["prose"][rows]) & ~_heads_table(text)[rows]
    return np.asarray(styled & _recurs_soon(np.array([line[-16:] for line in lines])))


def _walk_inwards(
    text: Measured, rows: Rows, side: int, marginal: Flags, gone: Flags, headings: set[int]
) -> None:
    """Row by row from each break, for as long as enough pages have a recurring line there."""
    lines, pages = text.lines, len(rows)
    is_rule = (lines["letters"] == 0) & (lines["digits"] == 0)
    levels: list[Rows] = []
    for _ in range(_DEPTH + 1):
        for _ in range(2 * _DEPTH):
            rows = rows[(rows >= 0) & (rows < len(text))]
            rows = rows + side * (gone[rows] | is_rule[rows])
        rows = rows[(rows >= 0) & (rows < len(text))]
        recurring = marginal[rows] & _recurs_soon(lines["exact"][rows])
        halved = np.zeros(len(rows), bool)
        if side > 0 and not levels and pages > 5:
            halved = _share_a_half(text, rows)
        if (recurring | halved).sum() < max(2 + (pages > 3), _LEAST_SHARE * pages):
            break
        if side > 0:
            headings.update(_headings(text, rows[recurring & ~halved], pages))
        recurring |= halved
        if recurring.sum() >= 0.5 * pages:
            recurring |= _is_lone_header(text, rows, recurring, side)
        levels.append(rows[recurring])
        rows = levels[-1] + side
    for level in levels[: 1 if len(levels) > _DEPTH else _DEPTH]:
        gone[level] = True


def _recurs_soon(keys: np.ndarray) -> Flags:
    """On the next page or the one after, or on the two before."""
    found = counts_of(keys) > max(2, 0.3 * len(keys)) if len(keys) else np.zeros(0, bool)
    for step in (1, 2):
        same = keys[step:] == keys[:-step]
        found[step:] |= same
        found[:-step] |= same
    return found


def _headings(text: Measured, rows: Rows, pages: int) -> Set[int]:
    """A chapter's title stands where its running header will, on the page that opens it."""
    lines, found = text.lines, set()
    for first, *others in grouped(rows, lines["exact"]):
        start = np.searchsorted(text.position, text.position[first] - LONGEST_PAGE // 2)
        announced = (lines["wording"][start:first] == lines["wording"][first]).any()
        is_footer = lines["after_feed"][first + 1 : first + 3].any()
        if not (announced or is_footer) and 1 + len(others) < 0.8 * pages:
            found.add(first)
    return found


def _is_lone_header(text: Measured, rows: Rows, recurring: Flags, side: int) -> Flags:
    """The header of a chapter too short to show it twice, in the place of the others."""
    lines = text.lines[rows]
    plain = (lines["last"] != STOP) & (lines["last"] != COMMA) & (lines["width"] < 80)
    if side > 0:
        return np.zeros(len(rows), bool)
    if lines["after_feed"][recurring].mean() > 0.8:
        return np.asarray(plain & lines["after_feed"])
    same_form = np.isin(lines["opening"], lines["opening"][recurring])
    return np.asarray(plain & same_form & lines["after_blank"] & (lines["digits"] > 0))


def _is_sole(text: Measured, gone: Flags) -> Flags:
    """False just below a header with the same words, where the chapter's own title stands."""
    exact, found = text.lines["exact"], np.ones(len(text), bool)
    for step in range(1, _ZONE):
        found[step:] &= ~(gone[:-step] & (exact[step:] == exact[:-step]))
    return found

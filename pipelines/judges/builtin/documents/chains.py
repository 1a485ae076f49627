"""Finds the chains of numbers that rise by one, of which some are page numbers."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags
from purify.pipelines.judges.builtin.documents.measured import Measured, Rows
from purify.pipelines.judges.builtin.documents.scan import BAR, BRACKET, COLON, COMMA, STOP, SYMBOL
from purify.pipelines.judges.builtin.documents.topics import PAGE

_LONGEST_PAGE = 14_000
_LONGEST_STEP = 4
"""Blank pages and the first pages of chapters may show no number."""
_CROWDED = 250
"""Three numbers of a family within this distance are a table or a list."""
_TRIED = 4
"""How many of the latest candidates with a value may come before the next value."""
_ORNAMENTED = re.compile(r"[-–—~*_#|·•\s]*\w+[-–—~*_|·•\s]*")


class Candidate(NamedTuple):
    row: int
    value: int
    roman: bool
    family: int
    """Equal for lines that differ in this number alone, and 0 for a number by itself."""
    position: int
    feed_distance: int


Chain = list[Candidate]


def find_candidates(text: Measured, feeds: Rows) -> Chain:
    """`feeds` says how far each row is from a form feed, or from the text's head or foot."""
    lines, numbers = text.lines, text.scan.numbers()
    last = lines["last"][numbers["row"]]
    # Amid a line, a number is more often a diary's date than a page's.
    placed = numbers["at_edge"] | (lines["gap"] >= 4)[numbers["row"]]
    placed |= text.about(PAGE)[numbers["row"]] | _counts_up(numbers)
    numbers = numbers[placed & (last != COMMA) & (last != COLON) & (last != STOP)]
    numbers = numbers[np.lexsort((numbers["row"], numbers["family"] + numbers["roman"]))]
    rows, family = numbers["row"], numbers["family"] + numbers["roman"]
    at = text.position[rows]
    # A family (lines equal but for one number) counts only if that number rises slightly in it.
    step = np.diff(numbers["value"])
    rises = (family[1:] == family[:-1]) & (step > 0) & (step <= _LONGEST_STEP)
    wanted = np.isin(numbers["family"], numbers["family"][1:][rises]) | (numbers["family"] == 0)
    crowded = np.flatnonzero((family[2:] == family[:-2]) & (at[2:] - at[:-2] < _CROWDED))
    wanted[crowded[:, None] + np.arange(3)] = False
    runs_on = lines["prose"][rows] & (lines["width"][rows] > 55) & (lines["gap"][rows] < 4)
    wanted |= (feeds[rows] == 0) & numbers["at_edge"] & ~runs_on
    wanted |= (feeds[rows] <= 2) & (numbers["family"] == 0)
    wanted |= text.about(PAGE)[rows] & (lines["letters"][rows] < 9) & (feeds[rows] <= 1)
    numbers = numbers[wanted]
    numbers = numbers[np.argsort(numbers["row"], kind="stable")]
    rows = numbers["row"]
    columns = (numbers[name] for name in ("row", "value", "roman", "family"))
    found = zip(*(c.tolist() for c in (*columns, text.position[rows], feeds[rows])), strict=True)
    return [one for one in map(Candidate._make, found) if _may_be_page_number(text, one)]


def _counts_up(numbers: np.ndarray) -> Flags:
    """The 3 of "3 / 22": the last number but one on its line, where the last is no year."""
    rows, values = numbers["row"], numbers["value"]
    found = np.zeros(len(numbers), bool)
    found[:-1] = (rows[1:] == rows[:-1]) & numbers["at_edge"][1:] & (values[1:] >= values[:-1])
    found[:-1] &= values[1:] < 1500
    return found


def _may_be_page_number(text: Measured, one: Candidate) -> bool:
    """Not the (3) of an equation, the [3] of a reference or an editor's [Page 3]."""
    if one.feed_distance == 0:
        return True
    if not one.family:
        return bool(_ORNAMENTED.fullmatch(text.text(one.row)))
    line = text.lines[one.row]
    return not (line["first"] == line["last"] and line["first"] in (BRACKET, BAR, SYMBOL))


def link_chains(text: Measured, candidates: Chain) -> Iterator[Chain]:
    """Those with the best scores first. No candidate is in two."""
    exact = text.lines["exact"]
    rows = np.array([one.row for one in candidates], np.intp)
    above, below = (exact.take(rows + side, mode="clip").tolist() for side in (-1, 1))
    latest: dict[tuple[int, bool], list[int]] = {}
    scores: list[float] = []
    previous: list[int] = []
    pages: list[float] = []
    for index, one in enumerate(candidates):
        best, link, size = 0.0, -1, 0.0
        for step in range(1, _LONGEST_STEP + 1):
            for other in latest.get((one.value - step, one.roman), ()):
                before = candidates[other]
                page = (one.position - before.position) / step
                if not 0 < page <= _LONGEST_PAGE:
                    continue
                score = scores[other] - 0.45 * (step - 1)
                score -= 0.3 * min(2, abs(math.log(page / (pages[other] or page))))
                score += 0.7 * (above[index] == above[other] or below[index] == below[other])
                earlier = candidates[previous[other]] if previous[other] >= 0 else before
                score -= 0.6 * (one.family not in (before.family, earlier.family))
                if score > best:
                    best, link, size = score, other, page
        fed = max(0, 1.5 - 0.4 * one.feed_distance)
        scores.append(best + 1 + fed + 0.3 * (not one.family))
        previous.append(link)
        pages.append(size)
        same = latest.setdefault((one.value, one.roman), [])
        same[:] = [*same[1 - _TRIED :], index]
    used = [False] * len(candidates)
    for index in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
        chain = []
        while index >= 0 and not used[index]:
            used[index] = True
            chain.append(candidates[index])
            index = previous[index]
        yield chain[::-1]

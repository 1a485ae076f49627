"""Puts a page's runs into rows, and the rows into reading order.

Most files draw their text in the order in which it is read, so that order holds unless the page's
geometry plainly says otherwise.
"""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

from purify.pipelines.office.pdf.letters import UNSPACED, wrapped
from purify.pipelines.office.pdf.runs import ARTIFACT, DOWNWARD, MONO, Run

_APART = ARTIFACT | DOWNWARD
_COLUMN_EMS, _COLUMN_ROWS, _MOST_COLUMNS = 9, 4, 8
_CELL_LINES, _CELL_EMS = 8, 14
_NUMBERED_LINES = 12
_MOST_FLOWS = 80
"""A page with more is a drawing or a form, which has no better order than its own."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


class Row:
    """Runs on one baseline, from left to right."""

    __slots__ = ("baseline", "bottom", "flags", "left", "right", "runs", "size")

    def __init__(self, run: Run) -> None:
        self.runs = [run]
        self.left, self.right, self.baseline = run.left, run.right, run.baseline
        self.size, self.flags = run.size, run.flags
        self.bottom = run.baseline
        """The last baseline of its tallest cell."""

    def take(self, run: Run) -> bool:
        small, size = sorted((self.size, run.size))
        if (
            abs(run.baseline - self.baseline) > 0.6 * size
            or run.left < self.right - 0.6 * size
            or (run.flags ^ self.flags) & _APART
            or run.flags & DOWNWARD
            or size > 3 * small
        ):
            return False
        if run.right - run.left > self.right - self.left:
            self.baseline, self.size = run.baseline, run.size
        self.runs.append(run)
        self.right, self.flags = max(self.right, run.right), self.flags & run.flags
        return True

    def close_stretched_gaps(self) -> None:
        """A narrow column's justified lines have wide gaps too, but all of one width."""
        runs, gaps = self.runs, [b.left - a.right for a, b in pairwise(self.runs)]
        is_even = max(gaps) - min(gaps) < 0.05 * self.size and max(gaps) < 4 * self.size
        words = [run.text for run in runs]
        are_words = all(word[0].isalpha() and " " not in word for word in words)
        if is_even and are_words and len(set(map(len, words))) > 1 and not self.flags & MONO:
            runs[0].text, runs[0].right = " ".join(words), self.right
            del runs[1:]


def _take_as_next_cell(rows: list[Row], run: Run) -> bool:
    """After a cell of several lines, a table goes back up to the line that its row began on."""
    if run.baseline > rows[-1].baseline - 0.8 * run.size or run.left < rows[-1].right:
        return False
    for count in range(1, min(len(rows), _CELL_LINES)):
        row, more = rows[-count - 1], rows[-count:]
        if abs(row.baseline - run.baseline) > 0.2 * run.size:
            continue
        cell = row.runs[-1]
        is_narrow = len(row.runs) > 1 or cell.right - cell.left < _CELL_EMS * cell.size
        is_cell = all(
            len(below.runs) == 1
            and 0 < below.baseline - above.baseline < 1.6 * cell.size
            and cell.left - cell.size < below.left < cell.right
            and below.right < run.left
            for above, below in pairwise([row, *more])
        )
        if not (is_narrow and is_cell and row.take(run)):
            return False
        for below in more:
            cell.text = "".join(wrapped(cell.text, below.runs[0].text))
            cell.right, row.bottom = max(cell.right, below.right), max(row.bottom, below.baseline)
        del rows[-count:]
        return True
    return False


def flows_of(runs: list[Run]) -> list[list[Row]]:
    """A flow is rows that stand one below the other."""
    flows: list[list[Row]] = []
    for column in _columns(runs):
        rows: list[Row] = []
        for run in column:
            if not (rows and (rows[-1].take(run) or _take_as_next_cell(rows, run))):
                rows.append(Row(run))
        for index, row in enumerate(rows):
            if len(row.runs) > 2:
                row.close_stretched_gaps()
            if index and _is_below(row, rows[index - 1]):
                flows[-1].append(row)
            else:
                flows.append([row])
    is_plain = not any(run.flags & DOWNWARD or _RIGHT_TO_LEFT.match(run.text) for run in runs)
    return _ordered(flows) if is_plain and 1 < len(flows) <= _MOST_FLOWS else flows


def line_numbers(runs: list[Run]) -> dict[Run, None]:
    """Those beside the prose of a manuscript or a court filing. They would break every sentence."""
    numbers = [run for run in runs if len(run.text) < 5 and run.text.isdecimal()]
    if len(numbers) < _NUMBERED_LINES:
        return {}
    edge = min(run.right for run in numbers) + 1.5 * numbers[0].size
    own = sorted((run for run in numbers if run.right < edge), key=lambda run: run.baseline)
    steps = [int(b.text) - int(a.text) for a, b in pairwise(own)]
    if len(own) < _NUMBERED_LINES or set(steps) != {1}:
        return {}
    found = dict.fromkeys(own)
    top, bottom = own[0].baseline - own[0].size, own[-1].baseline + own[0].size
    beside = [run for run in runs if top < run.baseline < bottom and run not in found]
    wide = [run for run in beside if run.right - run.left > 22 * run.size]
    is_outside = all(run.left > own[-1].right for run in beside)
    # A table's rows are numbered too.
    is_prose = len(wide) > 0.4 * max(len(beside), len(own)) and _is_prose(wide)
    return found if is_outside and is_prose and any(run.text[0].islower() for run in wide) else {}


def _is_below(row: Row, above: Row) -> bool:
    drop, slack = row.baseline - above.baseline, 3 * row.size
    is_near = drop > 0 and row.baseline - above.bottom < 3.2 * min(row.size, above.size)
    return is_near and row.left < above.right + slack and above.left < row.right + slack


def _columns(runs: list[Run], most: int = _MOST_COLUMNS) -> list[list[Run]]:
    """Parts the columns of prose that were drawn across the page, a line of each in turn."""
    crossings = defaultdict(list)
    for index, (one, other) in enumerate(pairwise(runs)):
        if (
            other.left > one.right
            and abs(other.baseline - one.baseline) < 1.5 * one.size
            and min(one.right - one.left, other.right - other.left) > _COLUMN_EMS * one.size
        ):
            crossings[round(other.left / 4)].append(index)
    found = max(crossings.values(), key=len, default=[])
    if most < 2 or len(found) < _COLUMN_ROWS:
        return [runs]
    if not (_is_prose([runs[n] for n in found]) and _is_prose([runs[n + 1] for n in found])):
        return [runs]
    gutter = min(runs[n + 1].left for n in found) - 1

    def belongs(index: int, beside: int) -> bool:
        run = runs[index]
        is_near = abs(run.baseline - runs[beside].baseline) < 2.6 * run.size
        return is_near and not run.left < gutter < run.right

    first = end = found[len(found) // 2]
    while first > 0 and belongs(first - 1, first):
        first -= 1
    while end + 1 < len(runs) and belongs(end + 1, end):
        end += 1
    within = runs[first : end + 1]
    left, right = ([run for run in within if (run.left < gutter) == side] for side in (True, False))
    parts = (runs[:first], left, right, runs[end + 1 :])
    return [column for part in parts for column in _columns(part, most // 2)]


def _is_prose(runs: list[Run]) -> bool:
    """Unlike a table's cells, its lines are about equally long, and begin within sentences."""
    widest = max(run.right - run.left for run in runs)
    full = sum(run.right - run.left > 0.75 * widest for run in runs)
    going_on = sum(run.text[0].islower() or bool(UNSPACED.match(run.text)) for run in runs)
    return full >= 0.7 * len(runs) and (going_on >= 0.3 * len(runs) or full >= 15)


def _ordered(flows: list[list[Row]]) -> list[list[Row]]:
    """A flow comes before those below it, and before those beside it on its right."""
    boxes = [
        (
            min([row.left for row in flow]),
            flow[0].baseline - 0.7 * flow[0].size,
            max([row.right for row in flow]),
            flow[-1].baseline,
        )
        for flow in flows
    ]
    sorter = TopologicalSorter[int]()
    for index, (left, top, right, bottom) in enumerate(boxes):
        earlier = [
            n
            for n, (x0, y0, x1, y1) in enumerate(boxes)
            if (y1 < top and x0 < right and left < x1) or (x1 < left and y0 < bottom and top < y1)
        ]
        sorter.add(index, *earlier)
    try:
        sorter.prepare()
    except CycleError:
        return flows
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heappush(ready, index)
        index = heappop(ready)
        ordered.append(flows[index])
        sorter.done(index)
    return ordered

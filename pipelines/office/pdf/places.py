"""A page's blocks in reading order, with the place of each that might be no content."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from math import cos, radians, sin
from typing import NamedTuple

from purify.pipelines.core.file_layout import Box
from purify.pipelines.office.pdf.blocks import Block, blocks_of
from purify.pipelines.office.pdf.order import Row, flows_of, line_numbers
from purify.pipelines.office.pdf.pdfium import Page
from purify.pipelines.office.pdf.runs import ARTIFACT, BOLD, PALE, SCANNED, Run

_MARGIN, _MARGIN_ROWS = 0.25, 6


class Placed(NamedTuple):
    """What is kept of a block until the whole file has been read."""

    text: str
    kind: str
    goes_on: bool
    size: float
    """The font size in points. That of `box` is too, until the body's size is known."""
    flags: int
    rows: int
    box: Box | None


def place(page: Page, number: int) -> Iterator[Placed]:
    """Text that is turned comes after the rest, and is measured as if the page were turned too."""
    turned: dict[int, list[Run]] = defaultdict(list)
    for run in page.runs:
        turned[run.angle].append(run)

    def weight(angle: int) -> float:
        return sum([len(run.text) for run in turned[angle]]) * (0.01 if angle % 90 else 1)

    angles = sorted(turned, key=weight, reverse=True)
    upright = 0 if not angles or angles[0] % 90 else angles[0]
    for angle in angles:
        runs = turned[angle]
        if numbers := line_numbers(runs):
            runs = [run for run in runs if run not in numbers]
            text = " ".join([run.text for run in numbers])
            yield Placed(text, "line numbers", False, 0, 0, 1, None)
        flows = flows_of(runs)
        frame = _Frame(page, number, angle, upright, [row for flow in flows for row in flow])
        for block in blocks_of(flows):
            first = block.rows[0]
            box = frame.box(block) if len(block.rows) <= _MARGIN_ROWS else None
            size, rows = round(first.size, 1), len(block.rows)
            yield Placed(block.text, block.kind, block.goes_on, size, first.flags, rows, box)


def _is_speck(row: Row) -> bool:
    """OCR takes dirt for punctuation."""
    return bool(row.flags & SCANNED) and not any(map(str.isalnum, row.runs[0].text))


class _Frame:
    def __init__(self, page: Page, number: int, angle: int, upright: int, rows: list[Row]) -> None:
        along, across = cos(radians(angle)), sin(radians(angle))
        corners = [(x, y) for x in page.bounds[::2] for y in page.bounds[1::2]]
        xs = [x * along + y * across for x, y in corners]
        ys = [x * across - y * along for x, y in corners]
        self._left, self._width = min(xs), max(max(xs) - min(xs), 1)
        self._top, self._height = min(ys), max(max(ys) - min(ys), 1)
        self._number, self._angle = number, (angle - upright) % 360
        self._levels: list[float] = []
        """The baselines of the page, with those of one row as one."""
        self._sizes: list[float] = []
        for baseline, size in sorted(
            [(row.baseline, row.size) for row in rows if not _is_speck(row)]
        ):
            is_shown = 0 <= baseline - self._top <= self._height
            if is_shown and (not self._levels or baseline - self._levels[-1] > 0.5 * size):
                self._levels.append(baseline)
                self._sizes.append(size)

    def box(self, block: Block) -> Box | None:
        first, last, levels = block.rows[0], block.rows[-1], self._levels
        size, flags = first.size, first.flags
        top = (first.baseline - 0.8 * size - self._top) / self._height
        bottom = (last.baseline + 0.2 * size - self._top) / self._height
        above = bisect_left(levels, first.baseline - 0.55 * size)
        below = bisect_left(levels, last.baseline + 0.55 * size)
        if top + bottom < 1:
            depth, is_outer = above, bottom < _MARGIN
            space = levels[below] - self._sizes[below] - last.baseline if levels[below:] else 1e3
        else:
            depth, is_outer = len(levels) - below, top > 1 - _MARGIN
            space = first.baseline - size - levels[above - 1] if above else 1e3
        is_marginal = is_outer and depth < _MARGIN_ROWS
        if not (is_marginal or self._angle or flags & (ARTIFACT | PALE)):
            return None
        left = (min(row.left for row in block.rows) - self._left) / self._width
        right = (max(row.right for row in block.rows) - self._left) / self._width
        return Box(
            self._number,
            *(round(left, 3), round(top, 3), round(right, 3), round(bottom, 3)),
            size=size,
            angle=self._angle,
            gap=round(min(space / size, 99), 2),
            depth=depth,
            is_artifact=bool(flags & ARTIFACT),
            is_pale=bool(flags & PALE),
            is_bold=bool(flags & BOLD),
            is_scanned=bool(flags & SCANNED),
            is_landscape=self._width > self._height,
        )

"""The signs of a manuscript's margin numbers, which a converter sets on lines of their own."""

import numpy as np

from purify.pipelines.judges.builtin.documents.measured import NONE, Measured, Suspects
from purify.pipelines.judges.builtin.documents.scan import SYLLABLE
from purify.pipelines.judges.builtin.documents.series import Series

_FEWEST = 10


def line_numbers(text: Measured) -> Suspects:
    """Bare numbers that count each line, or each fifth."""
    if text.scan.number_count < _FEWEST:
        return NONE
    numbers, lines = text.scan.numbers(), text.lines
    numbers = numbers[(text.width == lines["digits"])[numbers["row"]]]
    step, apart = np.diff(numbers["value"]), np.diff(numbers["row"])
    counts = ((step == 1) | (step == 5)) & (apart <= step + 2)
    if counts.sum() < _FEWEST:
        return NONE
    counted = np.append(counts, False) | np.append(False, counts)
    rows, values = numbers["row"][counted], numbers["value"][counted]
    series, others = Series(text, rows, np.zeros(len(rows))), np.delete(lines, rows)
    if not len(others):
        return NONE
    inside = np.delete(lines[rows[0] : rows[-1] + 2], rows - rows[0])
    widths = inside["width"] if len(inside) else others["width"]
    signs = {
        **series.spacing(),
        **series.interruption(),
        "to_lines": step[counts].sum() / len(others),
        "in_columns": np.mean(apart[counts] == 1),
        "restarts": np.sum(values == values.min()) / (text.scan.feeds + 1),
        "starts": np.sum(values == values.min()),
        "longest": values.max(),
        "full_lines": np.mean(abs(widths / np.quantile(widths, 0.7) - 1) < 0.15),
        "unfinished": np.mean(others["prose"] & (others["last"] <= SYLLABLE)),
    }
    return Suspects(rows, signs)

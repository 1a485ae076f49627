"""An image between lines has no verdict of its own, and follows the text around it."""

from collections.abc import Container
from itertools import accumulate

from purify.pipelines.core.markup import Markup
from purify.pipelines.html.layout import Layout

_CAPTION_LINES = 3


class Surroundings:
    def __init__(self, markup: Markup, layout: Layout, deleted: Container[int]) -> None:
        self._parents = parents = markup.parents
        count = len(layout.lines)
        self._kept = [number not in deleted for number in range(1, count + 1)]
        self._starts = [*(line[0] for line in layout.lines), len(layout.text)]
        sizes = zip(self._starts, self._starts[1:], self._kept, strict=False)
        self._kept_bytes = [0, *accumulate((end - start) * kept for start, end, kept in sizes)]
        # The first line and the end of each element's lines.
        self._first, self._end = first, end = [count] * len(parents), [0] * len(parents)
        for index, owner in enumerate(markup.owners):
            if not end[owner]:
                first[owner] = index
            end[owner] = index + 1
        for element in range(len(parents) - 1, 0, -1):
            parent = parents[element]
            if first[element] < first[parent]:
                first[parent] = first[element]
            if end[element] > end[parent]:
                end[parent] = end[element]

    def keep(self, holder: int, index: int) -> bool:
        """Whether to keep an image that `holder` holds, just before the line of that index."""
        first, end = self._first[holder], self._end[holder]
        if not end:
            return any(self._kept[max(index - 1, 0) : index + 1])
        beside = self._kept[max(index - 1, first) : min(index + 1, end)]
        if any(beside):
            kept = self._kept_bytes[end] - self._kept_bytes[first]
            return all(beside) or 2 * kept >= self._starts[end] - self._starts[first]
        # A figure in the midst of an article may have lost its caption.
        is_inside = first > 0 and end < len(self._kept) and end - first <= _CAPTION_LINES
        return is_inside and self._kept[first - 1] and self._kept[end]

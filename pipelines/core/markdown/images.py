"""Which of the images between lines stay."""

from collections.abc import Container, Iterator, Sequence
from itertools import accumulate

from purify.pipelines.core.lines import loops
from purify.pipelines.core.structure import Figure

_CAPTION_LINES = 3


def kept_figures(
    figures: Sequence[Figure], lines: Sequence[str], deleted: Container[int]
) -> Iterator[Figure]:
    kept = [number not in deleted for number in range(1, len(lines) + 1)]
    sizes = list(map(loops.utf8_size, lines))
    all_bytes = [0, *accumulate(sizes)]
    kept_bytes = [0, *accumulate(map(int.__mul__, sizes, kept))]

    def stays(figure: Figure) -> bool:
        index, first, end = figure[:3]
        if not end:
            return any(kept[max(index - 1, 0) : index + 1])
        beside = kept[max(index - 1, first) : min(index + 1, end)]
        if any(beside):
            share = kept_bytes[end] - kept_bytes[first]
            return all(beside) or 2 * share >= all_bytes[end] - all_bytes[first]
        # A figure in the midst of an article may have lost its caption.
        is_inside = first > 0 and end < len(kept) and end - first <= _CAPTION_LINES
        return is_inside and kept[first - 1] and kept[end]

    return filter(stays, figures)

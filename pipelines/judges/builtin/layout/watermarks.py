"""Finds what was laid over a PDF's pages."""

from collections import Counter
from collections.abc import Mapping, Sequence

from purify.pipelines.core.file_layout import Box

_LARGE, _HUGE = 1.6, 2.5


def find_watermarks(lines: Sequence[str], boxes: Mapping[int, Box]) -> dict[int, str]:
    """A chart's labels are slanted too, but small. A title may be pale, but does not recur."""
    marked = {
        n: box for n, box in boxes.items() if box.angle % 90 or box.is_pale or box.is_artifact
    }
    placed = {(lines[n - 1], box.page) for n, box in marked.items()}
    pages = Counter(text for text, _ in placed)
    copies = Counter((lines[n - 1], box.page) for n, box in marked.items() if box.is_pale)
    most = max(2, 0.6 * len({box.page for box in boxes.values()}))

    def is_watermark(text: str, box: Box) -> bool:
        recurs = pages[text] >= most
        if box.angle % 90:
            is_faint = box.is_pale or box.is_artifact
            is_tiled = copies[text, box.page] > 2
            is_large = box.size >= (_LARGE if is_faint or pages[text] > 1 else _HUGE)
            return len(text) > 2 and (is_large or is_tiled or (recurs and (is_faint or most > 2)))
        if not (box.top < 0.7 and box.bottom > 0.3 and box.size >= _LARGE):
            return False
        if box.is_artifact:
            return box.is_pale or recurs
        is_amid_text = box.size >= 4 and box.depth > 4 and text.isupper()
        return is_amid_text or (box.size >= _HUGE and recurs)

    return {n: "watermark" for n, box in marked.items() if is_watermark(lines[n - 1], box)}

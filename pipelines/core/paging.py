"""Parts a file's pages: by form feeds or, in Markdown, by comments."""

from collections.abc import Callable, Sequence
from itertools import pairwise


def page_ranges(starts: Sequence[int], line_count: int) -> list[range]:
    """The numbers of each page's lines."""
    return [range(*each) for each in pairwise([*starts, line_count + 1])]


def join_pages(pages: Sequence[range], write: Callable[[range], str], *, markdown: bool) -> str:
    """An empty page keeps its form feed, so that the feeds before a line count its page."""
    texts = list(map(write, pages))
    if markdown:
        return "\n".join([f"<!-- page {n} -->\n\n{t}" for n, t in enumerate(texts, 1) if t])
    return "\f".join(texts).rstrip("\f")

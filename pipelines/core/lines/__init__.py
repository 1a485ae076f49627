"""What a line is, and how sets of line numbers are written."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from purify.pipelines.core.lines import loops
from purify.pipelines.core.lines.labels import LineLabels


class Deletion(NamedTuple):
    """Lines `first` to `last`, numbered from 1 and both included, and who decided."""

    first: int
    last: int
    by: str


def line_end_of(text: str) -> str:
    return "\r" if "\n" not in text and "\r" in text else "\n"


def split_lines(text: str, line_end: str | None = None) -> list[str]:
    """The lines with their ends, so that joining them gives `text` back.

    `str.splitlines` would also cut at form feeds, U+0085 and U+2028.
    """
    return loops.cut_lines(text, line_end or line_end_of(text))


def to_deletions(deleted: Mapping[int, str], offset: int = 0) -> list[Deletion]:
    """Join neighbouring lines that have one decider, adding `offset` to each number."""
    numbers = deleted if isinstance(deleted, LineLabels) else sorted(deleted)
    return loops.join_runs(deleted, numbers, offset, Deletion)


def from_deletions(deletions: Iterable[tuple[int, int, str]]) -> dict[int, str]:
    return {number: by for first, last, by in deletions for number in range(first, last + 1)}

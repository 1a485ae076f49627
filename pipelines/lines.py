"""What a line is, and how sets of line numbers are written."""

import io
from collections.abc import Iterable, Mapping
from typing import NamedTuple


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
    return io.StringIO(text, newline=line_end or line_end_of(text)).readlines()


def to_deletions(deleted: Mapping[int, str], offset: int = 0) -> list[Deletion]:
    """Join neighbouring lines that have one decider, adding `offset` to each number."""
    runs: list[Deletion] = []
    first = last = -1
    decider = ""
    for number in sorted(deleted):
        by = deleted[number]
        if number != last + 1 or by != decider:
            if decider:
                runs.append(Deletion(first + offset, last + offset, decider))
            first, decider = number, by
        last = number
    if decider:
        runs.append(Deletion(first + offset, last + offset, decider))
    return runs


def from_deletions(deletions: Iterable[tuple[int, int, str]]) -> dict[int, str]:
    return {number: by for first, last, by in deletions for number in range(first, last + 1)}

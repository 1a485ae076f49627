"""Cuts documents into windows of bounded size, and reads their features."""

from collections.abc import Iterable, Iterator

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.pages.features.lines import (
    Features,
    FeatureWindow,
    read_features,
)

LINE_CHARS = 20_000
"""A longer line is judged by its head and tail."""
_WINDOW_LINES, _WINDOW_CHARS = 3000, 200_000
_CONTEXT_LINES = 12


def with_features(documents: Iterable[Document]) -> Iterator[tuple[FeatureWindow, Features]]:
    for window in windows_of(documents):
        if features := read_features(window):
            yield window, features


def windows_of(documents: Iterable[Document]) -> Iterator[FeatureWindow]:
    for index, document in enumerate(documents):
        yield from _cut(index, document)


def oversized(document: Document) -> int:
    if len(document.text) <= LINE_CHARS or max(map(len, document.lines)) <= LINE_CHARS:
        return 0
    return sum(len(line) > LINE_CHARS for line in document.lines)


def _cut(index: int, document: Document) -> Iterator[FeatureWindow]:
    lines, section, size = document.lines, document.section, len(document.text)
    if len(lines) <= _WINDOW_LINES and size <= _WINDOW_CHARS and not section:
        seen = _clipped(lines) if size > LINE_CHARS else lines
        yield FeatureWindow(seen, document.markup, 0, 0, len(lines), index)
        return
    # Equal windows, so that the last is not a scrap that looks like a document of its own.
    count = max(1, -(-len(lines) // _WINDOW_LINES), -(-size // _WINDOW_CHARS))
    start = chars = 0
    for end, line in enumerate(lines, 1):
        chars += len(line)
        if end == len(lines) or chars > size / count or end - start >= _WINDOW_LINES:
            before = lines[max(0, start - _CONTEXT_LINES) : start]
            after = lines[end : end + _CONTEXT_LINES]
            if section and not document.markup:
                before = before or list(section.before[-_CONTEXT_LINES:])
                after = after or list(section.after[:_CONTEXT_LINES])
            origin = start - len(before)
            seen = _clipped(before + lines[start:end] + after)
            yield FeatureWindow(seen, document.markup, origin, start, end, index)
            start, chars = end, 0


def _clipped(lines: list[str]) -> list[str]:
    if max(map(len, lines)) <= LINE_CHARS:
        return lines
    half = LINE_CHARS // 2
    return [line if len(line) <= LINE_CHARS else line[:half] + line[-half:] for line in lines]

"""Finds the lines that are code, where blank lines carry meaning."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from purify.pipelines.document import Document

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_SOURCE_SUFFIXES = frozenset(
    {".c", ".cc", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".py", ".rb", ".rs", ".sh", ".ts"}
)


def code_lines(document: Document) -> frozenset[int]:
    if document.row is None and PurePosixPath(document.name).suffix.lower() in _SOURCE_SUFFIXES:
        return frozenset(range(1, len(document.lines) + 1))
    found = set(document.markup.code if document.markup else ())
    fence = document.section.fence if document.section else None
    if fence or "```" in document.text or "~~~" in document.text:
        for number, line in enumerate(document.lines, 1):
            before, fence = fence, _step(fence, line)
            if before or fence:
                found.add(number)
    return frozenset(found)


def fence_after(lines: Iterable[str], fence: str | None = None) -> str | None:
    """The fence that is open after `lines`, given the one that was open before them."""
    for line in lines:
        fence = _step(fence, line)
    return fence


def _step(fence: str | None, line: str) -> str | None:
    found = _FENCE.match(line)
    if not found:
        return fence
    if fence is None:
        return found[1]
    closes = found[1].startswith(fence) and not line[found.end() :].strip()
    return None if closes else fence

"""What Python gets for a text."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from purify.pipelines.core.merge import Purified
from purify.pipelines.core.verdict import shown_doubt


@dataclass(frozen=True)
class Result:
    text: str
    deleted: list[int]
    """The numbers, from 1, of the lines that went."""
    lines: list[str] = field(default_factory=list, compare=False, repr=False)
    """The lines that were judged, with their ends. Line `n` is `lines[n - 1]`."""
    scores: list[float | None] = field(default_factory=list, compare=False, repr=False)
    """Each line's chance of being junk, or None where the judge gives none, as an LLM does."""
    doubt: float = field(default=0.0, compare=False)
    """From 0 to 1: how much content the judge thinks that it may have lost."""
    metadata: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    """What a page or a file says of itself, if `metadata=True` was given."""
    kind: str | None = field(default=None, compare=False)
    """`page` or `document`, as the judge took the text. None if it did not ask."""
    reasons: Mapping[int, str] = field(default_factory=dict, compare=False, repr=False)
    """Why lines of a document went, such as `page number`, by their numbers."""
    unread: bool = field(default=False, compare=False)
    """Purify could not read the text, as with a page that a script writes."""
    pages: list[int | None] = field(default_factory=list, compare=False, repr=False)
    """Each line's page or slide, from 1, or None where there are none."""
    cuts: list[tuple[int, int, int]] = field(default_factory=list, repr=False)
    """`(line, start, end)` for each `lines[line - 1][start:end]` that `cut` or `trim` deleted."""
    parts: list[str] = field(default_factory=list, compare=False, repr=False)
    """With several `text_field`s, the cleaned text of each. `text` has one after another."""


def result_of(purified: Purified) -> Result:
    lines, verdict = purified.document.lines, purified.verdict
    scores: list[Any] = [None] * len(lines) if verdict.scores is None else verdict.scores.tolist()
    deleted, doubt = sorted(purified.deleted), shown_doubt(verdict.doubt)
    layout = purified.document.layout
    pages: list[int | None] = [None] * len(lines)
    if layout:
        pages = list(map(layout.page_of, range(1, len(lines) + 1)))
    return Result(
        purified.output,
        deleted,
        lines,
        scores,
        doubt,
        purified.metadata,
        verdict.kind,
        purified.reasons,
        verdict.unread,
        pages,
        [cut[:3] for cut in purified.cuts],
        [part.output for part in purified.parts] if purified.document.parts else [],
    )


def warn_of_html(place: str, stacklevel: int) -> None:
    advice = "looks like an HTML page, but was cleaned as text: pass html=True"
    warnings.warn(f"{place} {advice}", stacklevel=stacklevel + 1)

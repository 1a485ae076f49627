"""Labels a page of which only a few passages are known to be content, or junk."""

from collections import Counter

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats
from training.sources.outline import ancestors, blocks, tag_of, templates

_PROSE_TAGS = frozenset({"h2", "h3", "h4", "li", "p", "blockquote", "pre"})
_MARGIN = 8
"""How many lines on either side of the article's element may still belong to the article."""


def junk_by_snippets(page: Document, wanted: list[str], unwanted: list[str]) -> Floats:
    """The markup spreads the known labels to lines like them. The rest of the article is NaN."""
    markup, junk = page.markup, np.full(len(page.lines), np.nan, np.float32)
    lines = [" ".join(line.split()) for line in page.lines]
    found = [_holding(lines, snippet) for snippet in wanted]
    content = sorted({places[0] for places in found if len(places) == 1})
    if not markup or not content:
        return junk
    parts = templates(markup)
    inside = _article(markup, content)
    unlinked = [markup.linked[n] < 0.5 * len(line) for n, line in enumerate(lines)]
    prose = {parts[n] for n in content}

    junk[:] = 1
    for n in range(max(0, inside[0] - _MARGIN), min(len(lines), inside[-1] + _MARGIN + 1)):
        is_heading = tag_of(markup, blocks(markup, n)[0]) in ("h1", "h2") and n < inside[0]
        is_amid = content[0] < n < content[-1]
        if is_heading or is_amid or (unlinked[n] and (n in inside or len(lines[n]) > 60)):
            junk[n] = np.nan
    for n in inside:
        between = content[0] <= n <= content[-1]
        sibling = parts[n][1:] in {part[1:] for part in prose} and parts[n][0] in _PROSE_TAGS
        alike = parts[n] in prose and (between or len(lines[n]) > 100)
        if unlinked[n] and (alike or (between and sibling)):
            junk[n] = 0

    named = [n for snippet in unwanted for n in _holding(lines, snippet)]
    clutter = {parts[n] for n in named} - prose
    junk[[np.isnan(share) and part in clutter for share, part in zip(junk, parts, strict=True)]] = 1
    for places in found:
        if len(places) > 1 and not (junk[places] == 0).any():
            junk[places] = np.nan
    junk[named], junk[content] = 1, 0
    return junk


def _holding(lines: list[str], snippet: str) -> list[int]:
    snippet = " ".join(snippet.split())
    return [n for n, line in enumerate(lines) if snippet in line]


def _article(markup: Markup, content: list[int]) -> range:
    """The lines of the smallest element that holds the known content, and a few lines more."""
    holding = Counter(at for line in content for at in ancestors(markup, line))
    for element in ancestors(markup, content[0]):
        if holding[element] == len(content):
            lines = [n for n in range(len(markup.owners)) if element in ancestors(markup, n)]
            if len(lines) > len(content) + 1:
                break
    return range(lines[0], lines[-1] + 1)

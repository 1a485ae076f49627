"""Mends labels where the sets disagree with each other, or with what Purify promises."""

import re
from collections import Counter

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.teaching.evaluation.scoring import words
from training.sources.outline import blocks, tag_of, templates

_NOTES = re.compile(r"^ol references|reflist|footnotes|endnotes")
_PROSE_WORDS = 12
_NEAR = 25
"""How many lines a title may stand above the content."""


def with_title(page: Document, junk: Floats) -> Floats:
    """The heading that repeats the page's title is content. Some sets leave it out."""
    content = np.flatnonzero(junk < 0.5)
    if not page.markup or not len(content):
        return junk
    title, opening = set(words(page.markup.title)), content[min(2, len(content) - 1)]
    for line in range(opening, max(-1, content[0] - _NEAR), -1):
        said = words(page.lines[line])
        is_heading = tag_of(page.markup, blocks(page.markup, line)[0]) == "h1"
        if is_heading and len(said) > 1 and sum(word in title for word in said) >= 0.6 * len(said):
            if not any(words(page.lines[other]) == said for other in content[:3]):
                junk = junk.copy()
                junk[line] = 0
            break
    return junk


def with_structure(page: Document, junk: Floats) -> Floats:
    """An article's code, the headings of its paragraphs and its notes are content too."""
    content, markup = np.flatnonzero(junk < 0.5), page.markup
    if not markup or len(content) < 2:
        return junk
    junk = junk.copy()
    for line in reversed(range(content[0] + 1, len(junk))):
        if junk[line] < 0.5:
            continue
        outer = [markup.labels[at] for at in blocks(markup, line)[:5]]
        is_amid = line < content[-1]
        is_heading = outer[0][:2] in ("h2", "h3", "h4") and markup.linked[line] == 0
        heads_content = is_heading and line + 1 < len(junk) and junk[line + 1] < 0.5
        is_note = outer[0][:2] in ("li", "p", "p ") and any(map(_NOTES.search, outer))
        if is_note or (heads_content and is_amid) or (line + 1 in markup.code and is_amid):
            junk[line] = 0
    return junk


def with_the_rest(page: Document, junk: Floats, label: float) -> Floats:
    """Many references stop early. Prose in the content's own template gets `label` instead."""
    content = np.flatnonzero(junk < 0.5)
    if not page.markup or not len(content):
        return junk
    parts, sizes = templates(page.markup), Counter[tuple[str, ...]]()
    for line in content:
        sizes[parts[line]] += len(page.lines[line])
    own = {part for part, size in sizes.items() if size > 0.3 * sizes.total()}
    kept = {page.lines[line] for line in content}
    omitted = [
        n
        for n, line in enumerate(page.lines)
        if junk[n] >= 0.5 and parts[n] in own and line not in kept
        if page.markup.linked[n] < 0.3 * len(line)
    ]
    prose = [n for n in omitted if len(words(page.lines[n])) >= _PROSE_WORDS]
    if len(prose) >= 3:  # One or two omitted lines are more often an appeal or a credit.
        junk = junk.copy()
        junk[omitted], junk[prose] = np.nan, label
    return junk


def carried_over(text: Document, junk: Floats, page: Document, old: Floats, new: Floats) -> Floats:
    """The labels of a page's plain text, with the corrections made to those of its HTML."""
    changed = {
        "".join(page.lines[n].split()): new[n] for n in np.flatnonzero((old >= 0.5) & (old != new))
    }
    junk, content = junk.copy(), np.flatnonzero(junk < 0.5)
    # Of equal lines, the one nearest the content is meant.
    for n in np.argsort(abs(np.arange(len(junk)) - (content[0] if len(content) else 0))):
        if junk[n] >= 0.5:
            junk[n] = changed.pop("".join(text.lines[n].split()), junk[n])
    return junk

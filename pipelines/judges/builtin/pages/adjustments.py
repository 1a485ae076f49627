"""The rules that adjust the network's chances, in the order in which they apply."""

import re
from collections.abc import Callable
from itertools import islice

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages import outline
from purify.pipelines.judges.builtin.pages.copies import favour_one_copy
from purify.pipelines.judges.builtin.pages.guards import apply_guards

Adjustment = Callable[[Document, Floats], None]

_LABELLED_AD = re.compile(r"(?:advertisement|sponsored|广告|廣告)\s?[:：].{1,160}$", re.I)
_SHORT_LINES, _AD_CHANCE = 40, 0.95
_PARAGRAPH = 60
_CAPTION_LINES = 2
_TABLE_ODDS = 9000
"""How much a table's odds of being content rise. The early exit is very sure of a table's rows."""
_TITLE_CHANCE = 0.3
"""Under any usual threshold, and doubtful enough for the cascade to ask."""


def keep_one_copy_of_prose(page: Document, chances: Floats) -> None:
    """Code, tables and lists repeat on purpose, and a copy would drag its whole block down."""
    before = chances.copy()
    if favour_one_copy(page.lines, chances):
        spared = np.asarray(outline.find_blocks(page.lines, page.markup)) != 0
        if page.markup:
            spared[[number - 1 for number in page.markup.code]] = True
        chances[spared] = before[spared]


def drop_labelled_ads(page: Document, chances: Floats) -> None:
    """Delete "Advertisement: …" from a short text, where the network has too little to go by."""
    if len(page.lines) <= _SHORT_LINES:
        for number, line in enumerate(page.lines):
            if _LABELLED_AD.match(line):
                chances[number] = max(chances[number], _AD_CHANCE)


def keep_blocks_whole(page: Document, chances: Floats) -> None:
    """A table, or a list of data, goes or stays as one."""
    outline.average_blocks(page.lines, page.markup, chances)


def favour_tables_under_content(page: Document, chances: Floats, odds: float = _TABLE_ODDS) -> None:
    """Rows of names and numbers look like a menu, but under a kept paragraph they belong to it."""
    for start, end in outline.data_tables(page.lines, page.markup):
        above = (line for line in range(start - 1, -1, -1) if not page.lines[line].isspace())
        for line in islice(above, _CAPTION_LINES + 1):
            if len(page.lines[line]) > _PARAGRAPH:
                if chances[line] < 0.5:
                    junk = chances[line + 1 : end]
                    junk /= junk + (1 - junk) * odds
                break


def keep_code_under_content(page: Document, chances: Floats) -> None:
    """Listings that are much alike look like a template, but belong to the text above them."""
    code, above = page.markup.code if page.markup else (), 1.0
    for number in sorted(code):
        if number > 1 and number - 1 not in code:
            above = chances[number - 2]
        if above < 0.5:
            chances[number - 1] = min(chances[number - 1], above)


def keep_title(page: Document, chances: Floats) -> None:
    """If every first-level heading would go, the last one above the content stays."""
    titles = outline.titles(page.lines, page.markup)
    if not titles or any(chances[line] < 0.5 for line in titles):
        return
    content = (line for line in (chances < 0.5).nonzero()[0].tolist() if line > titles[0])
    start = next((line for line in content if len(page.lines[line]) > _PARAGRAPH), 0)
    if start:
        title = max(line for line in titles if line < start)
        chances[title] = _TITLE_CHANCE
        if page.lines[title + 1].startswith("=="):
            chances[title + 1] = _TITLE_CHANCE


ADJUSTMENTS: tuple[Adjustment, ...] = (
    keep_one_copy_of_prose,
    drop_labelled_ads,
    keep_blocks_whole,
    favour_tables_under_content,
    keep_code_under_content,
    keep_title,
    apply_guards,
)

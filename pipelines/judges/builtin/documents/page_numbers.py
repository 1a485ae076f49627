"""The signs that tell page numbers from numbered chapters, sonnets, footnotes and a log's steps."""

import re

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.documents.chains import find_candidates, link_chains
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    Measured,
    Suspects,
    counts_of,
    last_of,
    next_of,
)
from purify.pipelines.judges.builtin.documents.series import Series
from purify.pipelines.judges.builtin.documents.topics import PAGE

_OF_TOTAL = re.compile(r"(\d+)\s*(?:/|of|von|de|sur|di|van|z|из|[页頁]\W*共)\s*\d+[\W页頁]*$")
_SMALL_ROMAN = re.compile(r"(?<![^\W_])[ivxl]+(?![^\W_])")
_FAR, _LABEL = 9, 12


def page_numbers(text: Measured) -> Suspects:
    """The rows that may be page numbers. The sign called `value` is the number itself."""
    # With no form feeds, a log or a table has no pages.
    if not text.scan.number_count or not (text.scan.feeds or text.fresh_share > 0.4):
        return NONE
    every, fed = np.arange(len(text)), text.lines["after_feed"]
    below, above = every - last_of(fed).clip(0), next_of(np.append(fed[1:], True)) - every
    feeds = np.minimum(np.minimum(below, above), _FAR)
    if not text.scan.feeds:
        feeds[2:-2] = _FAR
    says_page = text.about(PAGE)
    chains = [
        chain
        for chain in link_chains(text, find_candidates(text, feeds))
        if len(chain) > 1 or any(says_page[one.row] for one in chain)
    ]
    if not chains:
        return NONE
    # A row with two numbers counts in the better chain, which comes first.
    members = {
        one.row: (one.row, one.value, one.roman, one.family >> 12, index)
        for index in reversed(range(len(chains)))
        for one in chains[index]
    }
    rows, value, roman, family, chain = np.array(sorted(members.values())).T
    series, lines = Series(text, rows, chain), text.lines[rows]
    texts = [text.text(row) for row in rows.tolist()]
    before = series.member(series.rank - 1)
    spacing = series.spacing((value - value[before]).clip(1))
    best = series.size.argmax()
    own, worded = counts_of(family + chain), family != 0
    exact, label = text.lines["exact"], worded & (lines["letters"] <= _LABEL) & (lines["gap"] < 3)
    totals = [(found := _OF_TOTAL.search(line)) and int(found[1]) for line in texts]
    signs = {
        **text.shape_of(rows),
        **spacing,
        **series.interruption(),
        "value": value,
        "steadiness": series.size / (series.extent(value) + 1),
        "feed": feeds[rows],
        "at_feeds": series.mean(feeds[rows] <= 2) * (text.scan.feeds > 0),
        "opens_pages": series.mean(below[rows] == 0) * (text.scan.feeds > 0),
        "pages_of_text": text.position[-1] / (text.scan.feeds + 1) * (text.scan.feeds > 0),
        "is_bare": ~worded,
        "bare": series.mean(~worded),
        "says_page": series.mean(says_page[rows]),
        "totalled": series.mean(np.array(totals) == value),
        "set_apart": series.mean(lines["gap"] >= 4),
        "labels": series.mean(label),
        "capitals": roman & [not _SMALL_ROMAN.search(line) for line in texts],
        "roman": roman,
        "like_it_count": own,
        "changing": series.mean(worded & (own > 1) & (own < 0.7 * series.size)),
        "like_it_elsewhere": series.mean(worded * (text.rewordings[rows] / own - 1)),
        "within_best": (chain != chain[best]) * series.mean(
            (rows > rows[best]) & (rows < rows[series.member(series.size)[best]])
        ),
        "spacing_to_best": np.divide(spacing["spacing"], np.asarray(spacing["spacing"])[best] + 1),
        "best_count": series.size[best],
    }  # fmt: skip
    for name, side in (("companion_above", -1), ("companion_below", 1)):
        beside = (rows + side).clip(0, len(text) - 1)
        counts = counts_of(exact[beside])
        recurs = (counts > 1) & (counts >= 0.6 * (text.copies[beside] - 2))
        signs[name] = series.mean(recurs & (text.lines["letters"][beside] >= 8))
    return Suspects(rows, signs)


def doubt_strays(text: Measured, numbers: Suspects, chances: Floats, bar: float) -> None:
    """Lower the chances of numbers that span little of the text, as a few may line up by chance."""
    if np.sum(np.asarray(numbers.signs["spacing"])[chances > bar]) < 0.3 * text.position[-1]:
        says_page, letters = (np.asarray(numbers.signs[name]) for name in ("says_page", "letters"))
        chances[(says_page < 0.5) | (letters > _LABEL)] *= bar

"""Tells a chain of page numbers from numbered chapters, sonnets, footnotes and a log's steps."""

import re
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from purify.pipelines.judges.builtin.documents import breaks
from purify.pipelines.judges.builtin.documents.chains import Chain, is_label, page_sizes
from purify.pipelines.judges.builtin.documents.measured import Measured
from purify.pipelines.judges.builtin.documents.scan import STOP
from purify.pipelines.judges.builtin.documents.topics import PAGE

_MOSTLY = 0.6
_FED_PAGE, _NAMED_PAGE, _SLIDE, _PRINTED_PAGE = 20, 150, 400, 1000
"""The least size of a page: between form feeds, under the word "page", on a slide and in print."""
_OF_TOTAL = re.compile(r"\d\s*(?:/|of|von|de|sur|di|van|z|из)\s*\d+\W*$")
_SMALL_ROMAN = re.compile(r"(?<![^\W_])[ivxl]+(?![^\W_])")
_STEP = re.compile(r"\W*[^\W\d]{4,12} \d+(?:/| of )\d+\W*$")
"""Such as "Step 3/8" or "Question 3 of 20"."""


class _Signs(NamedTuple):
    """What is known of a chain. A flag about its lines holds for most of them."""

    length: int
    page: float
    cuts: int
    """How many of its lines stand in the middle of a sentence."""
    torn: bool
    """They come in the middle of lines, as footnote marks do."""
    neat: bool
    """A sentence ends before each, as before a heading. A page ends where it is full."""
    in_prose: bool
    bare: bool
    says_page: bool
    totalled: bool
    """Such as "3 / 22"."""
    set_apart: bool
    """A wide gap parts the number from the words."""
    titled: bool
    """There are words enough for a header."""
    changing: bool
    """The words change with the chapter, or from left to right pages."""
    heading: bool
    """Such as "Chapter 3", "Step 3/8" or "III"."""


def is_proven(text: Measured, chain: Chain) -> bool:
    page = median(page_sizes(chain))
    at_feeds = sum(member.feed_distance <= 2 for member in chain) >= _MOSTLY * len(chain)
    if page < (_FED_PAGE if at_feeds else _NAMED_PAGE) or not _is_steady(text, chain):
        return False
    signs = _signs(text, chain, page)
    if at_feeds:
        return _by_form_feeds(signs)
    if signs.says_page:
        return _by_the_word(signs)
    if page < _SLIDE or text.fresh_share < 0.4:  # A list, a log or a table.
        return False
    if signs.totalled and not signs.heading:
        return signs.in_prose and (page >= _PRINTED_PAGE or not signs.neat)
    if signs.torn or not breaks.are_pages(page_sizes(chain)):
        return False
    return _by_cuts(signs) or _by_margins(text, chain, signs)


def _by_form_feeds(signs: _Signs) -> bool:
    """Unless these part chapters, each under its heading."""
    plain = signs.bare or signs.totalled or signs.set_apart or (signs.in_prose and signs.titled)
    enough = signs.length > 2 or signs.page < 6 * _PRINTED_PAGE
    cutting = signs.cuts >= 0.15 * signs.length
    return signs.says_page or cutting or (plain and enough and not signs.heading)


def _by_the_word(signs: _Signs) -> bool:
    """Unless it is a script's "PAGE 3", or a log's "Fetching page 3"."""
    is_script = signs.neat and signs.length > 3 and not signs.totalled
    return not is_script and (signs.in_prose or (signs.page > _SLIDE and not signs.titled))


def _by_cuts(signs: _Signs) -> bool:
    """No heading stands inside a sentence. What looks like one must do so more often."""
    share = 0.3 if signs.heading else 0.1
    least = 1 if 2 < signs.length < 6 and not signs.heading else 2
    enough = signs.length > 2 or signs.bare
    return signs.in_prose and enough and signs.cuts >= max(least, share * signs.length)


def _by_margins(text: Measured, chain: Chain, signs: _Signs) -> bool:
    """The weaker signs, for pages that seldom end inside a sentence. They take a longer chain."""
    rows, is_long = np.array([member.row for member in chain]), signs.length > 5
    if signs.changing and is_long:
        return not signs.neat or any(not member.family for member in chain)
    if signs.heading or signs.neat or signs.length < 3 or signs.page < 0.8 * _PRINTED_PAGE:
        return False
    if chain[0].roman or (signs.set_apart and is_long):  # Front matter is short.
        return True
    if signs.length > 3 and (signs.bare or signs.set_apart) and breaks.has_companions(text, rows):
        return True
    return signs.bare and is_long and breaks.loose_ends(text, rows) >= 0.2 * signs.length


def _signs(text: Measured, chain: Chain, page: float) -> _Signs:
    def mostly(flags: ArrayLike) -> bool:
        return bool(np.count_nonzero(flags) >= _MOSTLY * len(chain))

    rows = np.array([member.row for member in chain])
    cuts, torn = breaks.interruptions(text, rows)
    lines, texts = text.lines[rows], [text.text(row) for row in rows]
    totalled = mostly([bool(_OF_TOTAL.search(line)) for line in texts])
    labelled = not totalled and mostly([is_label(text, member) for member in chain])
    capitals = chain[0].roman and not mostly([bool(_SMALL_ROMAN.search(line)) for line in texts])
    families = [member.family for member in chain if not is_label(text, member)]
    running = {one for at, one in enumerate(families) if one in families[at + 1 : at + 3]}
    return _Signs(
        length=len(chain),
        page=page,
        cuts=cuts,
        torn=torn > 0.2 * len(chain),
        neat=cuts < 0.1 * len(chain) and breaks.ends_neatly(text, rows),
        in_prose=text.prose_share >= 0.25,
        bare=mostly([not member.family for member in chain]),
        says_page=mostly((lines["topics"] & PAGE != 0) & (lines["last"] != STOP)),
        totalled=totalled,
        set_apart=mostly(lines["gap"] >= 4),
        titled=mostly(lines["letters"] > 9),
        changing=len(running) > 1,
        heading=labelled or capitals or mostly([bool(_STEP.match(line)) for line in texts]),
    )


def _is_steady(text: Measured, chain: Chain) -> bool:
    """Few numbers are skipped, and few other lines among them are worded as these are."""
    if 2 * len(chain) <= chain[-1].value - chain[0].value:
        return False
    wordings = text.lines["wording"]
    own = wordings[[member.row for member in chain if member.family]]
    own = own[own != 0]
    return bool(np.isin(wordings[chain[0].row : chain[-1].row], own).sum() <= 2 * len(own) + 2)

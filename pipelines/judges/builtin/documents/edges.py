"""Finds the head and the foot of a copied post: pleas to follow, advertisements, earlier posts.

The rows at a text's edges are read as a chain of parts, by a conditional random field. The chain
passes through the body once, so nothing can go from the middle.
"""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import (
    Measured,
    Rows,
    chance,
    last_of,
    next_of,
    stored,
)
from purify.pipelines.judges.builtin.documents.ngrams import CREDIT, LEAD, PITCH, PLEA, WIDEST
from purify.pipelines.judges.builtin.documents.scan import COLON, COMMA, LOWER, STOP, WEB

Table = NDArray[np.float64]


class Part(IntEnum):
    """`ITEMS`, `SOURCES` and `LIST` look alike, and only what opens them tells them apart."""

    TOP = 0  # What stays above the body, such as a title.
    HEAD = 1
    BODY = 2
    ITEMS = 3  # A list in the body.
    NOTE = 4  # What stays in the foot, such as credits.
    SOURCES = 5  # A list under a note.
    PLEA = 6
    PITCH = 7
    LEAD = 8
    LIST = 9  # Other posts, under a lead.


JUNK = [Part.HEAD, Part.PLEA, Part.PITCH, Part.LEAD, Part.LIST]
LEVELS = (-5, -2, 1, 4)
"""The first signs are how far the wording's odds of each role rise above each of these."""
_PLAIN, _FAINT = 3, -2
"""A post has a plea or a lead with log odds above the first. A sentence below the second stays."""
_TELLING = topics.bits("account", "policy", "cookies", "share", "subscribe", "menu", "ads")
"""A book may open with "Home" or "News", but hardly with these."""
_PAGER = re.compile(r"(\w+) \w{1,3}\b.*\S\t+\1 \w{1,3}\b")
"""The links to the chapter before and the one after, as a manual's page ends."""
_STEP = re.compile(r"\W{0,3}(?:\d{1,2}[.、)）\]]|第.{1,2}步|step \d)", re.I)
_HEAD, _FOOT, _NEAR, _LEAST_BODY, _BLURB = 15, 150, 5, 150, 160
_ARTICLE = 800
"""In a shorter text, such as a letter or an announcement, a faint plea is taken as its own."""
_FIGURE_DIGITS = 4


class Edges(NamedTuple):
    rows: Rows
    signs: Table
    possible: Table
    """For each row, 1 for the parts that it may belong to."""


def edges(text: Measured, *, head: bool, foot: bool) -> Edges | None:
    """`head` and `foot` say whether `text` has the start and the end of the whole text."""
    if text.is_log:
        return None
    lines, letters, opener = text.lines, text.lines["letters"].clip(1), text.lines["opener"]
    web, is_pager = lines["covered"][:, WEB] / letters, np.zeros(len(text), bool)
    is_pager[-1] = lines["gap"][-1] > 3 and bool(_PAGER.match(text.text(-1)[:300]))
    is_heading = (opener == ord("#")) | np.append(opener[1:] == ord("="), False)
    menu = is_pager | (text.about(_TELLING) & (web > 0.5) & ~is_heading)
    odds = _beyond_the_body(text)
    call = np.maximum(odds[:, PLEA], odds[:, LEAD])
    proof, cue = menu | (call > _PLAIN), menu | ((call > 0) & (call.max() > _PLAIN))
    if not (proof[: _HEAD * head].any() or (foot and proof[-_FOOT:].any())):
        return None
    rows = np.flatnonzero(~_is_ornament(text))
    if len(rows) > _HEAD + _FOOT + 1:
        rows = np.append(rows[: _HEAD + 1], rows[-_FOOT:])
    is_link, last = lines["linked"] > 0.6 * letters, lines["last"]
    is_stopped = (((last == STOP) & ~lines["exclaims"]) | text.wrapped) & ~is_link
    is_prose = is_stopped | ((text.width > 90) & ~is_link)
    prose = (text.width * (is_prose & ~cue)).cumsum()
    if len(rows) < 2 or prose[-1] < _LEAST_BODY:
        return None
    every, below, width = np.arange(len(rows)), prose[-1] - prose[rows], text.width[rows]
    pleas, is_late = np.maximum(chance(call - _PLAIN), menu), 2 * below < prose[-1]

    def around(values: Table | Flags, start: int, end: int) -> Table:
        sums = np.append(0, values[rows].cumsum())
        return np.asarray(sums.take(every + end, mode="clip") - sums[(every + start).clip(0)])

    is_verse = ~is_prose & (lines["symbols"] == 0)
    signs = [
        *(((odds[rows, PLEA:] - least) / 3).clip(0, 1) for least in LEVELS),
        *((width / most).clip(max=1) for most in (1, 12, 40, 90, 250)),
        *(each[rows] for each in (menu, is_pager, web, is_link, is_prose, text.wrapped)),
        *(each[rows] for each in (opener == ord("#"), lines["first"] == LOWER, text.copies > 2)),
        *(each[rows] for each in (lines["exclaims"], (last == COMMA) | (last == COLON))),
        *(lines[name][rows] / width for name in ("digits", "symbols")),
        text.about(topics.ADDRESS)[rows],
        *((below / most).clip(max=1) for most in (400, 1500, prose[-1] / 10, prose[-1])),
        np.log1p(every.clip(max=_HEAD)) / 3,
        around(is_link, 1, 4) / 3,
        around(~is_prose, 1, 9) / 8,
        np.tanh(around(pleas, 1, 4)),
        np.tanh((pleas[rows].sum() - pleas[rows]) / 2),
        np.tile((odds[rows, PLEA].max() / 4 - np.arange(3)).clip(0, 1), (len(rows), 1)),
        np.full(len(rows), is_verse[: len(text) // 2].mean()),
    ]
    # A row with nothing against it can go only from between two that have.
    hint, is_worded = (
        cue | ((odds[:, PITCH] > 0) & (call.max() > _PLAIN)),
        menu | (odds[:, PLEA:CREDIT].max(1) > _FAINT),
    )
    is_amid = hint[rows] | (around(hint, -_NEAR, 0) * around(hint, 1, _NEAR + 1) > 0)
    possible = np.ones((len(rows), len(Part)))
    possible[_HEAD:, : Part.BODY] = possible[-1, : Part.BODY] = 0
    possible[: max(1, len(rows) - _FOOT), Part.NOTE :] = 0
    possible[:, Part.HEAD] *= head & ~is_late & (cue | (web > 0.5))[rows] & (width < _BLURB)
    possible[:, Part.PLEA :] *= (foot & is_late)[:, None]
    possible[:, Part.PLEA] *= is_amid | (web[rows] > 0.5)
    possible[:, Part.PITCH] *= is_amid
    possible[:, Part.LEAD] *= cue[rows]
    possible[:, Part.LIST] *= ~is_stopped[rows]
    stays = (is_stopped & ~is_worded) | (text.width > WIDEST) | np.isin(opener, list(b"|<"))
    possible[np.ix_(stays[rows], JUNK)] = 0
    possible *= _unless_own(text, rows, odds, menu | is_link, is_stopped)
    return Edges(rows, np.column_stack(signs), possible)


def _unless_own(
    text: Measured, rows: Rows, odds: Floats, is_linking: Flags, is_stopped: Flags
) -> Table:
    """0 for the parts that a row may not have, as the text's own lines are often like it."""
    lines, allowed = text.lines[rows], np.ones((len(rows), len(Part)))
    odds, is_linking, is_stopped = odds[rows], is_linking[rows], is_stopped[rows]
    call = np.maximum(odds[:, PLEA], odds[:, LEAD])
    is_plain, is_worded = is_linking | (call > _PLAIN), odds[:, PLEA:CREDIT].max(axis=1) > 0
    # A title or an opening may have a plea's words, and so may a line with a date or a telephone.
    allowed[:, Part.HEAD] = is_plain | ~(is_stopped | (rows == 0))
    allowed[:, [Part.PLEA, Part.LEAD]] *= (is_plain | (lines["digits"] < _FIGURE_DIGITS))[:, None]
    if text.position[-1] < _ARTICLE:
        allowed[:, [Part.HEAD, Part.PLEA, Part.PITCH, Part.LEAD]] *= is_plain[:, None]
    # Without links, a list may be ingredients or homework. It takes a lead, in a text that pleads.
    is_led = np.maximum.accumulate((odds[:, LEAD] > _PLAIN) & (rows >= len(text) - _FOOT))
    allowed[:, Part.LIST] *= is_linking | (is_led & (odds[:, PLEA].max() > 0))
    # Numbered steps, and what a sentence introduces with a colon, are instructions or examples.
    is_step = np.array([bool(_STEP.match(text.text(row))) for row in rows.tolist()])
    is_own = odds[:, PLEA:].max(axis=1) < _FAINT
    follows_own = np.append(is_own & is_stopped, False)[last_of(~is_step)]
    is_quoted = is_worded & np.append(is_own & (lines["last"] == COLON), False)[last_of(~is_worded)]
    allowed[:, [Part.HEAD, Part.PLEA, Part.LEAD]] *= ~is_step[:, None]
    allowed[np.ix_(is_quoted | (is_step & follows_own & ~is_linking), JUNK)] = 0
    return allowed


def _beyond_the_body(text: Measured) -> Floats:
    """The wording's odds, less what an article about marketing has in its middle as well."""
    start, end = np.searchsorted(text.position, text.position[-1] * np.array([0.1, 0.55]))
    middle = np.sort(text.odds[start:end, PLEA:LEAD].max(axis=1))
    usual = max(0, middle[-2]) if len(middle) > 1 else 0  # Any post may have one plea there.
    return np.asarray(text.odds - usual * (np.arange(CREDIT + 1, dtype=np.float32) < LEAD))


def _is_ornament(text: Measured) -> Flags:
    """Images and rules say nothing of the part that they are in."""
    lines = text.lines
    is_image = (lines["opener"] == ord("!")) & (lines["links"] > 0)
    return np.asarray((lines["letters"] + lines["digits"] == 0) | is_image)


def junk_chances(text: Measured, found: Edges) -> Table:
    """Of all rows. An ornament goes only from below a row that does, and above one or the end."""
    weights, moves = stored("edges.weights", "edges.moves")
    ahead, behind, _ = forward_backward(np.exp(found.signs @ weights) * found.possible, moves)
    chances, is_own = np.append(np.zeros(len(text)), (1, 0)), ~_is_ornament(text)
    chances[found.rows] = (ahead * behind)[:, JUNK].sum(axis=1)
    return np.asarray(np.minimum(chances[last_of(is_own)], chances[next_of(is_own)]))


def forward_backward(fits: Table, moves: Table) -> tuple[Table, Table, Table]:
    """`fits` weighs each row's parts, and `moves` each step from a part to the next.

    The product of the first two results is the chance of each part, and that of the third's rows is
    the weight of all chains. Chains of one length may be stacked along the second axis.
    """
    ahead, behind, scales = np.empty_like(fits), np.ones_like(fits), np.empty_like(fits[..., :1])
    for row, fit in enumerate(fits):
        ahead[row] = fit * (ahead[row - 1] @ moves if row else moves[Part.TOP])
        scales[row] = ahead[row].sum(axis=-1, keepdims=True)
        ahead[row] /= scales[row]
    for row in range(len(fits) - 1, 0, -1):
        behind[row - 1] = (behind[row] * fits[row] / scales[row]) @ moves.T
    return ahead, behind, scales

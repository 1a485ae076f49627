"""The signs of what stands around a copied post: pleas to follow, earlier posts, a site's menu."""

import re

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    Measured,
    Rows,
    Suspects,
    last_of,
    next_of,
    totals,
)
from purify.pipelines.judges.builtin.documents.scan import POST, STOP, WEB
from purify.pipelines.judges.builtin.documents.topics import CREDIT, ONWARD, PLEA

_TELLING = topics.bits("account", "policy", "cookies", "share", "subscribe", "menu", "ads")
"""A book may open with "Home" or "News", but hardly with these."""
_NEIGHBOURS = re.compile(r"(\w+) \w{1,3}\b.*\S\t+\1 \w{1,3}\b")
"""The links to the chapter before and the one after, as a manual's page ends."""
_HEAD, _FOOT, _FAR, _LEAST_BODY = 15, 150, 200, 150


def edges(text: Measured, *, head: bool, foot: bool) -> Suspects:
    """`head` and `foot` say whether `text` has the start and the end of the whole text."""
    has_neighbours = text.lines["gap"][-1] > 3 and bool(_NEIGHBOURS.match(text.text(-1)[:300]))
    if (
        not (text.scan.topics & (PLEA | ONWARD | _TELLING) or has_neighbours)
        or text.fresh_share < 0.4
    ):
        return NONE
    lines, every, cover, web = text.lines, np.arange(len(text)), text.cover(POST), text.cover(WEB)
    plea = (text.about(PLEA) & (cover > 0.1)) | (
        (cover > 0.4) & (lines["phrases"][:, POST] > 2) & text.about(PLEA).any()
    )
    onward = text.about(ONWARD) & (cover > 0.3) & (lines["letters"] < 40)
    menu = text.about(_TELLING) & (web > 0.5) & (lines["opener"] != ord("#"))
    menu[-1] |= has_neighbours
    cue = plea | onward | menu
    at_head, at_foot = head & (every < _HEAD), foot & (every >= len(text) - _FOOT)
    if not (cue & (at_head | at_foot)).any():
        return NONE
    since, until = last_of(cue), next_of(cue)
    near = (at_head & (until < min(_HEAD, len(text)))) | (at_foot & (since >= 0) & at_foot[since])
    near |= at_foot & (until < len(text)) & (until - every < 4)
    rows = np.flatnonzero(near | (text.about(PLEA) & (len(text) < 10 * _FOOT)))
    linked = lines["linked"] / lines["letters"].clip(1)
    is_image = (lines["opener"] == ord("!")) & (lines["links"] > 0)
    is_link = (linked > 0.6) & ~is_image
    # The post's own text: sentences, and long lines such as those of code.
    is_body = ((lines["last"] == STOP) & ~lines["exclaims"] & (text.width > 30)) | (text.width > 90)
    is_body |= lines["prose"] & np.append(text.wrapped[1:], False)
    is_body &= ~(cue | is_link | is_image)
    if text.width[is_body].sum() < _LEAST_BODY:
        return NONE
    is_credit = text.about(CREDIT) & (cover > 0.3) & (lines["letters"] < 20) & ~cue
    is_heading = (lines["opener"] == ord("#")) & ~cue
    body, links, headings, credits, pleas, menus, others = map(
        totals,
        (text.width * is_body, is_link, is_heading, is_credit, plea, menu, ~(cue | is_image)),
    )

    def around(counts: Rows, reach: int) -> Rows:
        return counts.take(rows + reach + 1, mode="clip") - counts.take(rows - reach, mode="clip")

    signs = {
        **text.shape_of(rows),
        "cover": cover[rows],
        "phrases": lines["phrases"][rows, POST],
        "pleads": text.about(PLEA)[rows],
        "leads_onward": text.about(ONWARD)[rows],
        "credits": text.about(CREDIT)[rows],
        "web_cover": web[rows],
        "web_phrases": lines["phrases"][rows, WEB],
        "is_menu": menu[rows],
        "has_neighbours": has_neighbours & (rows == len(text) - 1),
        "bars": lines["bars"][rows],
        "story": text.about(topics.STORY)[rows],
        "rights": text.about(topics.RIGHTS)[rows],
        "linked": linked[rows],
        "is_image": is_image[rows],
        "is_wrapped": text.wrapped[rows],
        "rows_above": rows.clip(max=_FAR),
        "rows_below": (len(text) - 1 - rows).clip(max=_FAR),
        "body_above": body[rows].clip(max=10 * _FAR),
        "body_below": (body[-1] - body[rows + 1]).clip(max=10 * _FAR),
        "share_below": (body[-1] - body[rows + 1]) / (body[-1] + 1),
        "headings_below": headings[-1] - headings[rows + 1],
        "pleas": pleas[-1] - plea[rows],
        "pleas_near": around(pleas, 5) - plea[rows],
        "menus_near": around(menus, 3) - menu[rows],
        "in_chinese": np.mean(lines["words"] * 2 == lines["letters"]) > 0.1,
        "prose_share": text.prose_share,
    }
    # A post's footer starts where promotional phrases become dense.
    words, letters = totals(lines["covered"][:, POST]), totals(lines["letters"] * ~is_image)
    for name, starts, ends in (
        ("posting_above", 0, rows),
        ("posting_just_above", (rows - 4).clip(0), rows),
        ("posting_just_below", rows + 1, (rows + 5).clip(max=len(text))),
        ("posting_to_end", rows, len(text)),
    ):
        signs[name] = (words[ends] - words[starts]) / (letters[ends] - letters[starts] + 20)
    gain = totals(np.minimum(lines["covered"][:, POST] * 12, 100) - lines["letters"] * is_body - 3)
    turn = int(gain[: len(text)].argmin())
    signs["after_turn"] = (rows - turn).clip(-9, 9)
    signs["foot_gain"] = gain[-1] - gain[turn]
    signs["foot_share"] = (letters[-1] - letters[turn]) / (letters[-1] + 1)
    # A list of earlier posts is a long run with no sentences, under a cue.
    start, end = last_of(is_body)[rows] + 1, next_of(is_body)[rows]
    signs["run"], signs["run_ends_text"] = end - start, end == len(text)
    signs["run_cues_above"] = totals(cue)[rows + 1] - totals(cue)[start.clip(max=rows + 1)]
    # What lies between each row and the nearest cue of each sort.
    for name, starts, ends in (
        ("onward", last_of(onward)[rows], rows),
        ("plea", np.append(-1, last_of(plea))[rows], rows),
        ("next", rows, np.append(until[1:], len(text))[rows]),
    ):
        missing = _FAR * ((starts < 0) | (ends == len(text)))
        signs |= {
            f"{name}_rows": np.maximum(others[ends] - others[starts + 1], missing),
            f"{name}_body": np.maximum(body[ends] - body[starts + 1], 10 * missing),
            f"{name}_headings": np.maximum(headings[ends] - headings[starts + 1], missing),
            f"{name}_credits": np.maximum(credits[ends] - credits[starts + 1], missing),
        }
    listed = last_of(onward)[rows].clip(0)
    signs["onward_cover"] = (cover * onward)[listed]
    signs["links_above"] = links[listed] / (listed + 1)
    signs["share_above_onward"] = body[listed] / (body[-1] + 1)
    return Suspects(rows, signs)


def fill_foot(text: Measured, rows: Rows, chances: Floats) -> None:
    """A foot is one block. Where most of the last rows are junk, a little evidence will do."""
    last = rows == np.arange(len(text) - len(rows), len(text))
    gains = ((chances - 0.5) * last)[::-1].cumsum()[::-1]
    if gains.max() > 2:
        foot = chances[gains.argmax() :]
        foot[(foot > 0.1) & (foot < 0.8) & last[gains.argmax() :]] = 0.8

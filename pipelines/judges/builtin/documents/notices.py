"""Finds what a site adds to a story: its address, its notices, vote begging and chapter links.

A line earns points for its wording, and its circumstances decide how many it takes. Recurring is
no evidence by itself, since refrains and speakers' names recur too.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.documents.measured import Flags, Measured, grouped
from purify.pipelines.judges.builtin.documents.notice_wording import (
    PLAIN,
    Wording,
    has_chapters,
    is_heading,
    read_wording,
)
from purify.pipelines.judges.builtin.documents.scan import (
    COLON,
    NOTICE,
    QUOTE,
    STOP,
    SYLLABLE,
    WEB,
)
from purify.pipelines.judges.builtin.documents.topics import ADDRESS, ADS, NOTICE_TOPICS

Points = NDArray[np.float64]
_EXCUSE = 2
"""The points taken off for a part of a wrapped sentence, and in technical prose."""
_DOUBT = 2.25
_FIGURES_IN_STORY, _FIGURES_IN_PROSE = 0.03, 0.1
_WIDEST, _LONGEST_MENU, _MOST_WRAPPED = 500, 12, 5
_LEAST_APART, _CHAPTER_APART = 150, 1000
_REMNANT = re.compile(r"\w+\([\d, ]*\);|(?:&nbsp;)+|-+>>|[(（第]{2}\d+/\d+[页頁)）]{2}")
"""What is left of a site's scripts and markup, and the count of a chapter's pages."""


class Notices(NamedTuple):
    recurring: list[int]
    single: list[int]
    doubtful: list[int]


def find_notices(text: Measured) -> Notices:
    found, suspects = Notices([], [], []), _suspects(text)
    if not suspects.any() or (figures := _share_of_figures(text, ~suspects)) > _FIGURES_IN_PROSE:
        return found
    if not (passages := _passages(text, suspects)):
        return found
    wordings = [read_wording(_joined(text, rows)) for rows in passages]
    points = np.array([wording.points for wording in wordings])
    points -= _EXCUSE * np.array([_is_fragment(text, rows) for rows in passages])
    points -= _EXCUSE * (figures > _FIGURES_IN_STORY)
    recurs = _recurring(text, passages, wordings)
    bars, scraped_bars = _bars(text, passages, wordings, recurs, _between(text, passages, suspects))
    proven = points >= bars
    if np.count_nonzero(proven) > 2:
        proven |= points >= scraped_bars
    for index, (rows, wording) in enumerate(zip(passages, wordings, strict=True)):
        if proven[index] and not (wording.holds_story and text.copies[rows].min() < 3):
            (found.recurring if recurs[index] else found.single).extend(rows)
        elif points[index] >= _DOUBT and wording.topics & (PLAIN | ADDRESS):
            found.doubtful.extend(rows)
    if found.recurring:
        found.recurring.extend(_remnants(text))
        found.recurring.extend(_attached(text, {*found.recurring, *found.single}))
    return found


def _bars(
    text: Measured, passages: list[range], wordings: list[Wording], recurs: Flags, between: Flags
) -> tuple[Points, Points]:
    """The points that each passage needs, and those that do in a text with three other notices."""
    serial = has_chapters(text.scan.text)
    firsts = [rows[0] for rows in passages]
    stamped = serial & recurs & _is_repeated_sentence(text)[firsts]
    stamped &= [not wording.narrated for wording in wordings]
    addressed = np.array([wording.topics & ADDRESS != 0 for wording in wordings])
    # Outside a serial, or among many others, an address may be a source or a signature.
    repeated = text.rewordings[text.topics & ADDRESS != 0] > 2
    cited = addressed & (not serial or 2 * repeated.sum() < len(repeated))
    table = (
        (cited & recurs, 6.5),
        (cited, 7),
        (stamped & between, 0.75),
        (stamped | (addressed & recurs), 2),
        (recurs, 3.75),
        (between, 5),
    )
    cases, bars = zip(*table, strict=True)
    return np.select(cases, bars, 7), np.where(between | recurs, 3.75, 4.5)


def _suspects(text: Measured) -> Flags:
    """The rows with enough of a notice's words to be worth reading."""
    lines, topics = text.lines, text.topics
    covered, letters = lines["covered"][:, NOTICE], lines["letters"]
    dense = (5 * covered >= letters) & (lines["phrases"][:, NOTICE] > 1)
    label = (covered == letters) & (topics & ADS != 0)
    telling = dense | label | (topics & (PLAIN | ADDRESS) != 0) | _is_repeated_sentence(text)
    return np.asarray(telling & (topics & NOTICE_TOPICS != 0) & (text.width <= _WIDEST))


def _is_repeated_sentence(text: Measured) -> Flags:
    """Too long to recur by chance. With a colon, it leads in a list of each chapter's own."""
    long = (text.lines["words"] >= 8) & (text.lines["last"] != COLON)
    return np.asarray(long & (text.rewordings > 3))


def _share_of_figures(text: Measured, rows: Flags) -> float:
    """Of digits and symbols: small in a story, more in a manual, and 1 for a log or a table."""
    lines = text.lines[rows]
    width = lines["width"].sum()
    fresh = (text.rewordings[rows] <= 2) & (2 * lines["letters"] > lines["width"])
    if width < 100 or 2 * lines["width"][fresh].sum() < width or 150 * lines["stops"].sum() < width:
        return 1
    return float((lines["digits"].sum() + 3 * lines["symbols"].sum()) / width)


def _passages(text: Measured, suspects: Flags) -> list[range]:
    """Each suspect, and in hard-wrapped text also the short paragraph that it is a part of."""
    rows = np.flatnonzero(suspects)
    starts = np.append(np.flatnonzero(~text.wrapped), len(text))
    after = np.unique(np.searchsorted(starts, rows, "right"))
    paragraphs = map(range, starts[after - 1].tolist(), starts[after].tolist())
    found = [range(row, row + 1) for row in rows.tolist()]
    lines = text.lines
    fitting = (7 * lines["covered"][:, NOTICE] >= lines["letters"]) | (text.copies > 2)
    fitting |= text.width < 16
    found += [rows for rows in paragraphs if 1 < len(rows) <= _MOST_WRAPPED and fitting[rows].all()]
    return [rows for rows in found if not is_heading(text.text(rows[0]))]


def _joined(text: Measured, rows: range) -> str:
    return ("" if text.lines["last"][rows[0]] == SYLLABLE else " ").join(map(text.text, rows))


def _is_fragment(text: Measured, rows: range) -> bool:
    """Whether these rows carry on or break off a sentence, and so belong to its paragraph."""
    joints = [row for row in (rows.start, rows.stop) if row < len(text) and text.wrapped[row]]
    return text.rewordings[rows.start] < 3 and any(
        text.lines["last"][j - 1] != STOP for j in joints
    )


def _recurring(text: Measured, passages: list[range], wordings: list[Wording]) -> Flags:
    """Which have two others, far off, that open or close in the same words."""
    found = np.zeros(len(passages), bool)
    places = text.position[[rows[0] for rows in passages]]
    for ends in zip(*(wording.ends for wording in wordings), strict=True):
        for group in grouped(np.arange(len(passages)), np.array(ends)):
            if len(own := np.unique(places[group])) > 2:
                # Refrains come closer together than chapters do, so vague wording needs more room.
                vague = not wordings[group[0]].topics & (PLAIN | ADDRESS)
                least = _CHAPTER_APART if vague else _LEAST_APART
                found[group] |= np.count_nonzero(np.diff(own) >= least) >= max(2, len(own) // 3)
    return found


def _between(text: Measured, passages: list[range], suspects: Flags) -> Flags:
    """Which have only other suspects between them and a chapter's heading."""
    others = np.flatnonzero(~suspects)
    above = np.searchsorted(others, [rows.start for rows in passages]) - 1
    below = np.searchsorted(others, [rows.stop for rows in passages])
    nearest = others.take([above, below], mode="clip").T.tolist()
    found = np.array([any(is_heading(text.text(row)) for row in pair) for pair in nearest], bool)
    found |= (below == len(others)) & (found.sum() > 2)  # The last chapter ends too.
    return found


def _remnants(text: Measured) -> list[int]:
    rows = np.flatnonzero((text.rewordings > 2) & (text.width < 40) & (text.lines["last"] != STOP))
    return [row for row in rows.tolist() if _REMNANT.fullmatch(text.text(row))]


def _attached(text: Measured, notices: set[int]) -> list[int]:
    """The lines that always stand next to a notice, and are links or the rest of its sentence."""
    latest = notices
    found: list[int] = []
    for _ in range(_LONGEST_MENU):
        near = {row + side for row in latest for side in (-1, 1)} - notices - {-1, len(text)}
        latest = set()
        for group in grouped(np.array(sorted(near), np.intp), text.lines["exact"]):
            row = group[0]
            always = len(group) >= max(3, 0.8 * text.copies[row] - 1)
            if always and (_is_link(text, row) or _is_rest(text, row, notices)):
                latest.update(group)
        found += latest
        notices = notices | latest
    return found


def _is_link(text: Measured, row: int) -> bool:
    """Such as "Contents"."""
    line = text.lines[row]
    known = max(line["covered"][NOTICE], line["covered"][WEB]) >= 0.6 * line["letters"] > 0
    return bool(known and line["last"] != STOP and line["first"] != QUOTE and not line["digits"])


def _is_rest(text: Measured, row: int, notices: set[int]) -> bool:
    """A notice with an address in it is wrapped short of the usual width, if by characters."""
    upper = row - (row - 1 in notices)
    above, below = text.lines[upper], text.lines[upper + 1]
    broken = above["last"] != STOP and above["width"] >= 30 and not below["after_blank"]
    return bool(broken and below["indent"] <= above["indent"] and text.wrapped.any())

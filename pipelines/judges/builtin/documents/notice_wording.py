"""How much a passage reads like a site's notice, by its words alone."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.documents.scan import NOTICE
from purify.pipelines.judges.builtin.documents.topics import (
    ADDRESS,
    BEGGING,
    CHAPTER,
    SITE,
    STORY,
    scan,
)

PLAIN = SITE | BEGGING | CHAPTER
"""The topics whose phrases are rare in a story."""
_END = 7
"""So many letters at either end tell the variants of a notice, which name a chapter or a reader."""
_ADDRESS = re.compile(
    r"(?:https?://)?[a-z\d-]{1,40}(?:(?:[.。点點]|\((?:\.|dot|点|點)\))[a-z\d-]{1,40}){1,4}(?:/[!-~]*)?"
    r"|\b(?:[a-z\d][ -/~·]{1,3}){5,40}[a-z]+",  # Spelled out, letter by letter.
    re.I | re.A,
)
_HEADING = re.compile(
    r"^[^\w\n]{0,12}(?:正文\W*)?"
    r"(?:第\s*[\d零〇一二两兩三四五六七八九十百千]+\s*[章回节節卷话話]"
    r"|제\s*\d+\s*화|(?:chapter|глава|chương) (?:\d+|[ivxlc]+)\b)",
    re.I | re.M,
)
_PART = re.compile(r"[^。!?…]+?(?:[。!?…]+|\.\s|$|(?=[(【]))")
"""A sentence, or what stands before a bracket."""
_ASIDE = re.compile(r"\W*(?:p\.?s|a/n|t/?[ln])(?![a-z])", re.I)
_BRACKETED = re.compile(r"[(【『\[].*[)】』\]]$")
_LEAD = re.compile(r"\w{4,8}(?=:)")
_SPEECH = re.compile(r"[“\"「‘']|.*[:]\s*[“「]")
_NO_LETTERS = re.compile(r"[\W\d_]+")


class Wording(NamedTuple):
    points: float
    topics: int
    ends: tuple[str, str]
    narrated: bool
    """It is speech, tells of someone, or is a game's message."""
    holds_story: bool
    """Sites also glue a notice onto a paragraph, which must then stay."""


def is_heading(line: str) -> bool:
    """A chapter's heading is content, even where its author begs for votes in it."""
    return len(line) < 80 and bool(_HEADING.match(line))


def has_chapters(text: str) -> bool:
    return len(_HEADING.findall(text, 0, 300_000)) > 2


def read_wording(passage: str) -> Wording:
    passage = unicodedata.normalize("NFKC", passage)
    line = _measured(passage)
    topics = int(line["topics"])
    if "@" in passage and not topics & PLAIN:
        topics &= ~ADDRESS  # Someone's signature.
    if topics & ADDRESS:
        passage = _ADDRESS.sub(" www ", passage).strip()
        line = _measured(passage)
    # Such as "Recommended:" before a list of other books, which may be any.
    lead = _LEAD.match(passage)
    is_led = bool(lead and topics & PLAIN and _cover(_measured(lead[0])) == 1)
    # In brackets, plain wording is a site's, and vague wording a game's within the story.
    bracketed, plain = _BRACKETED.match(passage), topics & (PLAIN | ADDRESS)
    is_aside = bool(is_led or _ASIDE.match(passage) or (bracketed and plain))
    narrated = bool(topics & STORY or _SPEECH.match(passage) or (bracketed and not is_aside))
    cover = _cover(line)
    points = (
        3.5 * cover
        + 0.4 * min(line["phrases"][NOTICE], 6)
        + 2 * bool(topics & PLAIN)
        + 1.5 * bool(topics & ADDRESS)
        + 0.75 * (is_aside + is_led)
        - 0.75 * passage.endswith(("。", "."))  # As narration does, and few notices.
        - 0.75 * bool(line["letters"] <= 14 and cover < 0.9 and not is_aside)  # Too short to tell.
        - 2.5 * narrated
    )
    letters = _NO_LETTERS.sub("", passage)
    size = _END * (1 + 2 * letters.isascii())
    ends = lead[0] if lead and is_led else letters[:size], letters[-size:]
    return Wording(float(points), topics, ends, narrated, not is_aside and _holds_story(passage))


def _measured(line: str) -> np.void:
    found: np.void = scan(line).lines()[0]
    return found


def _cover(line: np.void) -> float:
    """The share of its letters that are in telltale phrases."""
    return float(line["covered"][NOTICE] / max(1, line["letters"]))


def _holds_story(passage: str) -> bool:
    """Whether it opens or closes with a part that has nothing of a notice."""
    parts = _PART.findall(passage)
    ends = scan(f"{parts[0]}\n{parts[-1]}").lines() if len(parts) > 1 else ()
    return any(
        end["letters"] >= least and _cover(end) < 0.125
        for end, least in zip(ends, (2, 8), strict=False)
    )

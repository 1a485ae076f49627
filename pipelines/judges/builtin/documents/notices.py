"""The signs of what a site adds to a story: its address, its notices, begging and chapter links.

Recurring is no evidence by itself, since refrains and speakers' names recur too.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from purify.pipelines.core.lookalikes import fold
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    Flags,
    Measured,
    Suspects,
    counts_of,
    last_of,
    next_of,
)
from purify.pipelines.judges.builtin.documents.scan import NOTICE, STOP
from purify.pipelines.judges.builtin.documents.series import Series
from purify.pipelines.judges.builtin.documents.topics import ADDRESS, NOTICE_TOPICS, PLAIN

_WIDEST, _FAR = 500, 9
_FIGURES_IN_PROSE = 0.1
_END = 7
"""Variants of a notice, which name a chapter or a reader, share so many letters at either end."""
_MEMORABLE = ("letters", "digits", "gap", "symbols")
"""By these signs the forest would learn its few hundred examples by heart."""
_ADDRESS = re.compile(
    r"(?:https?://)?[a-z\d/-]{1,40}(?:(?:[.。点點]|[(\[](?:\.|dot|点|點)[)\]])[\w/-]{1,40}){1,4}"
    r"|\b(?:[a-z\d][ -/~·]{1,3}){5,40}[a-z]+",  # Spelled out, letter by letter.
    re.A,
)
_HEADING = re.compile(
    r"[^\w\n]{0,12}(?:正文\W*)?"
    r"(?:第\s*[\d零〇一二两兩三四五六七八九十百千]+\s*[章回节節卷话話]"
    r"|제\s*\d+\s*화|(?:chapter|глава|chương) (?:\d+|[ivxlc]+)\b)",
    re.I,
)
_FORMS = {
    "aside": re.compile(r"\W*(?:p\.?s|a/n|t/?[ln])(?![a-z])", re.I),
    "led": re.compile(r"\w{4,8}:"),
    "bracketed": re.compile(r"[(【『\[].*[)】』\]]$"),
    "speech": re.compile(r"[“\"「‘']|.*:\s*[“「]"),
    "narration": re.compile(r".*[。.]$"),
    "mail": re.compile(r".*\w@\w"),
    "disguised": re.compile(
        r".*(?:[a-z][\u0250-\u04ff\u1d00-\u1d7f]|[(\[]\.[)\]]|[a-z][\d~][a-z])"
    ),
    "remnant": re.compile(r"\w+\([\d, ]*\);$|(?:[^\w&]*&#?\w+;)+\W*$|[(第]{2}\d+/\d+[页頁)]{2}$"),
    "arrows": re.compile(r"[\W_]*[<>←→«»][\W_]*$"),
    "ornament": re.compile(r"[-=*_~.·•#—–─━\s]*$|(\W)(?:\1|\s){2,}$"),
}
_PART = re.compile(r".+?(?:[。！？!?…]+|\.{3,}|\.\s|$|(?=[(（【\[]))")
"""A sentence, or what stands before a bracket."""
_NO_LETTERS = re.compile(r"[\W\d_]+")


def notices(text: Measured) -> Suspects:
    if not text.scan.topics & NOTICE_TOPICS:
        return NONE
    lines, cover = text.lines, text.cover(NOTICE)
    plain, addressed = text.about(PLAIN), text.about(ADDRESS)
    worded = plain | (addressed & (lines["links"] == 0))
    worded |= (cover >= 0.2) & ((lines["phrases"][:, NOTICE] > 1) | text.about(topics.ADS))
    worded &= text.width <= _WIDEST
    headings = _chapter_headings(text)
    serial = headings.sum() > 2
    if not (serial or worded.any()) or (figures := _figures(text, ~worded)) > _FIGURES_IN_PROSE:
        return NONE
    # The lines that recur beside a notice or a heading may be links, or the rest of its sentence.
    loose = worded | ((text.rewordings > 2) & (text.width <= _WIDEST) & (lines["letters"] > 1))
    is_escaped = lines["opener"] == ord("&")
    loose |= is_escaped | (lines["letters"] + lines["digits"] == 0)
    above, below = last_of(~loose | headings), next_of(~loose | headings)
    between = np.append(headings, serial)[below] | (headings[above] & (above >= 0))
    notice = cover * worded * (plain | addressed)
    beside = np.maximum(np.append(0, notice[:-1]), np.append(notice[1:], 0))
    is_part = (text.wrapped | np.append(text.wrapped[1:], False)) & (cover > 0)
    suspect = worded | (loose & (between | (cover > 0.1) | is_escaped) & serial)
    rows = np.flatnonzero((suspect | ((beside > 0.2) & (loose | is_part))) & ~headings)
    if not len(rows):
        return NONE
    texts = [unicodedata.normalize("NFKC", text.text(row)[:_WIDEST]) for row in rows.tolist()]
    letters = [_NO_LETTERS.sub("", line) or line for line in texts]
    starts, ends = np.array([_ends(each) for each in letters]).T
    kin = Series(
        text, rows, np.asarray(np.where(counts_of(starts) >= counts_of(ends), starts, ends))
    )
    address = np.zeros(len(rows))
    for index in np.flatnonzero(addressed[rows]).tolist():
        address[index] = sum(map(len, _ADDRESS.findall(fold(texts[index])))) / len(texts[index])
    torn = text.wrapped & np.append(False, lines["last"][:-1] != STOP)
    forms = {
        name: np.array([bool(form.match(line)) for line in texts]) for name, form in _FORMS.items()
    }
    # Bracketed text with no clear site wording may be a game's message within the story.
    in_game = forms["bracketed"] & ~(plain | addressed)[rows]
    blatant = plain & (cover > 0.4)
    signs = {
        **{name: sign for name, sign in text.shape_of(rows).items() if name not in _MEMORABLE},
        **kin.spacing(),
        **forms,
        "narrated": in_game | forms["speech"] | text.about(topics.STORY)[rows],
        "plain": plain[rows],
        "rest_of_notice": (torn * np.append(0, notice[:-1]))[rows],
        "start_of_notice": np.append((torn * notice)[1:], 0)[rows],
        **{name: text.about(topics.bits(name))[rows] for name in ("site", "begging", "chapter")},
        **{name: text.about(topics.bits(name))[rows] for name in ("story", "ads", "address")},
        "cover": cover[rows],
        "cover_with_address": cover[rows] + address,
        "phrases": lines["phrases"][rows, NOTICE],
        "address_share": address,
        "copies": text.rewordings[rows],
        "between": between[rows],
        "kin_between": kin.mean(between[rows]),
        "beside": beside[rows],
        "kin_beside": kin.mean(beside[rows]),
        "goes_on": torn[rows],
        "breaks_off": np.append(torn[1:], False)[rows],
        "serial": serial,
        "to_chapters": kin.size / (headings.sum() + 1) * serial,
        "figures": figures,
        "other_notices": (blatant.sum() - blatant[rows]).clip(max=_FAR),
        "cited": np.sum(addressed & (text.rewordings < 3) & ~plain) / (addressed.sum() + 1),
    }
    return Suspects(rows, signs)


def spare_loose_ends(suspects: Suspects, chances: Floats, bar: float) -> None:
    """The rest of a wrapped sentence goes only if its start does."""
    is_rest = np.asarray(suspects.signs["rest_of_notice"]) > 0
    chances[1:][is_rest[1:] & (chances[:-1] <= bar)] *= bar


def holds_story(text: Measured, row: int) -> bool:
    """Whether the line has story text beside a notice. Such a line always stays."""
    line = text.text(row)
    parts = _PART.findall(line)
    if len(parts) < 2 or text.copies[row] > 2 or _FORMS["aside"].match(line):
        return False
    if _FORMS["bracketed"].match(unicodedata.normalize("NFKC", line)):
        return False
    ends = topics.scan(f"{parts[0]}\n{parts[-1]}").lines()
    has_notice = ends["topics"] & (PLAIN | ADDRESS) != 0
    bare = (4 * ends["covered"][:, NOTICE] < ends["letters"]) & ~has_notice
    return bool((bare & (ends["letters"] >= (2, 8)[: len(ends)])).any())


def _ends(letters: str) -> tuple[int, int]:
    size = _END * (1 + 2 * letters.isascii())
    return hash(letters[: size if size > _END else 4]), hash(letters[-size:])


def _chapter_headings(text: Measured) -> Flags:
    """A chapter's heading is content, even where its author begs for votes in it."""
    found = np.isin(text.lines["opening"], _heading_words()) & (text.width < 160)
    rows = np.flatnonzero(found)
    found[rows] = [bool(_HEADING.match(text.text(row))) for row in rows.tolist()]
    return found


@cache
def _heading_words() -> np.ndarray:
    return topics.scan("第\n正\n제\nchapter\nглава\nchương").lines()["opening"]


def _figures(text: Measured, rows: Flags) -> float:
    """The share of digits and symbols: small in a story, and 1 for a log or a table."""
    lines = text.lines[rows]
    width = lines["width"].sum()
    fresh = (text.rewordings[rows] <= 2) & (2 * lines["letters"] > lines["width"])
    if width < 100 or 2 * lines["width"][fresh].sum() < width or 150 * lines["stops"].sum() < width:
        return 1
    return float((lines["digits"].sum() + 3 * lines["symbols"].sum()) / width)

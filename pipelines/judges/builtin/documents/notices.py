"""The signs of what a site adds to a story: its address, its notices, begging and chapter links.

Recurring is no evidence by itself, since refrains and speakers' names recur too.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from purify.pipelines.core.lookalikes import fold
from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    Measured,
    Rows,
    Suspects,
    chance,
    counts_of,
    last_of,
    next_of,
)
from purify.pipelines.judges.builtin.documents.ngrams import CREDIT, NOTICE, PLEA, WIDEST
from purify.pipelines.judges.builtin.documents.scan import STOP
from purify.pipelines.judges.builtin.documents.series import Series

_HINTED, _BLATANT = -2.5, 3
"""The log odds below which a line's wording is no sign of a notice, and above which it is plain."""
_FEW_ROWS, _FAR = 20, 9
_FIGURES_IN_PROSE = 0.1
_END = 7
"""Variants of a notice, which name a chapter or a reader, share so many letters at either end."""
_ADDRESS = re.compile(
    r"(?:https?://)?[a-z\d/-]{1,40}(?:(?:[.。点點]|[(\[](?:\.|dot|点|點)[)\]])[\w/-]{1,40}){1,4}"
    r"|\b(?:[a-z\d][ -/~·]{1,3}){5,40}[a-z]+",  # Spelled out, letter by letter.
    re.A,
)
_MAIL = re.compile(r"\w@\w", re.A)
_HEADING = re.compile(
    r"[^\w\n]{0,12}(?:正文\W*)?"
    r"(?:第\s*[\d零〇○一二两兩三四五六七八九十百千]+\s*[章回节節卷话話]"
    r"|제\s*\d+\s*화|(?:chapter|глава|chương) (?:\d+|[ivxlc]+)\b)",
    re.I,
)
_ASIDE = re.compile(r"\W*(?:p\.?s|a/n|t/?[ln])(?![a-z])|[(【『\[].*[)】』\]]$", re.I)
_FORMS = {
    "speech": re.compile(r"[“\"「‘']|.*:\s*[“「]"),
    "narration": re.compile(r".*。$"),
    "disguised": re.compile(
        r".*(?:[a-z][\u0250-\u04ff\u1d00-\u1d7f]|[(\[]\.[)\]]|[a-z][\d~。][a-z]|(?:\w[~^*/|#@&_\\]){3})"
    ),
    "remnant": re.compile(r"\w+\([\d, ]*\);$|(?:[^\w&]*&#?\w+;)+\W*$|[(第]{2}\d+/\d+[页頁)]{2}$"),
    "symbols": re.compile(r"[^\w\[\](){}\"'“”「」,.:;!?。]+$"),
    "ornament": re.compile(r"[-=*_~.…·•#—–─━\s]*$|(\W)(?:\1|\s){2,}$"),
}
_PART = re.compile(
    r".+?(?:[。！？!?…]+|\.{3,}|(?<!\d)\.(?:\s|(?=[A-Z][a-z]))|[)）】\]]|$|(?=[(（【\[])"
    r"|\.[a-z]{2,4}(?=[\u4e00-\u9fff]{3}))"
)
"""A sentence, what stands in brackets or beside them, or what an address ends."""
_SPEECH = re.compile(r"[“「\"][^”」\"]*[。！？….!?][”」\"].")
"""What someone says, with more after it. It is often too short to be told by its wording."""
_NO_LETTERS = re.compile(r"[\W\d_]+")


def notices(text: Measured) -> Suspects:
    if text.is_log:
        return NONE
    lines, odds, addressed = text.lines, text.odds[:, NOTICE], text.about(topics.ADDRESS)
    worded = (odds > 0) | (addressed & (lines["links"] == 0))
    if not (worded.any() or len(text) > _FEW_ROWS):
        return NONE
    worded |= (odds > _HINTED) & (text.rewordings > 1)
    worded &= (lines["letters"] > 1) & (text.width <= WIDEST)
    headings = _chapter_headings(text)
    serial = headings.sum() > 2
    # A text with no chapters may be an article, which can quote a plea or cite an address.
    is_plain = odds > (text.odds[:, PLEA:].max(axis=1) + 1).clip(_BLATANT)
    worded &= serial | (text.rewordings > 2) | is_plain
    if not (serial or worded.any()) or _figures(text, ~worded) > _FIGURES_IN_PROSE:
        return NONE
    # The lines that recur beside a notice or a heading may be links, or the rest of its sentence.
    loose = worded | ((text.rewordings > 2) & (text.width <= WIDEST) & (lines["letters"] > 1))
    is_escaped = lines["opener"] == ord("&")
    loose |= is_escaped | (lines["letters"] + lines["digits"] == 0)
    above, below = last_of(~loose | headings), next_of(~loose | headings)
    between = np.append(headings, serial)[below] | (headings[above] & (above >= 0))
    notice = chance(odds) * worded
    beside = np.maximum(np.append(0, notice[:-1]), np.append(notice[1:], 0))
    torn = text.wrapped & np.append(False, lines["last"][:-1] != STOP)
    suspect = worded | (loose & (between | is_escaped) & serial)
    suspect |= (beside > 0.5) & (loose | torn | np.append(torn[1:], False))
    for row in np.flatnonzero(suspect & addressed & ~is_plain).tolist():
        suspect[row] = not _MAIL.search(text.text(row))  # A signature, or a changelog's entry.
    if not len(rows := np.flatnonzero(suspect & ~headings)):
        return NONE
    texts = [unicodedata.normalize("NFKC", text.text(row)[:WIDEST]) for row in rows.tolist()]
    starts, ends = np.array([_ends(_NO_LETTERS.sub("", line) or line) for line in texts]).T
    kin = Series(text, rows, np.choose(counts_of(starts) < counts_of(ends), [starts, ends]))
    address = np.zeros(len(rows))
    for index in np.flatnonzero(addressed[rows]).tolist():
        address[index] = sum(map(len, _ADDRESS.findall(fold(texts[index])))) / len(texts[index])
    once, blatant = text.rewordings < 3, np.unique(lines["wording"][odds > _BLATANT])
    signs = {
        **{name: [bool(form.match(line)) for line in texts] for name, form in _FORMS.items()},
        "odds": odds[rows].clip(_HINTED - 1),
        "as_plea": (text.odds[:, PLEA] - odds.clip(0))[rows].clip(0),
        "weakest_end": weakest_ends(text, rows),
        "other_notices": min(len(blatant), _FAR) - np.isin(lines["wording"][rows], blatant),
        "usual": (notice[once].sum() - (notice * once)[rows]) / (once.sum() + 20),
        "address": address,
        "is_aside": (address == 0) & [bool(_ASIDE.match(line)) for line in texts],
        "cited": np.mean((once & addressed & (odds < 0))[rows]) * (addressed & ~between)[rows],
        "width": text.width[rows],
        "count": kin.size,
        "between": kin.mean(between[rows]),
        "beside": kin.mean(beside[rows]),
        "goes_on": torn[rows],
        "rest_of_notice": (torn * np.append(0, notice[:-1]))[rows],
        "start_of_notice": np.append((torn * notice)[1:], 0)[rows],
    }
    return Suspects(rows, signs)


def spare_loose_ends(suspects: Suspects, chances: Floats, bar: float) -> None:
    """The rest of a wrapped sentence goes only if its start does."""
    rows, signs = suspects
    is_rest = np.asarray(signs["goes_on"]) & (np.asarray(signs["count"]) < 3)
    chances[is_rest & ~np.isin(rows - 1, rows[chances > bar])] *= bar


def weakest_ends(text: Measured, rows: Rows) -> Floats:
    """How little like junk each row's first or last sentence is, if it has several.

    A low figure tells of a notice that was glued to the text's own words.
    """
    found, ends = np.full(len(rows), _FAR, np.float32), []
    for index, row in enumerate(rows.tolist()):
        parts = _PART.findall(line := text.text(row))
        if len(parts) > 1 and text.copies[row] < 3 and not _ASIDE.match(fold(line)):
            ends += [(index, parts[0], 2), (index, parts[-1], 3 if line.endswith("。") else 8)]
            if _SPEECH.match(line):
                found[index] = -_FAR
    if ends:
        owners, texts, least = map(np.array, zip(*ends, strict=True))
        own = Measured(topics.scan("".join(f".{part}\n" for part in texts)), "\n", text.wording)
        counts = (own.lines["letters"] >= least) & ~own.about(topics.ADDRESS)
        np.minimum.at(found, owners[counts], own.odds[counts, :CREDIT].max(axis=1))
    return found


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

"""Finds a PDF's headers, footers, page numbers and stamps, by where they stand and recur.

A line must be set off from the body, with nothing but other such lines between it and the edge.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from purify.pipelines.core.file_layout import Box

_MARGIN, _NARROW_MARGIN = 0.2, 0.085
"""How far in from the edge a header may lie; the second is for turned text or weak evidence."""
_SAME_HEIGHT = 0.012
_SET_OFF, _WELL_SET_OFF = 0.45, 0.9
_LARGE = 1.2
_ROMAN = r"(?=[ivxlc])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_NUMBER = re.compile(rf"\d{{1,9}}|\b(?=[ivxlc]+\b){_ROMAN}(?<=\w)\b")
_PAGE_WORD = r"(?:page|p\.|pg\.?|seite|página|pagina|strona|стр\.?|страница|第)"
_PAGE_NUMBER = re.compile(
    rf"[-–—·\[( ]*{_PAGE_WORD}? ?(?:(?:\d{{1,2}}|[a-z])[-–])?(?:\d{{1,4}}|{_ROMAN}) ?[页頁]?"
    r"(?:[ ,，]*(?:/|of|von|de|sur|di|из|/? ?共) ?\d{1,5} ?[页頁]?)?[-–—·\]) ]*"
)
_SAYS_PAGE = re.compile(rf"{_PAGE_WORD} ?\d+ ?(?:of|von|de|/|[页頁][ ,，/]*共) ?\d")
_BESIDE_NUMBER = re.compile(r"\d{1,4}\t[^\t]+|[^\t]+\t\d{1,4}|(?:[^\t]+\t){1,2}\d+ ?/ ?\d+")
_STAMP = re.compile(
    r"arxiv:\d|(?:bio|med)rxiv preprint|(?:this content )?downloaded (?:from|by|on)\b"
    r"|digiti[sz]ed by\b|scanned (?:by|with)\b|authorized licensed use|electronic copy available"
    r"|all use subject to http|\d+/\d+/\d+,? \d+:\d\d(?: [ap]m)?\t|case [\d:]+-\w+-\d+.* page \d"
    r"|.{0,8}扫描全能王"
)
_NOTE_OR_CAPTION = re.compile(r"[*†‡]|(?:fig(?:ure|\.)|table|source|notes?|图|表)[ :：]?[\d:： ]")
_FOOTNOTE = re.compile(r"[\d①-⑳]{1,3} ?[^\W\d][^\t]*")
_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}


class _Line(NamedTuple):
    number: int
    text: str
    """In lower case."""
    is_capitals: bool
    box: Box
    is_top: bool
    reach: float
    """From the edge to its inner side."""


def find_in_margins(
    lines: Sequence[str], boxes: Mapping[int, Box]
) -> tuple[dict[int, str], list[int]]:
    """The proven lines with their reasons, and those that merely stand where a header would."""
    outer = []
    for number, box in boxes.items():
        is_top = box.top + box.bottom < 1
        reach = box.bottom if is_top else 1 - box.top
        if reach < _MARGIN and box.angle % 90 == 0:
            text = lines[number - 1].strip()
            is_capitals = max(text.split("\t"), key=len).isupper()
            outer.append(_Line(number, text.lower(), is_capitals, box, is_top, reach))
    pages = len({box.page for box in boxes.values()})
    found = {line.number for line in outer if _is_plainly_marginal(line)}
    proven = found | {line.number for line in outer if _speaks_for_itself(line, pages)}
    proven.update(_recurring(outer, pages))
    found.update(_from_the_edge(outer, proven))
    proven = found | set(_in_proven_places(outer, found, pages))
    proven.update(_of_lone_page(outer, found) if pages == 1 else ())
    found.update(_from_the_edge(outer, proven))
    reasons = {line.number: _reason(line) for line in outer if line.number in found}
    return reasons, [line.number for line in outer if _stands_apart(line) and line.reach < 0.12]


def _reason(line: _Line) -> str:
    if _PAGE_NUMBER.fullmatch(line.text):
        return "page number"
    if _is_stamp(line) or (line.box.angle and not line.box.is_artifact):
        return "stamp"
    return "running header" if line.is_top else "running footer"


def _stands_apart(line: _Line) -> bool:
    box = line.box
    return not (box.depth or box.angle) and box.gap >= _WELL_SET_OFF and box.size < _LARGE


def _is_stamp(line: _Line) -> bool:
    """By its wording, though a sentence of the body may start alike."""
    box = line.box
    is_apart = box.angle or box.size < 0.95 or box.size > _LARGE or box.gap >= _WELL_SET_OFF
    is_short = len(line.text) < 400
    return bool(is_apart and is_short and line.reach < 0.13 and _STAMP.match(line.text))


def _is_plainly_marginal(line: _Line) -> bool:
    """Whether the line is junk on its own evidence, even with no gap between it and the body."""
    text, box = line.text, line.box
    if _is_stamp(line) or (box.is_artifact and line.reach < _NARROW_MARGIN and box.size < _LARGE):
        return True
    if box.angle or box.depth or box.size >= 1.5:
        return False
    if _SAYS_PAGE.search(text) and len(text) < 120 and not text.endswith("."):
        return line.reach < 0.13
    # Old books set a header close above the text, and OCR misreads it otherwise on each page.
    cells = text.split("\t")
    is_numbered = len(cells) in (2, 3) and (cells[0].isdigit() or cells[-1].isdigit())
    is_wide = box.right - box.left > 0.35
    return box.is_scanned and line.is_top and is_wide and is_numbered and line.is_capitals


def _speaks_for_itself(line: _Line, pages: int) -> bool:
    """Whether a line that is set off from the body is junk without recurring on another page."""
    text, box = line.text, line.box
    if box.is_artifact and line.reach < 0.12 and not box.angle:
        return box.size < _LARGE or bool(_PAGE_NUMBER.fullmatch(text))
    if not _stands_apart(line):
        return False
    if _PAGE_NUMBER.fullmatch(text):
        # A title page ends with its year, and a chapter may start with its number.
        is_year = re.fullmatch(r"(?:19|20)\d\d", text)
        is_placed = not line.is_top or box.left > 0.7
        return not is_year and (line.reach < _NARROW_MARGIN or (pages < 3 and is_placed))
    is_wide = box.right - box.left > 0.35 and (line.is_top or line.reach < _NARROW_MARGIN)
    is_heading = box.is_bold and line.reach > _NARROW_MARGIN
    is_plain = box.size < 1.05 and not (is_heading or box.is_landscape)
    return pages < 4 and is_wide and is_plain and bool(_BESIDE_NUMBER.fullmatch(text))


class _Likeness(NamedTuple):
    is_top: bool
    words: str | None
    """The line less its page number.

    None if the number stands alone, so that the words may differ.
    """
    offset: int | None = None
    """From the page's place in the file to its printed number, if the line holds that."""


def _recurring(outer: list[_Line], pages: int) -> Iterator[int]:
    """The same words at the same height, but for a number that keeps step with the pages."""
    alike = defaultdict(list)
    for line in outer:
        for likeness in () if _NOTE_OR_CAPTION.match(line.text) else _likenesses(line):
            alike[likeness].append(line)
    for likeness, lines in alike.items():
        for group in _at_one_height(lines) if len(lines) > 1 else ():
            if _is_running(group, likeness, pages):
                yield from (line.number for line in group)


def _likenesses(line: _Line) -> Iterator[_Likeness]:
    text, box = line.text, line.box
    yield _Likeness(line.is_top, "".join(text.split()))
    numbers = list(_NUMBER.finditer(text))
    for found in numbers if len(numbers) <= 8 else numbers[:4] + numbers[-4:]:
        offset = _value(found[0]) - box.page
        rest = text[: found.start()] + text[found.end() :]
        yield _Likeness(line.is_top, "".join(rest.split()), offset)
        is_own_cell = found[0] in text.split("\t") and text.count("\t") < 4
        is_at_end = line.is_top and (found.start() == 0 or found.end() == len(text))
        if (is_own_cell or is_at_end) and not (box.depth or box.is_landscape):
            yield _Likeness(line.is_top, None, offset)


def _is_running(group: list[_Line], likeness: _Likeness, pages: int) -> bool:
    on = sorted({line.box.page for line in group})
    if len(on) < 2 or all(each.box.angle and each.reach > _NARROW_MARGIN for each in group):
        return False  # A chart's axis is turned too.
    line = group[len(group) // 2]
    text, box, share = line.text, line.box, len(on) / pages
    near = sum(later - page <= 2 for page, later in pairwise(on))
    counts, is_number = likeness.offset is not None, bool(_PAGE_NUMBER.fullmatch(text))
    is_everywhere = share >= 0.8 and len(on) > 2
    is_heading = box.is_bold and counts and "\t" not in text
    if counts and is_number:
        return box.size < 2 or len(on) > 3
    if likeness.words is None:
        return near > 1 and share > 0.4 and box.size < _LARGE and not is_heading
    gap = min(each.box.gap for each in group)
    tabs = median_low(each.text.count("\t") for each in group)
    if not counts and tabs and (tabs > 2 or median_low(each.box.gap for each in group) < 1.3):
        return False  # The head of a table that goes on for pages.
    if not line.is_top and _FOOTNOTE.fullmatch(text):
        return share >= 0.4 and len(on) > 2  # "7 Ibid." may be followed by "8 Ibid."
    if box.is_landscape:  # Slides repeat their titles and sources.
        if line.is_top and box.size > 0.9:
            return is_everywhere and len(on) > 3 and box.size < _LARGE
        return counts or share >= 0.5
    if box.size >= _LARGE:
        return is_everywhere and (line.reach < _NARROW_MARGIN or not line.is_top)
    if is_number or sum(map(str.isalpha, text)) < 2:
        return is_everywhere
    if line.reach < _NARROW_MARGIN:
        return near > 0 or share >= 0.3
    # Further in, a heading or a line of code may recur by chance.
    is_local = counts or (gap >= _WELL_SET_OFF and near > 1 and not box.depth)
    return not is_heading and (share >= 0.4 or (near > 0 and is_local))


def _in_proven_places(outer: list[_Line], found: set[int], pages: int) -> Iterator[int]:
    """Lines that stand where most pages have a proven header. A header may change by chapter."""
    for is_top in (True, False):
        own = [line for line in outer if line.is_top == is_top and not line.box.angle]
        rows = {(e.box.page, e.box.depth): e.box for e in own if e.number in found}
        for line in own:
            beside = rows.get((line.box.page, line.box.depth))
            is_set_off = line.box.gap >= _WELL_SET_OFF and not line.box.is_landscape
            is_level = beside and abs(beside.bottom - line.box.bottom) < _SAME_HEIGHT / 2
            if is_level and is_set_off and line.box.size < _LARGE and line.reach < 0.15:
                yield line.number
        for group in _at_one_height(own):
            known = [line for line in group if line.number in found]
            has_words = sum(not _PAGE_NUMBER.fullmatch(line.text) for line in known) > 1
            if len(known) >= max(2, 0.3 * pages, 0.5 * len(group)):
                for line in filter(_stands_apart, group):
                    is_note = _NOTE_OR_CAPTION.match(line.text) or (
                        line.box.is_landscape and is_top
                    )
                    if _PAGE_NUMBER.fullmatch(line.text) or (has_words and not is_note):
                        yield line.number


def _of_lone_page(outer: list[_Line], found: set[int]) -> Iterator[int]:
    """A page from amid a longer work has no title, so a small line at its top is a header."""
    numbers = (_NUMBER.findall(line.text) for line in outer if line.number in found)
    if any(len(each) == 1 and _value(each[0]) > 1 for each in numbers):
        for line in filter(_stands_apart, outer):
            box, is_high = line.box, line.is_top and line.reach < _NARROW_MARGIN
            is_small = box.size <= 1 and len(line.text) < 100 and not box.is_landscape
            if is_high and is_small and box.gap > 1.5 and not _NOTE_OR_CAPTION.match(line.text):
                yield line.number


def _from_the_edge(outer: list[_Line], proven: set[int]) -> Iterator[int]:
    """Of the proven lines, those in the margin itself: from the edge up to a gap."""

    def margin(line: _Line) -> tuple[int, bool, int]:
        return line.box.page, line.is_top, line.box.angle

    for _, lines in groupby(sorted(outer, key=lambda e: (margin(e), e.box.depth)), margin):
        waiting: list[int] = []
        is_open = True
        for _, together in groupby(lines, lambda line: line.box.depth):
            row = list(together)
            own = [line for line in row if line.number in proven]
            is_edge = row[0].reach < _NARROW_MARGIN
            yield from (e.number for e in own if is_edge and _PAGE_NUMBER.fullmatch(e.text))
            # A stamp that could not be proven may lie outside a header.
            is_open &= bool(own) or row[0].reach < _NARROW_MARGIN / 1.5
            waiting += [line.number for line in own if is_open]
            if own and (own[0].box.gap >= _SET_OFF or own[0].reach < _NARROW_MARGIN / 1.5):
                yield from waiting
                waiting = []


def _at_one_height(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """Groups of lines of about the same size and at about the same height."""
    for sized in _clusters(lines, lambda line: line.box.size, 0.12):
        yield from _clusters(sized, lambda line: line.reach, _SAME_HEIGHT)


def _clusters(
    lines: Iterable[_Line], measure: Callable[[_Line], float], width: float
) -> list[list[_Line]]:
    clusters: list[list[_Line]] = []
    for line in sorted(lines, key=measure):
        if not clusters or measure(line) - measure(clusters[-1][0]) > width:
            clusters.append([])
        clusters[-1].append(line)
    return clusters


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [_VALUES[letter] for letter in number]
    return sum(-one if one < following else one for one, following in pairwise([*values, 0]))

"""Weighs the evidence against each stretch of a text that could be an ad."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from purify.pipelines.core.cuts import Cut, joined
from purify.pipelines.judges.trimming import addresses
from purify.pipelines.judges.trimming.insertions import (
    is_punctuated,
    recurring_units,
    slipped_phrases,
)
from purify.pipelines.judges.trimming.recurrence import Lines, Place, widened
from purify.pipelines.judges.trimming.spans import (
    BRACKETS,
    GAME,
    NARRATION,
    Line,
    Span,
    follows_sentence,
    is_spoken,
    with_punctuation,
    with_spaces,
)
from purify.pipelines.judges.trimming.story import is_story
from purify.pipelines.judges.trimming.words import HAN, TELLING, Kind, sign, simplify

TRIM = "trim"
"""The name under which these cuts are reported."""
_IS_HAN = re.compile(f"[{HAN}]")
_ENOUGH = 4
_RECURRING = 3
_LINK = re.compile(r"(?:\]\(|[<=@`/\w]|=[\"']|[a-z0-9]\.(?=\w))$", re.ASCII)
_LOOSE = re.compile(r"[^。!?….“”「」\"]{0,40}\w *")
_INTRODUCED = re.compile(
    r"(?:\b(?:at|on|to|of|from|see|visit|is|was|[a-z]{2,}ed|into|and|or|the)|[是为叫在了]"
    r"|打开|输入|敲下|[写印]着|登[录陆]|访问|网[址站]|域名,?)[ :(“\"]*$"
)


def find_ads(lines: Sequence[str], *, in_story: bool = False) -> list[Cut]:
    """`lines` have no line ends. `in_story` says that they are known to be of a story."""
    numbered = enumerate(lines, 1)
    simple = {n: simplify(line) for n, line in numbered if line.strip()}
    in_story = in_story or is_story("\n".join(lines[number - 1] for number in simple))
    suspects = {n: Line(lines[n - 1], line) for n, line in simple.items() if sign().search(line)}
    copies = defaultdict(list)
    for place in _worded_ads(suspects, in_story):
        copies[simple[place.line][place.start : place.end]].append(place)
    places = [place for same in copies.values() for place in widened(simple, same)]
    if in_story:
        places += [*recurring_units(simple), *slipped_phrases(simple)]
    if is_punctuated(simple):
        places = [_with_tail(simple, place) for place in places]
    cuts = joined(Cut(*place, TRIM) for place in places)
    for complete in (with_punctuation, with_spaces):
        cuts = joined(Cut(n, *complete(simple[n], start, end), by) for n, start, end, by in cuts)
    return cuts


def _with_tail(lines: Lines, place: Place) -> Place:
    """An ad that follows the paragraph's last stop takes the loose words after it."""
    line = lines[place.line]
    is_tail = follows_sentence(line, place.start) and _LOOSE.fullmatch(line, place.end)
    if is_tail and not NARRATION.search(line, place.end):
        return place._replace(end=len(line.rstrip()))
    return place


def _worded_ads(lines: dict[int, Line], in_story: bool) -> Iterator[Place]:
    spans = [(number, line, span) for number, line in lines.items() for span in line.spans()]
    counts = Counter(key for _, line, span in spans for key in _telling(line, span))
    for number, line, span in spans:
        recurs = in_story and max(counts[key] for key in _telling(line, span)) >= _RECURRING
        if _points(line, span, in_story, recurs) >= _ENOUGH:
            yield Place(number, span.start, span.end)


def _telling(line: Line, span: Span) -> set[str]:
    """Without the symbols in them, which a site may vary."""
    telling = (line.simple[start:end] for start, end, kind in span.words if kind in TELLING)
    return {re.sub(r"[\W_]", "", each) for each in telling}


def _points(line: Line, span: Span, in_story: bool, recurs: bool) -> float:
    simple, (start, end, words) = line.simple, span
    kinds = Counter(kind for kind, _ in {(kind, simple[a:b]) for a, b, kind in words})
    found = [word for word in words if word.kind is Kind.ADDRESS]
    if any(
        _LINK.search(simple, max(a - 3, 0), a) and simple[a : a + 3] != "www" for a, _, _ in found
    ):
        return 0  # It is part of a link, a mail address or a longer name.
    disguise = max((addresses.disguise(line.text[a:b]) for a, b, _ in found), default=0)
    is_bookish = any(addresses.is_bookish(simple[a:b]) for a, b, _ in found)
    address = bool(found) + 2.5 * disguise + 1.5 * is_bookish
    wording = 2 * (kinds[Kind.SLOGAN] + kinds[Kind.SITE]) + min(0.5 * kinds[Kind.TOPIC], 1.5)
    if kinds[Kind.GARBLED]:
        wording += 3 if sign().search(re.sub(r"\W", "", simple[start:end])) else 1.5
    wide_start, wide_end = with_punctuation(simple, start, end)
    is_introduced = _INTRODUCED.search(simple, max(start - 12, 0), start)
    is_apart = not is_introduced and _stands_apart(simple, wide_start, wide_end)
    if not in_story:
        # Outside a story, addresses and appeals are often the text's own, so ask for more.
        return address + wording / 2 + is_apart - 2 if found else wording + is_apart - 3
    if not found and GAME.search(simple, wide_start, wide_end):
        return 0
    points = address + wording + (2 if found else 1) + is_apart
    # A story may be about sites and authors. So what stands once, undisguised, must look glued in.
    if not (recurs or disguise or kinds[Kind.GARBLED]):
        if not is_apart:
            is_quoted = is_introduced or simple[wide_start - 1 : wide_start] == ":"
            points -= 2.5 * bool(is_quoted) + (not found) + kinds[Kind.OTHER] / 2
        elif wording == 2 and not found and simple[wide_end - 1] in "。!?,":
            points -= 1
    if not found and simple[start:end].isascii():
        # English slogans are made of everyday words, so it takes a whole sentence of them.
        points = points - 1 if is_apart else 0
    if not (found or is_apart):
        points -= 1.5 / max(kinds[Kind.SLOGAN], 1)  # The story may be about such things.
    if len(words) == 1 and is_introduced and line.text[start:end].isascii():
        return points - 1.5
    if recurs and (found or is_apart):
        return points + 1
    return points - (0.5 if found else 2) * is_spoken(simple, wide_start)


def _stands_apart(simple: str, start: int, end: int) -> bool:
    """Whether it is in brackets, or between sentences and no part of one."""
    if simple[start] in BRACKETS and simple[end - 1] in BRACKETS.values():
        return True
    is_closed = not simple[end:].strip() or follows_sentence(simple, end)
    opens = not simple[:start].strip() and not simple.isascii()
    if not (opens or follows_sentence(simple, start)):
        return False
    # It also stands apart if Chinese resumes after Latin letters, without referring to them.
    resumes = _IS_HAN.search(simple, end, end + 3) and not _IS_HAN.match(simple, end - 1)
    return is_closed or bool(resumes and simple[end] not in "是的上这里")

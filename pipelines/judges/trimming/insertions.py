"""Finds the ads whose words are not known, by how they recur and where they stand.

Names, speech tags and catchphrases recur as much as ads do, so recurrence alone is never enough.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from purify.pipelines.judges.trimming.recurrence import Lines, Place, shared_sides
from purify.pipelines.judges.trimming.spans import (
    BRACKETS,
    GAME,
    NARRATION,
    follows_sentence,
    is_spoken,
)
from purify.pipelines.judges.trimming.words import HAN, TELLING, Kind, words_of

_LEAST_COPIES = 3
_SLIPPED_LINES, _SLIPPED_SHARE = 8, 0.08
_SAMPLED_LINES, _SAMPLED_CHARACTERS, _TRIED = 300, 600, 300
_NO_LETTER = re.compile(r"[\W\d_]+")
_IS_HAN = re.compile(f"[{HAN}]")
_BRACKETED = "|".join(rf"\{a}[^\{a}\{b}]{{2,200}}\{b}" for a, b in BRACKETS.items())
_UNIT = re.compile(rf"{_BRACKETED}|(?:[^。!?…“”「」\"(\[【.]|\.(?=[a-z0-9]))+[。!?….]*")
"""A bracket, a sentence, or what trails after the last one."""
_CLOSED = re.compile(r"[。!?….,;:、”」』\"'’)\]】》~—_*-]\s*$")
_STOP = re.compile(r"[。!?”」]|\. ")
_TO_THE_READER = re.compile("您.*[书读章站]|[书读章站].*您")


def is_punctuated(lines: Lines) -> bool:
    """Whether its lines are paragraphs, so that one which ends without a stop is odd."""
    ends = (line[-16:] for line in lines.values())
    return sum(bool(_CLOSED.search(end) or _STOP.search(end)) for end in ends) >= 0.7 * len(lines)


def recurring_units(lines: Lines) -> Iterator[Place]:
    """The copies of each bracket, sentence or tail that recurs and is no part of the story."""
    units = defaultdict(list)
    for number, line in lines.items():
        for found in _UNIT.finditer(line):
            if 3 <= len(letters := _NO_LETTER.sub("", found[0])) <= 200:
                start = found.end() - len(found[0].lstrip())
                units[letters].append(Place(number, start, start + len(found[0].strip())))
    punctuated = is_punctuated(lines)
    for copies in units.values():
        if len(copies) < _LEAST_COPIES or len({lines[n] for n, _, _ in copies}) < _LEAST_COPIES:
            continue
        number, start, end = copies[0]
        unit = lines[number][start:end]
        if NARRATION.search(unit) or GAME.search(unit):
            continue
        trails = punctuated and _mostly(lines, copies, _trails)
        if trails or (_is_of_a_site(unit) and not _mostly(lines, copies, _in_speech, 0.5)):
            yield from copies


def slipped_phrases(lines: Lines) -> Iterator[Place]:
    """The copies of each phrase that a site has put into a large share of the sentences."""
    least = max(_SLIPPED_LINES, _SLIPPED_SHARE * len(lines))
    if len(lines) < least:
        return
    text, seen = "\n".join(lines.values()), list[str]()
    for seed in _frequent(list(lines.values()), text):
        if any(seed in phrase for phrase in seen) or text.count(seed) < least:
            continue
        sides = shared_sides(lines, _copies(lines, seed))
        before, after = (Counter(side).most_common(1)[0][0] for side in sides)
        before, after = (re.split(r"\W", side)[0] for side in (before, after))
        seen.append(phrase := before[::-1] + seed + after)
        copies = _copies(lines, phrase)
        if len({lines[n] for n, _, _ in copies}) >= least and (
            _parts_words(lines, copies, text) or _precedes_stops(lines, copies, phrase, text)
        ):
            yield from copies


def _is_of_a_site(unit: str) -> bool:
    kinds = Counter(word.kind for word in words_of(unit, unit))
    is_on_topic = unit.isascii() and kinds[Kind.TOPIC] >= max(2, kinds[Kind.OTHER] / 2)
    return bool(kinds.keys() & set(TELLING) or is_on_topic or _TO_THE_READER.search(unit))


def _trails(line: str, start: int, end: int) -> bool:
    """Whether it comes after the paragraph's last stop, and has none of its own."""
    return follows_sentence(line, start) and not (line[end:].strip() or _CLOSED.search(line[-12:]))


def _in_speech(line: str, start: int, _end: int) -> bool:
    return is_spoken(line, start)


def _mostly(
    lines: Lines,
    copies: Sequence[Place],
    holds: Callable[[str, int, int], object],
    share: float = 0.85,
) -> bool:
    return sum(bool(holds(lines[n], start, end)) for n, start, end in copies) >= share * len(copies)


def _frequent(lines: list[str], text: str) -> list[str]:
    """Short runs of Chinese characters that many lines of a sample share."""
    if len(_IS_HAN.findall(text, 0, 2000)) < len(text[:2000]) / 2:
        return []
    sample = lines[:: 1 + len(lines) // _SAMPLED_LINES]
    counts: Counter[str] = Counter()
    for line in sample:
        ends = f"{line[:_SAMPLED_CHARACTERS]} {line[_SAMPLED_CHARACTERS:][-_SAMPLED_CHARACTERS:]}"
        counts.update(dict.fromkeys(re.findall(f"(?=([{HAN}]{{3}}))", ends)).keys())
    least = _SLIPPED_SHARE * len(sample) / 2
    return [run for run, count in counts.most_common(_TRIED) if count >= least]


def _copies(lines: Lines, phrase: str) -> list[Place]:
    pattern = re.compile(re.escape(phrase))
    holding = ((number, line) for number, line in lines.items() if phrase in line)
    return [Place(n, *found.span()) for n, line in holding for found in pattern.finditer(line)]


def _parts_words(lines: Lines, copies: Sequence[Place], text: str) -> bool:
    """Whether the phrase splits words in two, as one inserted at random does."""
    some = copies[:: 1 + len(copies) // 40]
    pairs = {lines[n][start - 1 : start] + lines[n][end : end + 1] for n, start, end in some}
    parted = [pair for pair in pairs if len(_IS_HAN.findall(pair)) == 2 and _belong(pair, text)]
    return len(parted) >= max(4, len(some) / 4)


def _belong(pair: str, text: str) -> bool:
    by_chance = text.count(pair[0]) * text.count(pair[1]) / len(text)
    return text.count(pair) >= max(2, 8 * by_chance)


def _precedes_stops(lines: Lines, copies: Sequence[Place], phrase: str, text: str) -> bool:
    """Whether the phrase ends all kinds of sentences, as a title that a site inserts does.

    A name also appears elsewhere, an idiom follows only a few words, and a verbal tic is in speech.
    """
    before = Counter(lines[number][start - 1 : start] for number, start, _ in copies)
    pairs = (phrase[at : at + 2] for at in range(len(phrase) - 1))
    return (
        len(copies) >= 2 * _SLIPPED_SHARE * len(lines)
        and _mostly(lines, copies, lambda line, _, end: line[end : end + 1] in "。!?", 0.95)
        and _mostly(lines, copies, lambda line, start, _: line[start - 1 : start].isalpha(), 0.7)
        and max(before.values()) <= 0.35 * len(copies)
        and len(before) >= min(len(copies) / 2, 20)
        and min(map(text.count, pairs)) <= 1.1 * len(copies)
        and not _mostly(lines, copies, _in_speech, 0.8)
    )

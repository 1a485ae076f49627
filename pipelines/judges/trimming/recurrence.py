"""What the copies of an ad say of it, whatever its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from purify.pipelines.judges.trimming.spans import BRACKETS, SENTENCE_END, follows_sentence
from purify.pipelines.judges.trimming.words import HAN, TELLING, Kind, words_of

_REACH = 80
_LEAST_COPIES, _AGREEING = 4, 0.85
_SLIPPED_LINES, _SLIPPED_SHARE = 8, 0.08
_SAMPLED_LINES, _SAMPLED_CHARACTERS, _TRIED = 300, 600, 300
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")
_IS_HAN = re.compile(f"[{HAN}]")


class Place(NamedTuple):
    line: int
    start: int
    end: int


Lines = dict[int, str]
"""Simplified, by their numbers."""


def widened(lines: Lines, copies: Sequence[Place]) -> list[Place]:
    """The copies of one ad, each with the words that always stand beside it."""
    if len({lines[copy.line] for copy in copies}) < _LEAST_COPIES:
        return list(copies)
    before, after = _shared_sides(lines, copies)
    return [
        Place(line, start - _of_the_ad(left, -1), end + _of_the_ad(right, 1))
        for (line, start, end), left, right in zip(copies, before, after, strict=True)
    ]


def slipped_phrases(lines: Lines) -> Iterator[Place]:
    """The copies of each phrase that a site has put into a large share of the paragraphs.

    Names, speech tags and catchphrases recur as much, so a phrase must also be out of place.
    """
    least = max(_SLIPPED_LINES, _SLIPPED_SHARE * len(lines))
    if len(lines) < least:
        return
    text, seen = "\n".join(lines.values()), list[str]()
    for seed in _frequent(list(lines.values()), text):
        if any(seed in phrase for phrase in seen):
            continue
        found = _copies(lines, seed)
        if len(found) < least:
            continue
        before, after = (Counter(side).most_common(1)[0][0] for side in _shared_sides(lines, found))
        seen.append(whole := before[::-1] + seed + after)
        phrase = max(_WORDS.findall(whole))
        found = _copies(lines, phrase)
        if len({lines[n] for n, _, _ in found}) >= least and _is_foreign(
            phrase, found, lines, text
        ):
            yield from found


def _frequent(lines: list[str], text: str) -> list[str]:
    """Short runs of letters that many lines of a sample share."""
    size = 3 if len(_IS_HAN.findall(text, 0, 2000)) > len(text[:2000]) / 4 else 10
    sample = lines[:: 1 + len(lines) // _SAMPLED_LINES]
    counts: Counter[str] = Counter()
    for line in sample:
        ends = {line[:_SAMPLED_CHARACTERS], line[-_SAMPLED_CHARACTERS:]}
        runs = (end[at : at + size] for end in ends for at in range(len(end) - size + 1))
        counts.update(dict.fromkeys(runs, 1).keys())
    least = _SLIPPED_SHARE * len(sample) / 2
    common = (run for run, count in counts.most_common(2 * _TRIED) if count >= least)
    return [run for run in common if run.replace(" ", "").isalnum()][:_TRIED]


def _copies(lines: Lines, phrase: str) -> list[Place]:
    pattern = re.compile(re.escape(phrase))
    holding = ((number, line) for number, line in lines.items() if phrase in line)
    return [Place(n, *found.span()) for n, line in holding for found in pattern.finditer(line)]


def _is_foreign(phrase: str, copies: Sequence[Place], lines: Lines, text: str) -> bool:
    def mostly(holds: Callable[[str, int, int], object], share: float = 0.8) -> bool:
        return sum(bool(holds(lines[n], a, b)) for n, a, b in copies) >= share * len(copies)

    def is_tail(line: str, start: int, end: int) -> bool:
        return follows_sentence(line, start) and not _WORDS.search(line, end)

    kinds = Counter(word.kind for word in words_of(phrase, phrase))
    if mostly(lambda line, start, end: follows_sentence(line, start) and not line[end:].strip()):
        return True  # It trails after the full stop, with none of its own.
    if kinds[Kind.SLOGAN] + kinds[Kind.ADDRESS] + kinds[Kind.TOPIC] / 2 + kinds[Kind.SITE] / 2 >= 1:
        if mostly(is_tail) or mostly(lambda line, start, _: line[start - 1 : start] in BRACKETS):
            return True
        if kinds[Kind.OTHER] <= kinds.total() / 2 and any(kinds[kind] for kind in TELLING):
            return True
    # Put in at random, it parts characters that belong together.
    some = copies[:: 1 + len(copies) // 40]
    pairs = [lines[n][start - 1 : start] + lines[n][end : end + 1] for n, start, end in some]
    parted = {pair for pair in pairs if len(_IS_HAN.findall(pair)) == 2 and _belong(pair, text)}
    return len(parted) >= max(4, len(some) / 4)


def _belong(pair: str, text: str) -> bool:
    by_chance = text.count(pair[0]) * text.count(pair[1]) / len(text)
    return text.count(pair) >= max(2, 8 * by_chance)


def _shared_sides(lines: Lines, copies: Sequence[Place]) -> tuple[list[str], list[str]]:
    """What nearly all copies have before them, backwards, and what they have after them."""
    before = [lines[n][max(start - _REACH, 0) : start][::-1] for n, start, _ in copies]
    return _shared(before), _shared([lines[n][end : end + _REACH] for n, _, end in copies])


def _shared(texts: list[str]) -> list[str]:
    """Of each text, the start that it has in common with nearly all the others."""
    shared, agreeing = [""] * len(texts), list(range(len(texts)))
    for size in range(1, _REACH + 1):
        groups = defaultdict(list)
        for index in agreeing:
            groups[texts[index][size - 1 : size]].append(index)
        character, agreeing = max(groups.items(), key=lambda group: len(group[1]))
        if not character or len(agreeing) < _AGREEING * len(texts):
            break
        for index in agreeing:
            shared[index] += character
    return shared


def _of_the_ad(shared: str, step: int) -> int:
    """How much of the text that runs outward from an ad is part of it.

    A further sentence must be on an ad's topic, as a site may always pick the same spot.
    """
    size = 0
    for number, part in enumerate(re.split(f"(?=(?:{SENTENCE_END.pattern}|[”」]))", shared)):
        forward = part[::step]
        kinds = {word.kind for word in words_of(forward, forward)}
        if number and kinds and kinds <= {Kind.OTHER, Kind.FILLER}:
            break
        size += len(part)
    letters = _WORDS.search(shared, 0, size)
    return letters.end() if letters else 0

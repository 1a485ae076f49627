"""Finds the full extent of an ad from the text that its copies have in common."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from purify.pipelines.judges.trimming.spans import NARRATION, SENTENCE_END
from purify.pipelines.judges.trimming.words import Kind, words_of

_REACH = 80
_LEAST_COPIES, _AGREEING = 4, 0.85
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")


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
    before, after = shared_sides(lines, copies)
    return [
        Place(line, start - _of_the_ad(left, -1), end + _of_the_ad(right, 1))
        for (line, start, end), left, right in zip(copies, before, after, strict=True)
    ]


def shared_sides(lines: Lines, copies: Sequence[Place]) -> tuple[list[str], list[str]]:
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
    """How many characters of the `shared` text beside an ad belong to the ad.

    A further sentence must sound like an ad, since a site may always insert at the same spot.
    """
    size = 0
    for number, part in enumerate(
        re.split(f"(?=(?:{SENTENCE_END.pattern}|[”」()\\[\\]【】]))", shared)
    ):
        forward = part[::step]
        kinds = {word.kind for word in words_of(forward, forward)}
        is_off_topic = kinds and kinds <= {Kind.OTHER, Kind.FILLER}
        if is_off_topic and (number or NARRATION.search(forward)):
            break
        size += len(part)
    letters = _WORDS.search(shared, 0, size)
    return letters.end() if letters else 0

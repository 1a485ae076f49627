"""Labels a page's lines from its reference text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.teaching.evaluation.scoring import words

_SHINGLE = 4
_PLACES = 12
"""How many places in the reference are tried for one line."""


class _Match(NamedTuple):
    line: int
    start: int
    end: int
    size: float


def junk_shares(lines: Sequence[str], reference: str) -> Floats:
    """For each line, 1 if it is not in the reference, 0 if it is, and between if a part is.

    A menu may repeat a heading, so the lines that count are those in the reference's order.
    """
    # With a character for each distinct word, `str.find` searches for runs of words.
    symbols: dict[str, str] = {}

    def spell(text: str) -> str:
        return "".join([symbols.setdefault(word, chr(len(symbols))) for word in words(text)])

    wanted, spelled = spell(reference), [spell(line) for line in lines]
    shingles: dict[str, list[int]] = {}
    for place in range(len(wanted) - _SHINGLE + 1):
        shingles.setdefault(wanted[place : place + _SHINGLE], []).append(place)
    matches = [m for n, line in enumerate(spelled) for m in _matches(n, line, wanted, shingles)]

    kept = np.zeros(len(lines), np.float32)
    taken = np.zeros(len(wanted), bool)
    out_of_order = sorted((m for m in matches if m.size >= 3), key=lambda match: -match.size)
    chain = _best_chain(matches)
    for match in [*chain, *_in_gaps(chain, spelled, wanted), *out_of_order]:
        if not kept[match.line] and taken[match.start : match.end].mean() < 0.5:
            kept[match.line] = match.size / len(spelled[match.line])
            taken[match.start : match.end] = True
    # Also accept a short line that equals a line of the reference, if no other line could be it.
    own_lines = set(map(spell, reference.split("\n")))
    copies = Counter(spelled)
    for match in matches:
        line = spelled[match.line]
        if copies[line] == 1 and line in own_lines and not taken[match.start : match.end].any():
            kept[match.line] = 1
    shares = np.clip((0.8 - kept) / 0.6, 0, 1)
    # Lines without words, such as a closing brace, go with their neighbours.
    worded = np.flatnonzero([bool(line) for line in spelled])
    if len(worded):
        bare = np.flatnonzero([not line for line in spelled])
        after = np.searchsorted(worded, bare)
        sides = shares[worded.take([after - 1, after], mode="clip")]
        shares[bare] = sides.max(axis=0)
    return shares.astype(np.float32)


def _in_gaps(chain: Sequence[_Match], spelled: Sequence[str], wanted: str) -> Iterator[_Match]:
    """A line such as `else:` has too many places to try, but few between its neighbours."""
    for above, below in pairwise(chain):
        start = above.end
        for number in range(above.line + 1, below.line):
            if (line := spelled[number]) and wanted.startswith(line, start, below.start):
                yield _Match(number, start, start + len(line), len(line))
                start += len(line)


def _matches(number: int, line: str, wanted: str, shingles: dict[str, list[int]]) -> list[_Match]:
    found: list[_Match] = []
    place = wanted.find(line) if line else -1
    while place >= 0 and len(found) < _PLACES:
        found.append(_Match(number, place, place + len(line), len(line)))
        place = wanted.find(line, place + 1)
    if found:
        return found
    covered: set[int] = set()
    offsets = []
    for start in range(len(line) - _SHINGLE + 1):
        if places := shingles.get(line[start : start + _SHINGLE]):
            covered.update(range(start, start + _SHINGLE))
            offsets += [place - start for place in places[:_PLACES]]
    if len(covered) < 0.25 * len(line) or not offsets:
        return []
    start = max(0, Counter(offsets).most_common(1)[0][0] + min(covered))
    start = min(start, len(wanted) - 1)
    return [_Match(number, start, min(start + len(covered), len(wanted)), len(covered))]


def _best_chain(matches: list[_Match]) -> list[_Match]:
    """The matches in order that cover the most words, with the fewest jumps."""
    if not matches:
        return []
    lines, starts, ends, sizes = np.array(matches).T
    best, previous = sizes.copy(), np.full(len(matches), -1)
    for n in range(1, len(matches)):
        slack = sizes[n] // 5
        gains = best[:n] - 0.4 * np.log(np.maximum(lines[n] - lines[:n], 1))
        gains -= 0.6 * (ends[:n] != starts[n])
        gains[(lines[:n] == lines[n]) | (ends[:n] > starts[n] + slack)] = 0
        if gains[choice := gains.argmax()] > 0:
            best[n] += gains[choice]
            previous[n] = choice
    chain, n = [], int(best.argmax())
    while n >= 0:
        chain.append(matches[n])
        n = previous[n]
    return chain[::-1]

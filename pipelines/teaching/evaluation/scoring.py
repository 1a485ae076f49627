"""Word-level precision, recall and F1 against a reference, as the WCXB benchmark defines them."""

import re
from collections import Counter
from typing import NamedTuple

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def words(text: str) -> list[str]:
    """In Chinese and Japanese, which have no spaces, a word is two neighbouring characters."""
    found: list[str] = []
    for unspaced, word in _RUNS.findall(text.lower()):
        if len(unspaced) > 1:
            found += map(str.__add__, unspaced, unspaced[1:])
        else:
            found.append(word or unspaced)
    return found


def score(text: str, reference: str) -> Score:
    kept, wanted = Counter(words(text)), Counter(words(reference))
    return score_counts((kept & wanted).total(), kept.total(), wanted.total())


def score_counts(shared: float, kept: float, wanted: float) -> Score:
    if not kept and not wanted:
        return Score(1.0, 1.0, 1.0)
    if not shared:
        return Score(0.0, 0.0, 0.0)
    return Score(shared / kept, shared / wanted, 2 * shared / (kept + wanted))

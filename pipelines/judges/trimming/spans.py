"""Where in a line an ad starts and ends. In doubt, some of the ad stays, and all of the story."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from purify.pipelines.judges.trimming.words import HAN, TELLING, Kind, Word, words_of

BRACKETS = dict(zip("([{【〖〔『<《", ")]}】〗〕』>》", strict=True))
_PAIRS = BRACKETS | {"“": "”", "「": "」"}
SENTENCE_END = re.compile(r"[。!?…]|\.(?![a-z0-9])")
_AFTER_SENTENCE = re.compile(r"(?:[。!?….~—][”」』\"')】\]]*|(?<![,、])[”」]|[说道]:)\s*$")
_SENTENCE_GAP = re.compile(r"[。!?….”」]|[)\]>] | [(\[<]")
NARRATION = re.compile(r"[他她我道问問笑]|(?<![小话])说|\b(?:he|she|i|said|asked)\b")
GAME = re.compile("系统|宿主|玩家|恭喜|叮|技能|任务")
"""In many novels a game speaks to the hero, in brackets and much as a site does."""
_CLAUSE_END = re.compile(r"[,;:。!?….、\s“”「」\"()\[\]{}【】〖〗〔〕『』《》]")
_ORNAMENTS = r"[~*#=+^|/\\@&$_\u2190-\u2bff]*"
_IS_HAN = re.compile(f"[{HAN}]")

_WORTH = {Kind.TOPIC: 1.5, Kind.FILLER: 0.3, Kind.OTHER: -1.0} | dict.fromkeys(TELLING, 5.0)
"""What a word adds to a stretch's likeness to an ad. The best stretch is taken."""
_NEW_SENTENCE, _WHOLE_SENTENCE, _HOPELESS = -1.5, 2.5, -9
_NAME_LETTERS = 5
_BRACKETED_WORDS = 24


class Span(NamedTuple):
    start: int
    end: int
    words: list[Word]


class Line:
    def __init__(self, text: str, simple: str) -> None:
        self.text, self.simple = text, simple
        self.words = words_of(text, simple)

    def spans(self) -> Iterator[Span]:
        """Each stretch around a telling word that could be an ad."""
        words, done = self.words, -1
        for index, word in enumerate(words):
            if index > done and word.kind in TELLING:
                first = self._reach(index, -1, done + 1)
                done = self._reach(index, 1, len(words) - 1)
                if self._is_all_ad(wide := self._in_brackets(first, done), (first, done)):
                    first, done = wide
                yield Span(words[first].start, words[done].end, words[first : done + 1])

    def _reach(self, origin: int, step: int, limit: int) -> int:
        """The furthest word of the ad on one side of `origin`."""
        best, best_worth, worth = origin, 0.0, 0.0
        unbroken, on_topic = True, True
        for index in range(origin + step, limit + step, step):
            word, gap = self.words[index], self._gap(index, -step)
            if self._ends_sentence(index, -step):
                worth, on_topic = worth + _NEW_SENTENCE, False
            worth += _WORTH[word.kind]
            if worth < best_worth + _HOPELESS:
                break
            on_topic |= word.kind is Kind.TOPIC or word.kind in TELLING
            is_parted = word.kind is Kind.OTHER or bool(_CLAUSE_END.search(gap.strip(" :")))
            unbroken = word.kind in TELLING or (unbroken and not is_parted)
            bonus = self._as_edge(index, step, unbroken) if on_topic else None
            if bonus is not None and worth + bonus > best_worth:
                best, best_worth = index, worth + bonus
        return self._with_name(best, limit) if step < 0 else best

    def _as_edge(self, index: int, step: int, unbroken: bool) -> float | None:
        """The score for ending the ad at this word, or None if it cannot end there."""
        word = self.words[index]
        if word.kind in TELLING:
            return 0
        if not self._is_han(index):
            # In English an ad is a sentence, and its words are too varied to list.
            if self._ends_sentence(index, step):
                return _WHOLE_SENTENCE if self._reads_as_ad(index, -step) else None
            return None
        if word.kind is Kind.OTHER:
            # The first or last letter of a garbled name has a symbol on one side only.
            inner = self.words[index - step]
            is_of_name = inner.kind is Kind.GARBLED and not self._gap(index, -step)
            is_of_name &= bool(_IS_HAN.search(self.simple, inner.start, inner.end))
            return 1.5 if is_of_name and self._ends_clause(index, step) else None
        if self._ends_clause(index, step):
            return 0
        opens = step < 0 and self.simple[word.start] == "请"
        return 0 if unbroken and (word.kind is Kind.TOPIC or opens) else None

    def _reads_as_ad(self, edge: int, step: int) -> bool:
        """Whether the sentence that runs from this word has too much of an ad to be the story's."""
        kinds = [self.words[edge].kind]
        while not self._ends_sentence(edge, step) and len(kinds) < 40:
            edge += step
            kinds.append(self.words[edge].kind)
        telling = sum(kind in TELLING for kind in kinds)
        ad_words = kinds.count(Kind.TOPIC) + 2 * kinds.count(Kind.SLOGAN) + telling
        return ad_words >= max(2, kinds.count(Kind.OTHER))

    def _with_name(self, first: int, limit: int) -> int:
        """A site's name is any few characters before its ending, if they open the clause."""
        word = self.words[first]
        # The name may also be the book's title.
        if word.kind is Kind.SLOGAN and self._gap(first, -1) == "》":
            earlier = range(first - 1, max(first - _BRACKETED_WORDS, limit) - 1, -1)
            return next((index for index in earlier if "《" in self._gap(index, -1)), first)
        if word.kind is Kind.SITE or self.simple[word.start : word.end] in ("小说", "看书", "中文"):
            for index in range(first, max(first - _NAME_LETTERS, limit - 1), -1):
                if self._ends_clause(index, -1):
                    return index
        return first

    def _in_brackets(self, first: int, last: int) -> tuple[int, int]:
        """Widened to fill the brackets that either end stands in."""
        words, simple = self.words, self.simple
        for index in range(first, max(first - _BRACKETED_WORDS, -1), -1):
            gap = self._gap(index, -1)
            if closer := next((BRACKETS[c] for c in gap if c in BRACKETS), None):
                first = index if closer in simple[words[first].start :][:300] else first
                break
            if any(c in gap for c in BRACKETS.values()):
                break
        if closers := _unclosed(
            self._gap(first, -1) + simple[words[first].start : words[last].end]
        ):
            for index in range(last, min(last + _BRACKETED_WORDS, len(words))):
                if closers[-1] in self._gap(index, 1) and closers[-1] in BRACKETS.values():
                    return first, index
        return first, last

    def _is_all_ad(self, wide: tuple[int, int], ad: tuple[int, int]) -> bool:
        """Whether a bracket belongs to the ad in it. An ad may also land in one of the story's."""
        added = self.words[wide[0] : ad[0]] + self.words[ad[1] + 1 : wide[1] + 1]
        if any(NARRATION.match(self.simple, start, end) for start, end, _ in added):
            return False
        others = sum(word.kind is Kind.OTHER for word in added)
        on_topic = sum(
            word.kind in (Kind.TOPIC, Kind.SLOGAN, Kind.SITE)
            for word in self.words[wide[0] : wide[1] + 1]
        )
        return others <= _NAME_LETTERS * (1 + on_topic)

    def _gap(self, index: int, step: int) -> str:
        """What stands between a word and the next on that side."""
        words = self.words
        if step < 0:
            return self.simple[words[index - 1].end if index else 0 : words[index].start]
        end = words[index + 1].start if index + 1 < len(words) else None
        return self.simple[words[index].end : end]

    def _is_outermost(self, index: int, step: int) -> bool:
        return not 0 <= index + step < len(self.words)

    def _ends_sentence(self, index: int, step: int) -> bool:
        if self._is_outermost(index, step) or _SENTENCE_GAP.search(self._gap(index, step)):
            return True
        # An ad may follow a heading, which has no stop, and may have none itself.
        first, second = self.words[index - (step < 0)], self.words[index + (step > 0)]
        opens = first.kind is Kind.OTHER and second.kind in (Kind.SLOGAN, Kind.TOPIC)
        closes = first.kind in TELLING and second.kind is Kind.OTHER
        capital, following = self.text[second.start], self.text[second.start + 1 : second.end]
        return capital.isupper() and (opens or (closes and following.islower()))

    def _ends_clause(self, index: int, step: int) -> bool:
        return self._is_outermost(index, step) or bool(_CLAUSE_END.search(self._gap(index, step)))

    def _is_han(self, index: int) -> bool:
        word = self.words[index]
        return bool(_IS_HAN.search(self.simple, max(word.start - 3, 0), word.end + 3))


def follows_sentence(simple: str, at: int) -> bool:
    return bool(_AFTER_SENTENCE.search(simple, max(at - 12, 0), at))


def with_punctuation(simple: str, start: int, end: int) -> tuple[int, int]:
    """A span of words, with the brackets, ornaments and full stop that belong to it."""
    while True:
        before = simple[max(start - 12, 0) : start]
        start -= len(_matched(_ORNAMENTS, before[::-1]))
        end += len(_matched(_ORNAMENTS, simple[end : end + 12]))
        before, after = simple[max(start - 12, 0) : start].rstrip(" "), simple[end : end + 12]
        inside, stops = simple[start:end], _matched(r"[ 。!?….,]*", after)
        following, opener = after[len(stops) : len(stops) + 1], before[-1:]
        if following and following in _unclosed(inside)[-1:]:
            end += len(stops) + 1
        elif opener in _PAIRS and (
            inside.count(_PAIRS[opener]) > inside.count(opener)
            or (opener in BRACKETS and following == BRACKETS[opener])
        ):
            start = simple.rindex(opener, 0, start)
        else:
            break
    stands_alone = follows_sentence(simple, start) or not simple[:start].strip()
    return start, end + (len(stops.rstrip(" ")) if stands_alone else 0)


def with_spaces(simple: str, start: int, end: int) -> tuple[int, int]:
    """So that the cut leaves no double space, and keeps the line's indentation."""
    left, right = len(simple[:start].rstrip(" ")), len(simple) - len(simple[end:].lstrip(" "))
    if not left:
        return start, right
    if right == len(simple) or (not simple[left - 1].isascii() and _IS_HAN.match(simple, right)):
        return left, right
    return (left, end) if right > end or not simple[end].isalnum() else (start, end)


def _matched(pattern: str, text: str) -> str:
    found = re.match(pattern, text)
    return found[0] if found else ""


def _unclosed(text: str) -> list[str]:
    """The closing marks that `text` still waits for."""
    waiting = []
    for character in text:
        if character in _PAIRS:
            waiting.append(_PAIRS[character])
        elif waiting and character == waiting[-1]:
            waiting.pop()
    return waiting


def is_spoken(simple: str, at: int) -> bool:
    before = simple[max(at - 1000, 0) : at]
    opened, closed = (max(map(before.rfind, marks)) for marks in ("“「", "”」"))
    return opened > closed or before.count('"') % 2 == 1

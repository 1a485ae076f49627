"""What training knows of each language: the phrases of its sites, and stories written in it.

The phrases are model-labelled. A file of `phrases/` has a row for each role that they may have.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from random import Random

_FIELD = re.compile(r"\{(\w+)\}")
_PUNCTUATION = "".join(map(chr, range(0x2010, 0x2030))) + "\"'.,:;!?()«»„।،؟。、，「」（）"
_IDEOGRAPH = re.compile("[\u3041-\u30ff\u3400-\u9fff]")
_TERM = re.compile("[\u0e01-\u0e7f\u3041-\u30ff\u3400-\u9fff]|[^\\s.,:;!?|]+")
_STRESSED = {"jpn": 6, "kor": 4, "zho-CN": 6, "zho-TW": 2, "tha": 2, "arb": 2, "hin": 2}
"""Much of the web is in these, and they are the least like the training pages."""


@cache
def _phrases() -> dict[str, dict[str, list[str]]]:
    found = {}
    for path in sorted(Path(__file__).with_name("phrases").glob("*.txt")):
        rows = (row.partition(": ") for row in path.read_text("utf-8").splitlines())
        found[path.stem] = {role: phrases.split(" | ") for role, _, phrases in rows}
    return found


class Language:
    def __init__(self, name: str, stories: Sequence[str]) -> None:
        self.name = name
        self.phrases = _phrases().get(name, {})
        self.stories = [[line for line in story.split("\n") if line.strip()] for story in stories]
        self._text = "\n".join(stories)
        self.spaced = self._text.count(" ") * 12 >= len(self._text)
        self.ideographic = len(_IDEOGRAPH.findall(self._text[:2000])) > 500

    def _split(self, line: str) -> list[str]:
        if self.spaced:
            return line.split()
        size = 2 if self.ideographic else 5
        return [run[at : at + size] for run in line.split() for at in range(0, len(run), size)]

    @cached_property
    def words(self) -> list[str]:
        """The commonest first. In a script without spaces, a few characters stand for a word."""
        counts = Counter(word.strip(_PUNCTUATION) for word in self._split(self._text))
        found = [w for w, _ in counts.most_common() if w and not any(map(str.isdigit, w))]
        return found if self.spaced else [word for word in found if not word[0].isascii()]

    @cached_property
    def endings(self) -> list[str]:
        """The last words of sentences, with their full stop if the language has one."""
        lines = (line.strip() for story in self.stories for line in story[1:])
        ends = [line.split()[-1] if self.spaced else line[-4:] for line in lines]
        usual = Counter(end[-1] for end in ends).most_common(1)[0][0]
        if usual.isalpha():
            return [end + " " for end in ends if end[-1].isalpha()]
        return [end for end in ends if end[-1] == usual]

    @cached_property
    def punctuation(self) -> dict[int, str]:
        """For `str.translate`."""
        marks = (",，、،", "?？؟", "!！", ":：", "(（", ")）")
        table = {ord(kind[0]): max(kind, key=self._text.count) for kind in marks}
        if self._text.count(table[ord(",")]) * 500 < len(self._text) and not self.spaced:
            table[ord(",")] = " "
        return table

    @cached_property
    def terms(self) -> frozenset[str]:
        """What a text in this language is known by."""
        said = " ".join(phrase for phrases in self.phrases.values() for phrase in phrases)
        common = Counter(_TERM.findall(self._text[:30_000].lower())).most_common(60)
        return frozenset([*_TERM.findall(said.lower()), *(term for term, _ in common)])

    def say(
        self, role: str, random: Random, names: Sequence[str] = (), which: float | None = None
    ) -> str:
        """A phrase with its numbers and names filled in. `which`, from 0 to 1, chooses it."""

        def filled(field: re.Match[str]) -> str:
            if field[1] in ("name", "site"):
                chosen = random.choices(names or self.words or ["Example"], k=2)
                between = " " if self.spaced and field[1] == "name" else ""
                return between.join(chosen[: random.randint(1, 2)]).title()
            if field[1] == "t":
                return f"{random.randint(0, 23)}:{random.randint(10, 59)}"
            most = {"d": 28, "m": 12, "n": 10 ** random.randint(1, 4)}.get(field[1])
            return str(random.randint(1, most) if most else random.randint(2005, 2026))

        phrases, which = self.phrases[role], random.random() if which is None else which
        return _FIELD.sub(filled, phrases[int(which * len(phrases))])


class Languages:
    def __init__(self, stories: Mapping[str, Sequence[str]]) -> None:
        self.all = {
            name: Language(name, stories.get(name, ())) for name in {**_phrases(), **stories}
        }
        self.told = [language for language in self.all.values() if language.stories]
        """Those that a page can be put into."""
        self._roles = {
            phrase.lower(): role
            for language in self.all.values()
            for role, phrases in language.phrases.items()
            for phrase in phrases
        }

    def draw(self, random: Random) -> Language:
        return random.choices(self.told, [_STRESSED.get(one.name, 1) for one in self.told])[0]

    def of(self, text: str) -> Language:
        terms = _TERM.findall(text[:1500].lower())
        return max(self.all.values(), key=lambda one: sum(map(one.terms.__contains__, terms)))

    def role_of(self, junk: str) -> str:
        """The role of a real page's junk line, if it plainly has one."""
        line = junk.strip().lower()
        if "©" in line or "all rights reserved" in line:
            return "copyright"
        return "consent" if len(line) > 60 and "cookie" in line else self._roles.get(line, "")

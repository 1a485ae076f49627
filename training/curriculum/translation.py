"""Puts a page into another language and script, without translating its meaning.

Each word is swapped for one about as common, so the page keeps its shape, its punctuation and its
repeats, and takes on the case, spacing and word lengths of the other language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random

from training.curriculum.languages import Language
from training.curriculum.lines import Line, Lines, content_of

_WORD = re.compile(r"([^\W\d_]+(?:\.(?!\S))?)")
_STOPS = (".", "!", "?", '"', "”", "»")
_FUNCTION_WORDS = 40


class Translator:
    def __init__(self, prose: Iterable[str], random: Random) -> None:
        self.random = random
        self.counts = Counter(word for text in prose for word in _WORD.findall(text[:2000].lower()))

    def translated(self, lines: Lines, title: str, language: Language) -> tuple[Lines, str]:
        *texts, title = self._swapped([*(line.text for line in lines), title], language)
        said: dict[str, str] = {}
        found = []
        for line, text in zip(lines, texts, strict=True):
            if line.code:
                text = line.text
            elif line.junk == 1 and language.phrases and (role := self._role(line)):
                if line.text not in said:
                    said[line.text] = language.say(role, self.random)
                text = said[line.text]
            found.append(Line(text, *line[1:]))
        return found, title

    def with_story(self, lines: Lines, language: Language) -> tuple[Lines, str]:
        """The page with a real story as its content, and other stories' words in its clutter."""
        translated, _ = self.translated(lines, "", language)
        headline, *story = self.random.choice(language.stories)
        paragraphs, own = self._paragraphs(story), content_of(lines)
        found, ended = [], False
        for n, (source, line) in enumerate(zip(lines, translated, strict=True)):
            size, is_prose = len(source.text), source.text.rstrip().endswith(_STOPS)
            if ended and n <= own[-1]:
                continue
            if n == own[0] and not is_prose:
                line = line._replace(text=headline)
            elif source.junk < 0.5 and is_prose and size > 40:
                line = line._replace(text=next(paragraphs, ""))
                if ended := not line.text:
                    continue
            elif size > 30 and not source.role and not source.code:
                other = self.random.choice(language.stories)
                text = self.random.choice(other[1:] or other) if is_prose else other[0]
                if len(text) > len(line.text) * 1.5:
                    text = text[-len(line.text) :] if is_prose else text[: len(line.text)]
                line = line._replace(text=text)
            found.append(line)
        return found, headline

    def _paragraphs(self, story: list[str]) -> Iterator[str]:
        if self.random.random() < 0.5:
            return iter(story)
        return (part for line in story for part in re.split(r"(?<=[.。।]) ", line) if part.strip())

    def _role(self, line: Line) -> str:
        if line.role or not 2 < len(line.text) < 20 or not line.text[-1].isalpha():
            return line.role
        return "menu" if self.random.random() < 0.2 else ""

    def _swapped(self, texts: list[str], language: Language) -> list[str]:
        parts = _WORD.split("\n".join(text.replace("\n", " ") for text in texts))
        met = list(dict.fromkeys(parts[1::2]))
        stems = dict.fromkeys([word.lower().rstrip(".") for word in met])
        words, draw = language.words, self.random.random
        swaps = {
            stem: words[
                int(rank + draw() * (3 if rank < _FUNCTION_WORDS else 2 * rank)) % len(words)
            ]
            for rank, stem in enumerate(sorted(stems, key=self.counts.__getitem__, reverse=True))
        }
        table = {}
        for word in met:
            if word[-1] == ".":
                table[word] = self.random.choice(language.endings)
            elif word[0].islower():
                table[word] = swaps.get(word.lower(), word)
            elif draw() < 0.06:  # Names and brands keep their own script.
                table[word] = word
            else:
                swap = swaps.get(word.lower(), word)
                table[word] = swap.upper() if word.isupper() else swap.capitalize()
        parts[1::2] = map(table.__getitem__, parts[1::2])
        if not language.spaced:
            parts[::2] = [gap if "\n" in gap else gap.replace(" ", "") for gap in parts[::2]]
        text = "".join(parts)
        for mark, own in language.punctuation.items():
            text = text.replace(chr(mark), own)
        return text.split("\n")

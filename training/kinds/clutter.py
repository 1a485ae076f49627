"""Sets the web's own words into texts: as a site would, and as a document would."""

import re
from random import Random
from typing import Any

import numpy as np

from purify.pipelines.judges.builtin.documents.scan import WEB
from purify.pipelines.judges.builtin.documents.topics import COOKIES, RIGHTS, bits, scan

_TELLING = bits("cookies", "share", "subscribe", "rights", "ads", "policy")
_SUBJECTS = bits("sections", "social")


class Clutter:
    """The pages' own junk lines, as far as they are plain to see."""

    def __init__(self, pages: list[dict[str, Any]], random: Random) -> None:
        self._random = random
        self._labels: list[str] = []
        self._subjects: list[str] = []
        self._phrases: list[str] = []
        self._unknown: list[str] = []
        self._teasers: list[str] = []
        self._cookies: list[str] = []
        self._rights: list[str] = []
        for page in random.sample(pages, min(len(pages), 800)):
            lines, junk = page["text"].split("\n"), set(page.get("junk") or ())
            for line in scan(page["text"]).lines():
                if line["index"] + 1 in junk:
                    self._sort(lines[line["index"]].strip(), line)
        self._sentences = [line for line in self._phrases if line.endswith((".", "?", "。"))]

    def _sort(self, text: str, line: np.void) -> None:
        covered, letters, topics = line["covered"][WEB], line["letters"], line["topics"]
        if topics & _TELLING and 3 * covered >= letters >= 12:
            self._phrases.append(text)
        elif covered and covered == letters and line["width"] < 20:
            self._labels.append(text)
            if topics & _SUBJECTS:
                self._subjects.append(text)
        elif not covered and letters > 2 and line["width"] < 70:
            (self._unknown if line["width"] < 20 else self._teasers).append(text)
        if topics & (COOKIES | RIGHTS) and 20 < line["width"] < 300:
            (self._rights if topics & RIGHTS else self._cookies).append(text)

    def labels(self, count: int) -> list[str]:
        return self._random.sample(self._labels, count)

    def by_chance(self, text: str) -> str:
        """A document too may have a heading or a cell such as "Contact" or "News"."""
        lines = text.split("\n")
        for label in self.labels(self._random.randint(1, min(6, 1 + len(lines) // 25))):
            lines.insert(self._random.randint(0, len(lines)), label)
        return "\n".join(lines)

    def as_headings(self, text: str) -> str:
        """As in a FAQ, a CV, slides or a glossary, where each has its own text below it."""
        random = self._random
        sentences = _sentences(text)
        listed, most = random.choice([0, 0.3, 0.7, 0.95]), random.choice([1, 2, 4, 6])
        heading, item = random.choice([("", ""), ("", ""), ("", "- "), ("## ", "- ")])
        of_web = random.choice([0, 0, 0.3])  # A site's own FAQ or policy speaks of cookies.
        known = self.labels(random.randint(2, 10))
        headings = known + [_few_words(random.choice(sentences), random) for _ in known[::2]]
        random.shuffle(headings)
        lines = []
        for label in headings:
            lines.append(random.choice(["", "\n"] if heading else [""]) + heading + label)
            for sentence in random.choices(sentences, k=random.randint(1, most)):
                short = random.random() < listed
                sentence = random.choice(self._sentences) if random.random() < of_web else sentence
                lines.append(item + _few_words(sentence, random) if short else sentence)
        if random.random() < 0.4:  # Such as hobbies, or where to find someone.
            place = random.randint(1, len(lines))
            lines[place:place] = random.sample(self._subjects, random.randint(2, 4))
        return random.choice(["\n", "\n", "\n\n"]).join(lines)

    def as_items(self, text: str) -> str:
        """Notes, a plan or a list of changes may name a site's parts, one after another."""
        random = self._random
        sentences = _sentences(text)
        items = [
            _few_words(one, random) for one in random.choices(sentences, k=random.randint(1, 14))
        ]
        for _ in range(random.randint(1, 2)):
            place = random.randint(1, len(items))
            items[place:place] = self.labels(random.randint(2, 5))
        # Its prose stands before or after the list, while a page's stands between two menus.
        prose = [one[:160] for one in random.choices(sentences, k=random.choice([0, 0, 1, 2]))]
        return "\n".join(random.choice([prose + items, items + prose, items + prose]))

    def in_word_list(self, text: str) -> str:
        """An index or a vocabulary holds the web's words among all the others."""
        random = self._random
        words = sorted(set(re.findall(r"[\u4e00-\u9fff]{2}|[^\W\d_]{2,14}", text)))
        words = random.sample(words, min(len(words), round(10 * 200 ** random.random())))
        words += self.labels(1 + len(words) // 30)
        listed = "\n".join(sorted(words, key=str.lower))
        return random.choice([listed.title(), listed.upper(), listed])

    def between_menus(self, text: str) -> str:
        above, below = (self.labels(self._random.randint(least, 8)) for least in (4, 3))
        return "\n".join([*above, text, *below])

    def as_small_site(self, text: str) -> str:
        """A short menu, a few teasers and a footer, of which many words are the site's own."""
        random = self._random

        def some(lines: list[str], *counts: int) -> list[str]:
            return random.sample(lines, random.choice(counts))

        def links(known: int, unknown: int) -> list[str]:
            found = self.labels(random.randint(2, known)) + some(self._unknown, *range(unknown))
            return random.sample(found, len(found))

        notice = some(self._cookies, 1, 2, 3) + some(self._unknown + self._labels, 0, 1, 2)
        above = [*(notice if random.random() < 0.3 else ()), *links(6, 7)]
        below = [*some(self._teasers, 0, 2, 3, 5), *links(5, 3), *some(self._rights, 0, 1, 1, 1)]
        return "\n".join([*above, *filter(None, text.split("\n")), *below])

    def around(self, text: str) -> str:
        random, lines = self._random, text.split("\n")
        for _ in range(random.randint(2, 5)):
            place = random.choice([0, 0, len(lines), len(lines), random.randint(0, len(lines))])
            labels = random.sample(self._labels, random.randint(3, 6))
            menus = [" | ".join(labels), " ".join(f"[{one}](/a)" for one in labels)]
            menus += [random.choice(["\n", " ", " · "]).join(labels), menus[0]]
            lines.insert(place, random.choice([*menus, *random.sample(self._phrases, 5)]))
        return "\n".join(lines)


def _sentences(text: str) -> list[str]:
    parts = [part.strip() for part in re.split(r"(?<=[.?!]) |(?<=[。？！])|\n", text)]
    return [part for part in parts if part] or [text]


def _few_words(sentence: str, random: Random) -> str:
    words, count = sentence.split(), random.randint(1, 5)
    return (" ".join(words[:count]) if len(words) > 2 else sentence[: 3 * count]).rstrip(".,。，")

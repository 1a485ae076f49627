"""What made-up documents are made of: real texts, and lines that were written for the purpose."""

import gzip
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

JUNK, CONTENT, EITHER = 1, 0, -1
Line = tuple[str, int]
"""With its label."""
Row = dict[str, Any]
FOLDS, _FAMILIAR = 4, 0.6

_NAMES = "Ann Marsh,Tom Reed,Ines Varga,Omar,Priya,J. Weir,陈舟,林小满,老周,阿青".split(",")  # noqa: SIM905
_FIELD = re.compile(r"\{(site|url|book|title|name|n)\}")
_CHOICES = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]{2}|[^\W\d_\u4e00-\u9fff]{3,12}")


class Labelled(NamedTuple):
    lines: list[Line]
    source: str
    origin: str
    """Examples from one site, book or text are held out together."""

    def without_junk(self) -> "Labelled":
        return self._replace(lines=[(line, -abs(label)) for line, label in self.lines])

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line, _ in self.lines)


@cache
def training_rows(data: Path) -> list[Row]:
    return [
        json.loads(line) | {"set": path.name.partition("-train")[0]}
        for path in sorted(data.glob("*-train.jsonl.gz"))
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]


@cache
def written(name: str) -> dict[str, list[str]]:
    _, *sorts = (
        (Path(__file__).with_name("written") / f"{name}.txt").read_text("utf-8").split("\n\n## ")
    )
    return {sort: lines for sort, *lines in map(str.splitlines, sorts)}


def fold_of(origin: str) -> int:
    return Random(origin).randrange(FOLDS)


def origin_of(row: Row) -> str:
    return str(row["id"].partition(".")[0])


def labelled(row: Row) -> Labelled:
    labels = dict.fromkeys(row["either"], EITHER) | dict.fromkeys(row["junk"], JUNK)
    lines = [(line, labels.get(n, CONTENT)) for n, line in enumerate(row["text"].split("\n"), 1)]
    return Labelled(lines, row["set"], origin_of(row))


def content(lines: Iterable[str]) -> list[Line]:
    return [(line, CONTENT) for line in lines]


def wrapped(line: str, width: int) -> list[str]:
    if not width or len(line) < width // 2:
        return [line]
    if is_chinese(line):
        return [line[at : at + width // 2] for at in range(0, len(line), width // 2)]
    return re.findall(rf"\S(?:.{{0,{width - 1}}}(?=\s|$)|\S*)", line)


def is_chinese(text: str) -> bool:
    return 5 * len(_HAN.findall(text[:2000])) > len(text[:2000])


class Body:
    """A real text with no junk, as paragraphs."""

    def __init__(self, paragraphs: list[str], origin: str) -> None:
        self.paragraphs, self.origin = paragraphs, origin
        sample = " ".join(paragraphs[:200])[:6000]
        self.language = "zh" if is_chinese(sample) else "en"
        self._words = _WORD.findall(sample) or ["word"]

    def title(self, random: Random, most: int = 5) -> str:
        start = random.randrange(len(self._words))
        words = self._words[start : start + random.randint(1 + most // 4, most)]
        return ("" if self.language == "zh" else " ").join(words).title()

    def filled(self, form: str, random: Random, own: dict[str, str] | None = None) -> str:
        """`own` has the fields that stay the same all through a text."""

        def value(field: re.Match[str]) -> str:
            name = field[1]
            if own and name in own:
                return own[name]
            if name == "url":
                host = "".join(random.choices("abcdeghiklmnoprstuwy", k=random.randint(4, 11)))
                ending = random.choice(
                    [".com", ".com", ".com", ".net", ".org", ".cc", ".la", ".co"]
                )
                return random.choice(["www.", "www.", "m.", "", ""]) + host + ending
            if name == "name":
                return random.choice(_NAMES[6:] if self.language == "zh" else _NAMES[:6])
            if name == "n":
                return str(random.randint(10, 28))
            return self.title(random, 2 if name == "site" else 3 if name == "book" else 5)

        return _CHOICES.sub(
            lambda choices: random.choice(choices[1].split("|")), _FIELD.sub(value, form)
        )


class Bodies:
    """With a `fold`, only its share of the texts and of the written lines is used."""

    def __init__(self, data: Path, random: Random, fold: int | None = None) -> None:
        self._random, self._fold = random, fold
        self._of: dict[str, list[Body]] = {}
        self.prints = [
            labelled(row)
            for row in training_rows(data)
            if row["text"].count("\f") > 8 and "url" not in row
        ]
        self.teasers: dict[str, list[str]] = {"zh": [], "en": []}
        """Real titles of other pages, among other junk."""
        for row in training_rows(data):
            if row["set"] in ("news", "boards"):
                lines = row["text"].split("\n")
                for line in (lines[n - 1].strip() for n in row["junk"]):
                    if 30 < len(line.encode()) < 100 and (line.isascii() or is_chinese(line)):
                        self.teasers["en" if line.isascii() else "zh"].append(line)
            junk = set() if "reference" in row else {*row.get("junk", ()), *row.get("either", ())}
            lines = (row.get("reference") or ("" if "url" in row else row["text"])).split("\n")
            text = "\n".join(line for n, line in enumerate(lines, 1) if n not in junk)
            sort = "pages" if "url" in row else row["set"]
            if sort == "books":
                text = re.sub(r"(?<=\S)\r?\n *(?=\S)", " ", text)
            paragraphs = [
                line.rstrip() for line in text.replace("\f", "").split("\n") if line.strip()
            ]
            is_scarce = sort in ("books", "pdfs")
            if len(text) > 600 and (is_scarce or fold in (None, fold_of(origin_of(row)))):
                body = Body(paragraphs, origin_of(row))
                self._of.setdefault(f"{sort} zh" if body.language == "zh" else sort, []).append(
                    body
                )

    def written(self, name: str, sort: str, *, is_common: bool) -> list[str]:
        """Real pleas and headings are often worded as some written line is; sentences seldom."""
        if self._fold is None or (is_common and self._random.random() < _FAMILIAR):
            return written(name)[sort]
        return written(name)[sort][self._fold :: FOLDS]

    def one(self, *sorts: str) -> Body:
        """Of a set, such as `books`, or of its Chinese texts, such as `pages zh`."""
        return self._random.choice(self._of[self._random.choice(sorts)])

    def long(self, size: int, *sorts: str) -> Body:
        """Of about so many characters, from as many texts as that takes."""
        sort, found = self._random.choice(sorts), []
        while size > 0:
            body = self.one(sort)
            start = self._random.randrange(len(body.paragraphs)) * (len(body.paragraphs) > 60)
            for paragraph in body.paragraphs[start : start + 2000]:
                if size > 0:
                    found.append(paragraph[:2500])
                    size -= len(found[-1].encode())
        return Body(found, body.origin)

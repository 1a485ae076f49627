"""The same page as other extractors would leave it, so that no one's spacing is relied on."""

import textwrap
from collections.abc import Iterator
from itertools import islice
from random import Random

from purify.pipelines.core import markup as marks
from training.curriculum.lines import Element, Line, Lines, ancestors

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BULLETS = ("***", "*+-", "*+-", "---", "•••")


def respaced(lines: Lines, random: Random) -> Lines:
    """With no blank lines, or one after each line, and now and then wrapped."""
    spaced = random.random() < 0.4
    width = random.randint(60, 100) if random.random() < (0.25 if spaced else 0.05) else 0
    found: Lines = []
    for line in lines:
        if text := line.text.strip():
            parts = _wrap(text, width) if width and len(text) > width else [text]
            found += [Line(part, line.junk) for part in parts + [""] * spaced]
    return found


def with_other_cells(lines: Lines, random: Random) -> Lines:
    """Tools part a table's cells in many ways, and some give each cell a line."""
    between = random.choice(["\t", "\t\t", "\t\t", " | ", " ", "\n", "\n"])
    found: Lines = []
    for line in lines:
        if line.flags & marks.ROW:
            cells = line.text.replace("\t", between).split("\n")
            found += [line._replace(text=text) for text in cells]
        else:
            found.append(line)
    return found


def _wrap(line: str, width: int) -> list[str]:
    if line.count(" ") * 20 < len(line):
        return [line[start : start + width // 2] for start in range(0, len(line), width // 2)]
    return textwrap.wrap(line, width, break_on_hyphens=False)


def as_markdown(lines: Lines, title: str, random: Random) -> Lines:
    """As a crawler writes a page: headings, bullets, tables, and perhaps links and images."""
    return [Line(text, junk) for text, junk in _Markdown(random).written(lines, title)]


class _Markdown:
    """One converter's habits."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.bullets, self.indent = random.choice(_BULLETS), random.choice(["", "", "  "])
        self.links = random.random() < 0.85
        self.images = self.links and random.random() < 0.85
        self.underlined = random.random() < 0.2
        self.gaps = random.choice([(1,), (1, 1, 1, 1, 2, 3), (1, 1, 1, 1, 2, 3), (0,)])
        self.edge = random.choice(["|", ""])
        self.loose = random.random() < 0.15

    def written(self, lines: Lines, title: str) -> Iterator[tuple[str, float]]:
        if self.random.random() < 0.4:
            yield title[: self.random.randint(40, 80)], 1
        last = Line("", 1)
        last_item: Element | None = None
        for line in lines:
            if line.code != last.code:
                yield "```", line.junk if line.code else last.junk
            if line.code:
                yield line.text, line.junk
            elif line.flags & marks.ROW and "\t" in line.text:
                yield from self._row(line, opens=not last.flags & marks.ROW)
            else:
                items = [at for at in islice(ancestors(line.element), 12) if at.tag == "li"]
                item = items[0] if items else None
                if self.loose or not (item and last_item and item is not last_item):
                    broken = line.flags & marks.BREAK and self.random.random() < 0.6
                    yield from [("", line.junk)] * (0 if broken else self.random.choice(self.gaps))
                yield from self._block(line, len(items), opens=item is not last_item)
                last_item = item
            last = line

    def _row(self, line: Line, *, opens: bool) -> Iterator[tuple[str, float]]:
        cells = line.text.split("\t")
        if self.links and line.linked > 0.3:
            cells = [
                f"[{cell}](a)" if self.random.random() < line.linked else cell for cell in cells
            ]
        if opens:
            yield "", line.junk
        for row in [cells, ["---"] * len(cells)] if opens else [cells]:
            text = f"{self.edge} {' | '.join(row)} {self.edge}".strip()
            yield text + self.indent * (not self.edge), line.junk

    def _block(self, line: Line, depth: int, *, opens: bool) -> Iterator[tuple[str, float]]:
        text, tags = line.text.strip(), [at.tag for at in islice(ancestors(line.element), 4)]
        margin = self.indent * bool(depth) + "  " * depth
        if self.links and line.linked:
            text = self._linked(text, line)
        elif tags and tags[0] in ("b", "strong", "em", "i") and line.pieces == 1:
            text = f"**{text}**" if tags[0] in ("b", "strong") else f"*{text}*"
        elif line.pieces > 2 and self.random.random() < 0.6:
            text = self._marked(text, 0.2, "**{}**")
        if line.flags & marks.RULE:
            yield from (("---", line.junk), ("", line.junk))
        if self.images and line.flags & marks.IMAGE:
            image = f"![{self.random.choice(['', line.text[:20], line.text[:70]])}](a)"
            if self.random.random() < 0.2:
                text = image + text
            else:
                yield margin + (f"[{image}](a)" if line.linked > 0.5 else image), 1
                yield "", 1
        level = next((_LEVELS[tag] for tag in tags if tag in _LEVELS), 0)
        underlined = self.underlined and level in (1, 2)
        if level and not underlined:
            text = f"{'#' * level} {text}"
        if "blockquote" in tags:
            text = "> " + text
        if depth and opens and not text[:1].isdigit():
            margin = f"{margin[2:]}{self.bullets[(depth - 1) % 3]} "
        yield margin + text, line.junk
        if underlined:
            yield "=-"[level - 1] * len(text), line.junk

    def _linked(self, text: str, line: Line) -> str:
        if line.linked < 0.75:
            return self._marked(text, line.linked, "[{}](a)")
        words = text.split(" ")
        step = -(-len(words) // max(1, line.pieces))
        return " ".join(f"[{' '.join(words[n : n + step])}](a)" for n in range(0, len(words), step))

    def _marked(self, text: str, share: float, form: str) -> str:
        between = " " if text.count(" ") * 12 > len(text) else ""
        words = text.split(" ") if between else list(text or " ")
        count = max(1, round(len(words) * share))
        start = self.random.randint(0, len(words) - count)
        words[start : start + count] = [form.format(between.join(words[start : start + count]))]
        return between.join(words)

"""Articles as they are copied from a feed or a blog, and documents whose edges look alike."""

import re
from random import Random

from purify.pipelines.judges.builtin.documents.edges import JUNK as OF_JUNK
from purify.pipelines.judges.builtin.documents.edges import Part
from training.documents.material import (
    CONTENT,
    EITHER,
    JUNK,
    Bodies,
    Labelled,
    Line,
    content,
    wrapped,
    written,
)

_ORNAMENTS = (*["{}"] * 9, "【{}】", "— {} —", "▼ {} ▼", "👇{}👇", "{}~", "{}！", "{}。", "{}：")
IN_PARTS = ("post", "article", "directory")
"""The sources whose lists and notes are labelled as such."""
_HEADINGS = ("onward", "reading", "sources", "titles", "sections")
_SOURCES = ("pages", "pages", "books", "mixed", *["pages zh"] * 5, *["mixed zh"] * 2)


class _Writer:
    def __init__(self, bodies: Bodies, random: Random) -> None:
        self.bodies, self.body, self.random = bodies, bodies.one(*_SOURCES), random
        self.is_markdown = self.chance(0.4)
        self._own = {"site": self.body.filled("{site}", random)}

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def filled(self, sort: str, count: int) -> list[str]:
        is_common = sort in (
            "head",
            "foot",
            "onward",
            "advertised",
            "credits",
            "sources",
            "cited",
            "sections",
            "reading",
        )
        forms = self.bodies.written("posts", f"{sort} {self.body.language}", is_common=is_common)
        return [
            self.body.filled(form, self.random, self._own)
            for form in self.random.choices(forms, k=count)
        ]

    def some(self, sort: str, label: int, *counts: int) -> list[Line]:
        random, lines = self.random, []
        for line in self.filled(sort, random.choice(counts)):
            if label in OF_JUNK and self.body.language == "zh":
                line = random.choice(_ORNAMENTS).format(line.rstrip("。"))
            if self.is_markdown:
                marks = ["{}", "**{}**", *["{}", "> {}"] * (sort not in _HEADINGS)]
                line = random.choice(
                    marks + ["## {}"] * (len(line) < 16) * (1 if label in OF_JUNK else 3)
                ).format(line)
            lines.append((line, label))
        return lines

    def heading(self, label: int, most: int = 4) -> list[Line]:
        return [("## " * self.is_markdown + self.body.title(self.random, most), label)]

    def paragraphs(self, label: int, *counts: int) -> list[Line]:
        chosen = self.random.choices(self.body.paragraphs, k=self.random.choice(counts))
        return [(line, label) for line in chosen]

    def code(self) -> list[Line]:
        forms = self.random.choices(written("posts")["code"], k=self.random.randint(2, 25))
        return content(self.body.filled(form, self.random) for form in forms)

    def listed(self, label: int) -> list[Line]:
        random = self.random
        form = random.choice([*["{t}"] * 5, "- {t}", "* {t}", "{n}. {t}", "● {t}", "[{n}] {t}"])
        link = "[{}](https://example.org/s/1)" if self.is_markdown and self.chance(0.85) else "{}"
        is_catchy = label == Part.LIST or self.chance(0.4)
        groups, catchy = self.chance(0.2), random.random() ** 0.5 * is_catchy
        ends = random.choice([[""], [""], ["", "", "！", "？", "..."]])
        lines: list[Line] = []
        for n in range(1, 1 + round(2 * 40 ** random.random() ** 2)):
            lines += self.heading(label, 3) * (groups and n % 5 == 1)
            title = self.body.title(random, random.choice([5, 9, 14]))
            if self.chance(catchy):
                teaser = random.choice(self.bodies.teasers[self.body.language])
                title = random.choice([teaser.rstrip("。."), *self.filled("headlines", 1)])
            lines.append((form.format(n=n, t=link.format(title + random.choice(ends))), label))
        return lines

    def labels(self) -> list[str]:
        labels = written("posts")[f"menu {self.body.language}"]
        return self.random.sample(labels, self.random.randint(3, 7))

    def menu(self, label: int) -> list[Line]:
        labels = [f"[{one}](/a)" if self.is_markdown else one for one in self.labels()]
        joined = self.random.choice([" | ", " · ", "\n"]).join(labels)
        return [(line, label) for line in joined.split("\n")]

    def article(self) -> list[Line]:
        random = self.random
        text = content(self.body.paragraphs[: random.choice([8, 20, 50, 150])])
        if self.chance(0.12):  # A clause a line, as in verse.
            text = content(re.findall(r"[^，。,.\n]{2,}", "\n".join(self.body.paragraphs[:14])))
        extras = [self.some("content", CONTENT, 1) for _ in range(random.randint(0, 5))]
        extras += [self.heading(CONTENT) for _ in range(random.randint(0, 5))]
        extras += [self.code() for _ in range(random.choice([0, 0, 0, 2]))]
        extras += [self.some("foot", CONTENT, 1) * self.chance(0.06)]
        if self.chance(0.1):  # It is about pleas, and quotes them.
            text = text[: random.randint(3, 20)]
            extras += [self.some("marketing", CONTENT, 1, 2) for _ in range(random.randint(4, 12))]
            extras += [self.some("advertised", CONTENT, 0, 1) for _ in range(random.randint(0, 6))]
            extras += [self.some("foot", CONTENT, 1, 2, 3) + self.some("marketing", CONTENT, 1, 2)]
        if self.chance(0.04):  # Reading that it recommends on the way is part of it.
            listed = self.some("onward", CONTENT, 1) + self.listed(Part.ITEMS)[:9]
            extras += [listed + self.heading(CONTENT) + self.paragraphs(CONTENT, 3, 5, 9)]
        blocks = [[line] for line in text]
        for extra in extras:
            blocks.insert(random.randint(min(2, len(blocks)), max(2, len(blocks) - 1)), extra)
        endings = [
            self.code(),
            self.listed(Part.ITEMS),
            self.some("sections", CONTENT, 1) + self.listed(Part.ITEMS),
            self.some("content", CONTENT, 1, 2),
            self.some(random.choice(["steps", "announced"]), CONTENT, 2, 4, 7),
            *[[]] * 5,
        ]
        blocks += [random.choice(endings), self.some("closing", CONTENT, 0, 0, 1, 2)]
        return [line for block in blocks for line in block]

    def notes(self) -> list[list[Line]]:
        """What stays in a foot."""
        cited = self.random.choice(
            [self.listed(Part.SOURCES), *[self.some("cited", Part.NOTE, 2, 9)] * 2]
        )
        return [
            (self.some("sources", Part.NOTE, 1) + cited) * self.chance(0.3),
            self.some("credits", Part.NOTE, 0, 0, 1, 2, 4),
            self.some("bio", Part.NOTE, 1, 2, 4) * self.chance(0.15),
            (self.some("closing", Part.NOTE, 0, 1) + self.paragraphs(Part.NOTE, 0, 1, 2))
            * self.chance(0.1),
            (self.heading(Part.NOTE) + self.paragraphs(Part.NOTE, 0, 1, 2))
            * (self.is_markdown and self.chance(0.1)),
        ]

    def advertisement(self) -> list[Line]:
        """Only some of its lines are worded as one."""
        lines = self.some("advertised", Part.PITCH, 1, 2, 4, 7)
        for _ in range(len(lines) // 2):
            plain = self.random.choice([self.heading(Part.PITCH), self.paragraphs(EITHER, 1)])
            lines[1:1] = plain
            lines[1:-1] = self.random.sample(lines[1:-1], len(lines) - 2)
        above, below = (self.some("foot", Part.PLEA, *counts) for counts in ((0, 0, 1), (0, 1, 2)))
        return above + self.heading(EITHER) * self.chance(0.3) + lines + below

    def foot(self) -> list[Line]:
        lead = self.some("reading" if self.chance(0.25) else "onward", Part.LEAD, 1)
        lead += self.some("foot", Part.LEAD, 0, 0, 0, 0, 1)
        listed = self.listed(Part.LIST)
        if self.chance(0.3 if "](" in listed[-1][0] else 0.1):
            lead = self.some("foot", Part.LEAD, 1)
        name = [(self._own["site"], Part.PLEA)] * self.chance(0.3)
        blocks = [
            self.some("foot", Part.PLEA, 1, 1, 2, 4),
            (self.some("foot", Part.PLEA, 1) + name + self.some("foot", Part.PLEA, 1, 2))
            * self.chance(0.3),
            (lead + listed) * self.chance(0.5),
            self.advertisement() * self.chance(0.35),
        ]
        self.random.shuffle(blocks)
        for note in self.notes()[::-1]:
            blocks.insert(self.random.choice([0, 0, self.random.randint(0, len(blocks))]), note)
        return [line for block in blocks for line in block]

    def finished(self, lines: list[Line], source: str) -> Labelled:
        width = 72 * (self.body.language == "en" and self.chance(0.15))
        gap = [("", CONTENT)] * (self.is_markdown or self.chance(0.3))
        found: list[Line] = []
        for line, label in lines:
            found += [(part, label) for part in wrapped(line, width * (label == CONTENT))] + gap
        return Labelled(found, source, self.body.origin)


def outlined(bodies: Bodies, random: Random) -> Labelled:
    """A CV, a FAQ or a plan, whose headings and items are a site's words."""
    write = _Writer(bodies, random)
    lines = write.heading(CONTENT)
    for label in write.labels():
        lines += content([label])
        for _ in range(random.randint(1, 4)):
            lines += random.choice([write.heading(CONTENT), write.paragraphs(CONTENT, 1)])
    return write.finished(lines, "outlined")


def directory(bodies: Bodies, random: Random) -> Labelled:
    """A reading list or a product's page, some of whose entries sound like an advertisement."""
    write = _Writer(bodies, random)
    lines = write.heading(CONTENT) + write.paragraphs(CONTENT, 2, 5)
    for _ in range(random.randint(2, 8)):
        lines += random.choice([write.heading(CONTENT), write.some("sections", CONTENT, 1)])
        entries = write.some("content", CONTENT, 1, 3) + write.paragraphs(CONTENT, 1, 3)
        entries += write.some("advertised", CONTENT, 0, 0, 1)
        link = f"- [{write.body.title(random, 2)}](/a): " * write.is_markdown * write.chance(0.6)
        lines += content(link + line for line, _ in random.sample(entries, len(entries)))
    return write.finished(lines, "directory")


def post_in_parts(bodies: Bodies, random: Random) -> Labelled:
    """What is not plainly its body is labelled with its `Part`."""
    write = _Writer(bodies, random)
    title = content(["# " * write.is_markdown + write.body.title(random, 9)]) * write.chance(0.8)
    text, is_plain = write.article(), write.chance(0.4)
    if is_plain:
        if write.chance(0.2):  # A policy's own headings.
            title = write.some("titles", CONTENT, 1)
            text[-1:-1] = write.some("titles", CONTENT, 1) * (len(text[-1][0]) > 60)
        if write.chance(0.25):  # It lists the site's other pages, and then goes on.
            at = max(0, len(text) - random.randint(1, 4))
            text[at:at] = write.some("titles", CONTENT, 1) + content(
                f"* {label}" for label in write.labels()
            )
        reading = write.some("reading", Part.NOTE, 1) + write.listed(Part.SOURCES)
        notes = [reading * write.chance(0.25), *write.notes()]
        above, below = [title], [line for note in notes for line in note]
    else:
        above = [title, write.some("head", Part.HEAD, 0, 0, 1, 1, 2, 3)]
        above += [write.some("credits", CONTENT, 0, 1, 2), write.paragraphs(CONTENT, 0, 0, 1)]
        if write.chance(0.3):
            random.shuffle(above)
        below = write.foot()
        if write.chance(0.04):
            word = "第 {} 章" if write.body.language == "zh" else "Chapter {}."
            links = (f"{word.format(number)} {write.body.title(random, 7)}" for number in (3, 5))
            below = [("\t\t".join(links), Part.PLEA)]
    top, end = (write.menu(part) * write.chance(0.15) for part in (Part.HEAD, Part.PLEA))
    lines = [line for part in (top, *above, text, below, end) for line in part]
    return write.finished(lines, "article" if is_plain else "post")


def post(bodies: Bodies, random: Random) -> Labelled:
    made = post_in_parts(bodies, random)
    return made._replace(
        lines=[
            (line, JUNK if label in OF_JUNK else min(label, CONTENT)) for line, label in made.lines
        ]
    )

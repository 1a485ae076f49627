"""Texts as a converter leaves printed pages, and texts that only look paged."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from random import Random

from training.documents.material import (
    CONTENT,
    EITHER,
    JUNK,
    Bodies,
    Body,
    Labelled,
    Line,
    content,
    wrapped,
    written,
)

_SORTS = ("books", "books", "pages", "pages", "pages zh", "mixed", "pdfs", "clean")
_PROSE = ("books", "books", "pages", "pages zh", "clean")
_BLANK = ("", CONTENT)
_TENS, _ONES = ["", "x", "xx", "xxx", "xl"], ",i,ii,iii,iv,v,vi,vii,viii,ix".split(",")  # noqa: SIM905


def _roman(number: int) -> str:
    return _TENS[number // 10 % 5] + _ONES[number % 10] or "l"


def _flowed(body: Body, random: Random, width: int) -> list[str]:
    gap = [""] * (random.random() < 0.6 or not width)
    return [line for paragraph in body.paragraphs for line in (*wrapped(paragraph, width), *gap)]


def _pages(lines: list[str], size: int, random: Random) -> Iterator[list[str]]:
    """Some are short, as where a figure stands or a chapter ends."""
    page: list[str] = []
    room, neatness = size, random.choice([0, 0, 0.5, 0.8])
    waits = False  # Whether to break the page at the paragraph's end, as typesetters do.
    for line in lines:
        page.append(line)
        if (room := room - max(len(line.encode()), 30)) < 0 and (
            not waits or line[-1:] in ".。:" or room < -400
        ):
            waits = random.random() < neatness
            yield page
            page, room = [], round(size * random.choice([1] * 7 + [0.9, 0.7, 0.3]))
    if any(page):
        yield page


class _Margins:
    """The headers and footers of one made-up print."""

    def __init__(self, body: Body, random: Random, total: int, *, numbered: bool) -> None:
        forms, self._random, self._total = written("printed"), random, total
        self._number = random.choice(forms["number"]) if numbered else ""
        self.says_page = any(word in self._number for word in ("Page", "Seite", "Página", "页"))
        self._front = random.choice([0] * 5 + [4, 8]) if self._number == "{p}" and total < 26 else 0
        self._place = random.choice(
            ["foot"] * 4 + ["head", "head", "beside", "beside", "sides", "sides"]
        )
        self._space = random.choice([" ", " ", " | ", " " * 12, " " * 40])
        self._heads, self._feet = (
            [
                body.filled(form, random)
                for form in random.sample(forms["header"], random.choice(some))
            ]
            for some in (
                [0, 0, 1, 1, 1, 1, 2, 3] if numbered else [1, 1, 1, 2],
                [0, 0, 0, 0, 1, 1, 2],
            )
        )
        self.by_chapter = random.choice(["", "", "", "odd", "odd", "all"])
        self._capitals = random.random() < 0.25
        self._section = (
            (lambda: body.title(random)) if numbered and random.random() < 0.15 else None
        )

    def of(self, page: int, chapter: str) -> tuple[list[str], list[str]]:
        heads, feet = list(self._heads), list(self._feet)
        if heads and (self.by_chapter == "all" or (self.by_chapter == "odd" and page % 2)):
            heads[0] = chapter
        if self._section:  # Left pages name the chapter, and right ones their own section.
            side = feet if self._place == "foot" else heads
            side[-1:] = [f"{page // 4 + 1}.{page % 4}. {self._section()}" if page % 2 else chapter]
        heads = [line.upper() if self._capitals else line for line in heads]
        number = self._number.format(
            p=_roman(page) if page <= self._front else page - self._front, t=self._total
        )
        if heads and number and self._place in ("beside", "sides"):
            parts = [heads[0], number][:: -1 if self._place == "sides" and page % 2 == 0 else 1]
            heads[0] = self._space.join(parts)
        elif number and self._place == "head":
            heads.insert(page % 2 if self.by_chapter == "odd" else len(heads), number)
        elif number:
            feet.insert(len(feet) - bool(self._section and page % 2 == 0), number)
        return heads, feet


def printed(bodies: Bodies, random: Random) -> Labelled:
    size, length = (
        random.choice([600, 1200, 1800, 2400, 3000, 4500]),
        round(2 * 12 ** random.random()),
    )
    body = bodies.long(size * length, *_SORTS)
    width = random.choice([0, 60, 72, 80, 95])
    pages = list(_pages(_flowed(body, random, width), size, random))
    parting = random.choice(["\f"] * 5 + [""] * 4 + ["-----", "---"])
    first = random.choice([1, 1, 1, 1, 2, 5, 37, 214])
    margins = _Margins(body, random, first + len(pages) - 1, numbered=random.random() < 0.82)
    stamp = body.filled(random.choice(written("printed")["stamp"]), random) * (
        random.random() < 0.25
    )
    stamp_at = random.choice([0, 1, None, None, random.random()])
    is_bare, gap = random.random() < 0.15, [_BLANK] * (random.random() < 0.8)
    refrain, chapter = body.filled(random.choice(written("printed")["refrain"]), random), ""
    cells = [f"{body.title(random, 2)}     {body.title(random, 2)}     Total", "4     17     21"]
    often, opens_bare = random.choice([0, 0, 0.3, 0.8]), random.random() < 0.7
    table, table_pages = (
        [body.title(random, 2) for _ in range(random.randint(3, 6))],
        random.choice([0] * 9 + [2, 3]),
    )
    lines: list[Line] = []
    brevity = random.choice([0.15, 0.15, 0.4])  # A short chapter's header may come only once.
    for number, page in enumerate(pages, first):
        own, opens = content(page), not chapter or random.random() < brevity
        if opens:
            chapter = random.choice(["", "", f"Chapter {number // 4 + 1}: "]) + body.title(random)
            own[:0] = content([chapter.rpartition(": ")[2], ""])
        # What recurs in the text itself comes between paragraphs, anywhere on a page.
        places = [at for at, line in enumerate(page) if line[-1:] in ".。"]
        if places and random.random() < often:
            at = random.choice(places) + 1 + 2 * opens
            own[at:at] = content(random.choice([[refrain], [refrain], cells]))
        if places and random.random() < 0.2:  # A heading may happen to hold the page's number.
            heading = random.choice(["{}. {}", "{} {}", "{1} {0}", "{1}: {0}"])
            own.insert(
                random.choice(places) + 1,
                (heading.format(number + random.randint(-1, 1), body.title(random)), CONTENT),
            )
        if number - first < table_pages:  # A table runs on, with a line for each cell of its head.
            own[:0] = content([*table, "17", "4"])
        if stamp:
            at = round(len(own) * (random.random() if stamp_at is None else stamp_at))
            own[at:at] = [(stamp, JUNK if width or parting else EITHER), *gap]
        heads, feet = ([], []) if is_bare else margins.of(number, chapter)
        if opens and opens_bare and (number == first or margins.by_chapter):
            heads = []
        # With nothing to show where pages part, a few copies of a line are no proof.
        label = JUNK if len(pages) > 2 or any(str(number) in x for x in heads + feet) else EITHER
        if not (width or parting or margins.says_page):
            label = EITHER  # Each page ends with a paragraph, just as a chapter does.
        own[:0] = [part for line in heads for part in ((line, label), *gap)]
        if heads and not lines and parting != "\f" and str(number) not in heads[0]:
            own[0] = (heads[0], CONTENT)  # As the text's first line, it is its title too.
        own += [*gap, *(part for line in feet for part in ((line, label), *gap))]
        if lines and parting == "\f":
            own[0] = ("\f" + own[0][0], own[0][1])
        lines += [*([_BLANK, (parting, EITHER), _BLANK] if lines and "-" in parting else []), *own]
    return Labelled(lines, "printed", body.origin)


def reprinted(bodies: Bodies, random: Random) -> Labelled:
    """Some pages of a real print, mostly without their form feeds."""
    whole = random.choice(bodies.prints)
    starts = [at for at, (line, _) in enumerate(whole.lines) if line.startswith("\f")]
    first = random.randrange(len(starts) - 4)
    lines = whole.lines[starts[first] : random.choice([*starts[first + 4 :], None])]
    feed = random.choice(["", "", "\f"])
    return Labelled(
        [(line.replace("\f", feed), label) for line, label in lines], "reprinted", whole.origin
    )


def slides(bodies: Bodies, random: Random) -> Labelled:
    body, total = bodies.long(6000, *_PROSE), random.randint(5, 30)
    titles = [body.title(random, 3) for _ in range(random.randint(2, 2 + total // 2))]
    feet = [body.filled(form, random) for form in random.sample(written("printed")["header"], 4)]
    feet = [*feet[: random.randint(0, 4)], random.choice(["", "{p}", "{p} / {t}", "{p}/{t}"])]
    random.shuffle(feet)
    lines = content([body.title(random), body.title(random)])
    seen: set[str] = set()
    points: list[str] = []
    for number in range(2, total + 1):
        title = titles[(number - 2) * len(titles) // (total - 1)] if number > 2 else "Outline"
        # A slide may build on the one before it, and so repeat its lines.
        points = points * (title in seen and random.random() < 0.3)
        points += [body.title(random, 9) for _ in range(random.randint(1, 5))]
        lines += [("\f" + title, EITHER if title in seen else CONTENT)]
        lines += content(titles if number == 2 else points)
        seen.add(title)
        for foot in filter(None, feet):
            lines += [_BLANK, (foot.replace("{p}", str(number)).replace("{t}", str(total)), JUNK)]
    return Labelled(lines, "slides", body.origin)


def sections(bodies: Bodies, random: Random) -> Labelled:
    """Chapters, letters, poems and steps: numbered, with lines that recur, and with no junk."""
    size, total = random.choice([150, 400, 900, 1500, 2500, 4000]), round(3 * 8 ** random.random())
    body, forms = bodies.long(size * total, *_PROSE, "mixed"), written("printed")
    heading, width = random.choice(forms["heading"]), random.choice([0, 0, 40, 72, 72, 90])
    is_fed = random.random() < 0.2 and heading.strip("-*#. ") not in ("{p}", "PAGE {p}")
    heading, roman = body.filled(heading, random), random.random() < 0.12
    opening, closing, middle = (
        [body.filled(random.choice(forms["refrain"]), random)] * (random.random() < 0.3)
        for _ in range(3)
    )
    if is_fed and not (opening and opening[0].endswith((",", ":"))):
        opening = []  # At the top of every page, it could as well be a header.
    closing = [line for line in closing if not is_fed or line.endswith(",")]
    paragraphs, spread = iter(body.paragraphs), random.choice([0.1, 0.3, 0.8])
    ruled, gap = random.random() < 0.15, [""] * (random.random() < 0.8)
    lines = content([body.title(random), ""] * random.randint(0, 1))
    for number in range(1, total + 1):
        room, own = size * random.lognormvariate(0, spread), []
        for paragraph in paragraphs:
            own.append(paragraph)
            if (room := room - len(paragraph.encode())) < 0 and paragraph[-1] in '.。!?！？”"':
                break
        if own:
            name = heading.format(
                p=_roman(number).upper() if roman else number, t=total, new=body.title(random)
            )
            at = random.randint(1, len(own))
            for part in ["\f" * is_fed + name, *opening, *own[:at], *middle, *own[at:], *closing]:
                lines += content([*wrapped(part, width * (part[0] != "\f")), *gap])
            lines += content(["---", ""] * ruled)
    if random.random() < 0.15:  # One part of a longer work.
        lines += content(_flowed(bodies.long(3 * size * total, *_PROSE), random, width))
    return Labelled(lines, "sections", body.origin)


def technical(bodies: Bodies, random: Random) -> Labelled:
    """A licence file, a changelog or a specification: wrapped, full of short lines and repeats."""
    body, forms = (
        bodies.long(random.choice([300, 1500, 6000, 25_000]), "pdfs", "mixed", "pages", "books"),
        written("printed"),
    )
    again, width = random.choice(forms["boilerplate"]), random.choice([66, 72, 78])
    own = {
        name: body.filled(f"{{{name}}}", random)
        for name in ("name", "url", "site")[: random.randint(2, 3)]
    }
    indent, often = " " * random.choice([0, 0, 1, 3]), random.choice([0, 0.05, 0.3, 0.8])

    def legal(*counts: int) -> list[str]:
        some = random.sample(forms["legal"], 5)
        return [body.filled(form, random) for form in random.choices(some, k=random.choice(counts))]

    lines = [*[body.title(random)] * random.randint(0, 1), *legal(0, 1, 3, 8), ""]
    lines += [
        indent + body.title(random, random.choice([1, 3]))
        for _ in range(random.choice([0, 0, 10, 40, 200]))
    ]
    for paragraph in body.paragraphs:
        lines += [indent + line for line in wrapped(paragraph, width)]
        if random.random() < 0.7:
            lines.append("")
        if random.random() < often:
            lines += [*wrapped(body.filled(again, random, own), width), "", *legal(0, 0, 2, 6)]
    return Labelled(content([*lines, *legal(0, 1, 2)]), "technical", body.origin)


def entries(bodies: Bodies, random: Random) -> Labelled:
    """A changelog, a history or a register. Among its many numbers, some line up by chance."""
    total, size = round(3 * 60 ** random.random()), random.choice([0, 80, 300, 900, 3000])
    body = bodies.long(600 + min(size * total, 60_000), "pdfs", "mixed", "pages", "books")
    own = {name: body.filled(f"{{{name}}}", random) for name in ("name", "title")}
    forms = random.sample(written("printed")["entry"], random.randint(1, 3))
    flowed, is_terse = iter(_flowed(body, random, 72)), random.random() < 0.6
    lines, number, steps = [], random.randint(1, 6), random.choice([[1], [1, 1, 2, 3, 7]])
    for _ in range(total):
        for form in forms:
            parts = body.filled(form, random, own).replace("{p}", str(number)).split("{r}")
            line = parts[0] + "".join(f"{random.randint(1, 12)}{part}" for part in parts[1:])
            lines += line.replace("{new}", body.title(random)).split("|")
        number = (number + random.choice(steps) - 1) % 31 + 1
        for line in islice(flowed, round(size / 60 * random.lognormvariate(0, 0.8))):
            lines.append(line.lower().rstrip(".") if is_terse else line)
        lines.append("")
    return Labelled(content(lines), "entries", body.origin)


def counted(bodies: Bodies, random: Random) -> Labelled:
    """Bare numbers that rise line by line: in a manuscript's margin, or as part of the text."""
    body = bodies.long(random.choice([2000, 5000, 12_000]), *_PROSE)
    flowed = list(filter(None, _flowed(body, random, random.choice([66, 80, 92]))))
    gap, rows = [_BLANK] * random.randint(0, 1), random.randint(22, 30)
    style = random.choice(["each", "each", "anew", "fifth", "column", *["own"] * 6])
    lines: list[Line] = []
    if style == "own":
        numbers, clauses = (
            count(1),
            " ".join(flowed).replace("，", "，|").replace(", ", ",|").split("|"),
        )
        sentences = " ".join(flowed).replace("。", "。|").replace(". ", ".|").split("|")
        entries: list[Callable[[int], list[str]]] = [
            lambda n: [
                f"00:{n % 60:02}:01,000 --> 00:{n % 60:02}:04,000",
                flowed[n % len(flowed)][:40],
            ],
            lambda n: [clauses[n % len(clauses)]],
            lambda n: [sentences[n % len(sentences)]],
            lambda n: wrapped(sentences[n % len(sentences)], 80),
            lambda n: [body.title(random), str(random.randint(1, 999))][: 1 + rows % 2],
            lambda n: [" ".join(flowed[n % len(flowed) :][:2])[: random.randint(25, 140)]],
            lambda n: [],
        ]
        entry, at = random.choice(entries), random.choice([0, 0, len(flowed) // 2, len(flowed)])
        table = [
            x
            for _ in range(random.randint(12, 70))
            for n in [next(numbers)]
            for x in (str(n), *entry(n))
        ]
        around = flowed if at or not entry(1) else flowed[:2]
        lines = content([*around[:at], *table, *around[at:]])
    for start in range(0, len(flowed) * (style != "own"), rows):
        page = flowed[start : start + rows]
        first = 1 if style in ("anew", "column") else start + 1
        own: list[Line] = [(str(n), JUNK) for n in range(1, rows + 1) if style == "column"]
        for number, line in enumerate(page, first):
            if style != "column" and (style != "fifth" or number % 5 == 0):
                own += [(str(number), JUNK), *gap]
            own += [(line, CONTENT), *gap]
        lines += [("\f" * (start > 0 and rows % 3 > 0) + own[0][0], own[0][1]), *own[1:]]
    if style == "column" and len(flowed) < 2 * rows:
        lines = [(line, -label) for line, label in lines]
    return Labelled(lines, "counted", body.origin)


def footnoted(bodies: Bodies, random: Random) -> Labelled:
    """A converter sets a footnote's mark on a line of its own, in the middle of another."""
    body, numbers = bodies.long(random.choice([6000, 20_000]), "books", "pages"), count(1)
    lines, apart = [], random.choice([6, 15, 25])
    for line in _flowed(body, random, 90):
        if len(line) > 70 and random.random() < 1 / apart:
            cut = line.find(" ", random.randint(8, 55)) + 1
            lines += [line[:cut].strip(), str(next(numbers)), line[cut:]]
        else:
            lines.append(line)
    return Labelled(content(lines), "footnoted", body.origin)

"""Pages and documents in many shapes, so that only the web's own clutter makes a page."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import purify
from purify.pipelines.teaching.evaluation.gold import read_records
from training.clean_texts import CleanTexts
from training.documents.material import Bodies, training_rows
from training.documents.posts import post
from training.documents.printed import printed, slides, technical
from training.documents.serials import serial
from training.kinds.clutter import Clutter

_ANY_LANGUAGE = re.compile(r"(facebook|twitter|instagram|youtube|rss|copyright)|[^\W\d_]", re.I)


class Example(NamedTuple):
    text: str
    is_page: bool
    weight: float
    source: str
    origin: str
    """Examples from one site, book or folder are held out together."""


def examples(data: Path, random: Random) -> Iterator[Example]:
    rows = training_rows(data)
    pages = [row for row in rows if "url" in row]
    clutter = Clutter(pages, random)
    sizes = Counter(page["set"] for page in pages)
    for page in pages:
        # A small set counts for more than its size, as it shows another side of the web.
        weight = (max(sizes.values()) / sizes[page["set"]]) ** 0.5
        for example in _of_page(page, pages, clutter, random):
            yield example._replace(weight=example.weight * weight)
    for row in rows:
        if "url" not in row:
            yield from _of_text(row, clutter, random)
    yield from _rendered(data, random)
    bodies = Bodies(data, random)
    for make, count in ((post, 3000), (serial, 600), (printed, 300), (slides, 300)):
        for made in (make(bodies, random) for _ in range(count)):
            yield Example(made.text, False, 2, make.__name__, made.origin)
    for made in (technical(bodies, random) for _ in range(2500)):
        yield Example(
            random.choice([made.text, clutter.by_chance(made.text)]),
            False,
            4,
            made.source,
            made.origin,
        )


def _rendered(data: Path, random: Random) -> Iterator[Example]:
    """Whole pages as Markdown, as a crawler gives them."""
    for path in sorted(data.glob("*-train.html.jsonl.zst")):
        for _, row in read_records(str(path)) if "exports" not in path.name else ():
            if random.random() < 0.4:
                text = purify.clean(row["html"], html=True, markdown=True, judge="rules").text
                weight = 0.5 if "sites" in path.name else 6
                yield Example(
                    text, True, weight, "page, rendered", urlsplit(row["url"] or "").netloc
                )


def _of_page(
    page: dict[str, Any], pages: list[dict[str, Any]], clutter: Clutter, random: Random
) -> Iterator[Example]:
    text, site = page["text"], urlsplit(page["url"] or "").netloc or page["id"]
    reference = page.get("reference") or ""
    # Little is lost if a page with hardly any junk is taken for a document.
    weight = min(1.0, max(0.02, 3 * (1 - len(reference) / max(1, len(text)))))
    yield Example(text, True, 4 * weight, "page", site)
    yield Example(_respaced(text, random), True, 2 * weight, "page, respaced", site)
    yield Example(_as_markdown(text, random, links=True), True, weight, "page, markdown", site)
    if random.random() < 0.3:
        yield Example(_in_unknown_words(text), True, weight / 2, "page, unknown words", site)
    if weight > 0.9 and reference and page.get("junk"):
        short = _shortened(page, random)
        yield Example(short, True, 0.3, "page, short", site)
        if re.search("facebook|twitter", short, re.I) and "©" in short:
            yield Example(_in_unknown_words(short), True, 2, "page, unknown words", site)
    if random.random() < 0.1:
        joined = "\n".join(row["text"] for row in random.sample(pages, random.randint(2, 9)))
        yield Example(joined, True, 1, "pages, joined", site)
    if not reference:
        return
    marked = _as_markdown(reference, random, links=False)
    for clean in (reference, random.choice([marked, _respaced(reference, random)])):
        yield Example(clean, False, 1, "reference", site)
    yield Example(_excerpt(reference, random), False, 0.5, "reference", site)
    for _ in range(3):
        yield Example("\n".join(CleanTexts(reference, random).any()), False, 2, "made up", site)
    made_up = "\n".join(CleanTexts(reference, random).any())
    yield Example(clutter.by_chance(made_up), False, 1, "web words by chance", site)
    for _ in range(2):
        yield Example(clutter.as_headings(reference), False, 1.5, "web words as headings", site)
    yield Example(clutter.as_items(reference), False, 1, "web words as items", site)
    yield Example(_as_link_list(page, clutter, random), False, 1.5, "list of links", site)
    if random.random() < 0.3:
        yield Example(clutter.in_word_list(reference), False, 1.5, "word list", site)
    yield Example(clutter.between_menus(_excerpt(reference, random, 4)), True, 0.4, "tiny", site)
    small = clutter.as_small_site(_excerpt(reference, random, 16))
    yield Example(small, True, 0.8, "small site", site)
    for most in (8, 80):
        article = _excerpt(random.choice([reference, reference, marked]), random, most)
        yield Example(clutter.around(article), True, 0.4, "cluttered", site)


def _shortened(page: dict[str, Any], random: Random) -> str:
    """As a small site has it: the top of the menu, a little content, and the footer."""
    lines, junk = page["text"].split("\n"), set(page["junk"])
    content = [line for number, line in enumerate(lines, 1) if number not in junk and line]
    margins = [line for number, line in enumerate(lines, 1) if number in junk and line]
    above, below = random.randint(6, 25), random.randint(6, 25)
    return "\n".join(
        [*margins[:above], *content[: random.randint(1, 20)], *margins[above:][-below:]]
    )


def _as_link_list(page: dict[str, Any], clutter: Clutter, random: Random) -> str:
    """A newsletter or a reading list: links under headings of its own, with no menu around them."""
    lines = [line.strip() for line in page["text"].split("\n")]
    titles = [line for line in lines if 20 < len(line) < 100] or lines
    paragraphs = page["reference"].split("\n")
    mark, item = random.choice([("#", "* [{}](/a)"), ("#", "- [{}](/a)"), ("", "- {}")])
    found = [f"{mark} {random.choice(titles)}", random.choice(paragraphs)]
    for label in clutter.labels(random.randint(2, 9)):
        found += ["", f"{2 * mark} {random.choice([label, random.choice(titles)[:20]])}", ""]
        found += random.choices(paragraphs, k=random.choice([0, 0, 1]))
        own = random.choices(titles, k=random.randint(2, 12)) + clutter.labels(
            random.choice([0] * 6 + [1, 3])
        )
        found += map(item.format, own)
    return "\n".join(found)


def _of_text(row: dict[str, Any], clutter: Clutter, random: Random) -> Iterator[Example]:
    text, name = row["text"], row["id"].partition(".")[0]
    yield Example(text, False, 4, row["set"], name)
    # The mixed set has few texts of each kind, and they are the most like pages.
    for _ in range(len(text) // (400 if row["set"] == "mixed" else 2500)):
        part = _excerpt(text, random)
        if random.random() < 0.3:
            part = re.sub(r"(?<=\S)\r?\n *(?=\S)", " ", part)
        yield Example(part, False, 3, f"{row['set']}, excerpt", name)
        yield Example(clutter.by_chance(part), False, 3, "web words by chance", name)
        if part.count("\n") > 150 and row["set"] != "mixed":
            yield Example(clutter.around(part), False, 1, "long, cluttered", name)


def _excerpt(text: str, random: Random, most: int = 1500) -> str:
    lines = text.split("\n")
    size = round(2 * (most / 2) ** random.random())
    start = random.choice([0, *(random.randint(0, max(0, len(lines) - size)) for _ in range(4))])
    return "\n".join(lines[start : start + size])


def _respaced(text: str, random: Random) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if random.random() < 0.25:
        width = random.randint(60, 100)
        lines = [textwrap.fill(line, width) if len(line) > width else line for line in lines]
    return random.choice(["\n", "\n\n"]).join(lines)


def _as_markdown(text: str, random: Random, *, links: bool) -> str:
    """Short lines become bullets and headings; in a page most are links, in a document few."""
    bullet = random.choice(["- ", "* ", "  * "])
    linked = random.choice([0, 0.7, 0.9] if links else [0, 0, 0.05, 0.3])
    lines = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        if len(line) >= 60:
            lines += ["", line, ""]
            continue
        label = f"[{line}](/a)" if random.random() < linked else line
        lines.append(random.choice([bullet, bullet, bullet, "\n", "\n## "]) + label)
    return "\n".join(lines)


def _in_unknown_words(text: str) -> str:
    """As a page in a language that has no telltale phrases."""
    return _ANY_LANGUAGE.sub(lambda found: found[1] or chr(ord(found[0]) ^ 1), text)

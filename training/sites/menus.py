"""Puts template inside the content element, as wikis and blogs do, but no training site does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from random import Random

import numpy as np

from purify.pipelines.core.markup import OF_LINES
from training.labelled import Labelled

_NESTINGS = (
    ("div", "table", "tbody", "tr", "td", "a"),
    ("div", "ul", "li", "a"),
    ("div", "div", "a"),
)


def with_menus(pages: Sequence[Labelled], random: Random) -> list[Labelled]:
    """Each section of the site has a menu of its own, made of the site's short lines."""
    short = sorted({line for page in pages for line in page.lines if 4 < len(line) < 36})
    menus = [
        random.sample(short, min(len(short), random.randint(4, 70)))
        for _ in range(random.randint(1, 6))
    ]
    tags, at_top = random.choice(_NESTINGS), random.random() < 0.5
    return [_inserted(page, random.choice(menus), tags, at_top) for page in pages]


def with_stamps(pages: Sequence[Labelled], random: Random) -> list[Labelled]:
    """A line of the site's frame stands under each title, and another after each article."""
    junk = Counter(x for page in pages for x in {*compress(page.lines, page.junk > 0.5)})
    usual = sorted(x for x, count in junk.items() if 2 * count > len(pages) and len(x) > 15)
    for at_top, stamp in zip((True, False), random.sample(usual, min(2, len(usual))), strict=False):
        tags = ("div", "div", random.choice(("a", "span")))
        pages = [_inserted(page, [stamp], tags, at_top) for page in pages]
    return list(pages)


def _inserted(page: Labelled, menu: list[str], tags: Sequence[str], at_top: bool) -> Labelled:
    content = np.flatnonzero(page.junk < 0.5)
    if len(content) < 3 or not (markup := page.markup):
        return page
    first, last = markup.owners[content[1]], markup.owners[content[-1]]
    while first != last:  # An element comes after its parent.
        first, last = sorted((min(first, last), markup.parents[max(first, last)]))
    at = int(content[1] if at_top else content[-1] + 1)
    # Elements are numbered in the page's order, so those after the menu move up.
    start = max(first, *markup.owners[:at]) + 1
    labels, parents, owners = [f"{tag} box" for tag in tags[:-2]], [first], []
    parents += range(start, start + len(labels) - 1)
    box = start + len(labels) - 1
    for _ in menu:
        owners.append(start + len(labels) + 1)
        parents += [box, start + len(labels)]
        labels += tags[-2:]

    def moved(elements: Sequence[int]) -> list[int]:
        return [each + len(labels) * (each >= start) for each in elements]

    own = {"owners": owners, "linked": [(len(x) - 1) * (tags[-1] == "a") for x in menu]}
    own |= {"pieces": [1] * len(menu), "flags": [0] * len(menu)}
    old = {name: list(getattr(markup, name)) for name in OF_LINES} | {
        "owners": moved(markup.owners)
    }
    markup = replace(
        markup,
        code=frozenset(number + len(menu) * (number > at) for number in markup.code),
        labels=[*markup.labels[:start], *labels, *markup.labels[start:]],
        parents=[*markup.parents[:start], *parents, *moved(markup.parents[start:])],
        **{name: old[name][:at] + own[name] + old[name][at:] for name in OF_LINES},  # type: ignore[arg-type]
    )
    junk = np.insert(page.junk, at, np.ones(len(menu)))
    return Labelled([*page.lines[:at], *menu, *page.lines[at:]], junk, markup)

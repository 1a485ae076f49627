"""Tells which lessons are pages of one site, by the lines that they share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags, Hashes
from purify.pipelines.judges.builtin.student.keys import LEAST_LANDMARKS, LEAST_SHARE, Sites

_USUAL = 0.5
"""A landmark is on at least this share of its site's pages."""


def find_sites(texts: Sequence[Hashes], junk: Sequence[Flags]) -> tuple[Sites, list[int]]:
    """From each page's lines, and which are junk. Also gives each page's group of like pages."""
    furniture = [set(text[gone].tolist()) for text, gone in zip(texts, junk, strict=True)]
    groups: list[list[int]] = []
    holders: dict[int, list[int]] = defaultdict(list)
    group_of = []
    for page, lines in enumerate(furniture):
        # A page is compared with the first of each group.
        shared = Counter(group for line in lines for group in holders.get(line, ()))
        group, count = next(iter(shared.most_common(1)), (0, 0))
        if count < LEAST_LANDMARKS or count < LEAST_SHARE * len(furniture[groups[group][0]]):
            group = len(groups)
            groups.append([])
            for line in lines:
                holders[line].append(group)
        groups[group].append(page)
        group_of.append(group)

    found = []
    for pages in groups:
        counts = Counter(line for page in pages for line in set(texts[page].tolist()))
        usual = {line for line, count in counts.items() if count >= max(2, _USUAL * len(pages))}
        found.append(usual if len(pages) > 1 else furniture[pages[0]])
    claims = Counter(line for lines in found for line in lines)
    own = ([line for line in lines if claims[line] == 1] for lines in found)
    pairs = sorted((line, site) for site, lines in enumerate(filter(None, own)) for line in lines)
    landmarks = np.array([line for line, _ in pairs], np.uint64)
    return Sites(landmarks, np.array([site for _, site in pairs], np.int32)), group_of

"""Gives a page the lines that an earlier reading had, since their numbers are in use.

Today's reading supplies their markup, and the text of those that nobody wrote down.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup

LOST_LINE = "…\n"
"""Stands for a line that is neither known nor in today's reading."""
_NO_LETTERS = re.compile(r"[\W\d_]+")
_MOST_COMPARISONS = 1_000_000

Known = Sequence[str | None]
"""The earlier lines, with None for each whose text is not known."""


def relined(page: Document, known: Known, sources: Sequence[Sequence[int]]) -> Document:
    """`sources` is what `sources_of` gives."""
    lines = []
    for line, own in zip(known, sources, strict=True):
        words = " ".join([page.lines[n].removesuffix("\n") for n in own])
        # No judge deletes a blank line, so one would come back with the first correction.
        lines.append(line or (f"{words}\n" if words.strip() else LOST_LINE))
    markup = page.markup and _markup_at(page.markup, sources)
    return Document("".join(lines), page.name, page.row, markup)


def sources_of(known: Known, today: Sequence[str]) -> list[list[int]]:
    """For each earlier line, the indexes of those of today's that it stands for."""
    old, new = [line and _key(line) for line in known], list(map(_key, today))
    sources: list[list[int]] = [[] for _ in known]
    for (a, i), (b, j) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        if a >= 0:
            sources[a] = [i]
        slots, free = list(range(a + 1, b)), list(range(i + 1, j))
        if len(slots) != len(free):
            for slot in slots if len(slots) * len(free) < _MOST_COMPARISONS else ():
                if key := old[slot]:  # Today's reader may split it, or join it to another.
                    sources[slot] = [n for n in free if new[n] in key or key in new[n]]
            taken = {n for slot in slots for n in sources[slot]}
            slots = [slot for slot in slots if not old[slot]]
            free = [n for n in free if n not in taken]
        for at, slot in enumerate(slots, 1):
            sources[slot] = free[at - 1 : at if at < len(slots) else None]
    return sources


def _key(line: str) -> str:
    """Readers differ most in spaces, numbers and marks."""
    letters = _NO_LETTERS.sub("", unicodedata.normalize("NFKC", line))
    return letters or line.strip() or "\n"


def _anchors(old: Known, new: Sequence[str]) -> list[tuple[int, int]]:
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    pairs = [(a + n, i + n) for a, i, size in blocks for n in range(size)]
    places = defaultdict(list)
    for index, key in enumerate(new):
        places[key].append(index)
    # A title is often in the menu too. Of its copies, take the one that is where it was.
    anchors = [(-1, -1)]
    for (slot, index), (after, limit) in pairwise([*pairs, (len(old), len(new))]):
        last, at = anchors[-1]
        wanted, copies = (at + slot - last, limit - after + slot), places[new[index]]
        nearest = (copies[min(bisect_left(copies, n), len(copies) - 1)] for n in wanted)
        free = [n for n in (*nearest, index) if at < n < limit]
        anchors.append((slot, min(free, key=lambda n: min(abs(n - each) for each in wanted))))
    return anchors[1:]


def _markup_at(markup: Markup, sources: Sequence[Sequence[int]]) -> Markup:
    def column(values: Sequence[int]) -> list[int]:
        return [values[own[0]] if own else 0 for own in sources]

    return replace(
        markup,
        code=frozenset(n for n, own in enumerate(sources, 1) if own and own[0] + 1 in markup.code),
        labels=markup.labels or ["body"],
        parents=markup.parents or [0],
        owners=column(markup.owners),
        linked=column(markup.linked),
        pieces=column(markup.pieces),
        flags=column(markup.flags),
    )

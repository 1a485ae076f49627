"""A site's template: for each line and place that recurs on its pages, what it usually holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.arrays import Flags, Floats, Hashes, Ints, find
from purify.pipelines.judges.builtin.sites.outline import Outline

FACTS = ("pages", "junk", "repeated", "linked", "content", "novel")
"""Of a key: the share of the pages that have it; how much of its text was scored as junk, is on
other pages too, and is in links; and its share of a page's content, and of its unrepeated text."""
ENTRY = np.dtype([("key", "<u8"), ("facts", "u1", len(FACTS))])
Template = NDArray[Any]
"""Entries in the order of their keys."""

_LANDMARK, _RARE, _COPY = 0.5, 0.1, 0.8
_LINKED, _SURELY_JUNK = 0.15, 0.8
_LEAST_PAGES, _MOST_ENTRIES = 3, 2500
_BELOW, _ABOVE = np.uint64(1 << 62), np.uint64(1 << 63)


def template_of(sample: Sequence[Outline]) -> Template | None:
    """None if too few of the pages differ."""
    pages = _without_copies(sample)
    template = (
        learn_template(pages, max(2, round(_RARE * len(pages))))
        if len(pages) >= _LEAST_PAGES
        else None
    )
    return template if template is not None and len(template) else None


def _without_copies(pages: Sequence[Outline]) -> list[Outline]:
    """A page that was crawled twice would make its own content look like template."""
    kept: list[tuple[Outline, set[int]]] = []
    texts, holders = _lines_of(pages)
    usual = texts[holders >= max(3, len(pages) // 2 + 1)]
    for page in pages:
        weights = page.sizes * (page.chances < 0.5)
        own = weights * ~find(usual, page.texts)[1]
        weights = own if own.any() else weights
        lines = dict(
            zip(page.texts[weights > 0].tolist(), weights[weights > 0].tolist(), strict=True)
        )
        bar = _COPY * sum(lines.values())
        if not any(sum(lines[x] for x in lines.keys() & other) > bar for _, other in kept):
            kept.append((page, set(lines)))
    return [page for page, _ in kept]


def learn_template(pages: Sequence[Outline], least: int) -> Template:
    """The template of the lines and places that at least `least` of the pages have."""
    texts, holders = _lines_of(pages)
    repeated = texts[holders >= max(2, least)]
    landmarks = texts[holders >= max(2, round(_LANDMARK * len(pages)))]
    found = [_facts(x, find(repeated, x.texts)[1], find(landmarks, x.texts)[1]) for x in pages]
    keys, at, counts = np.unique(
        np.concatenate([keys for keys, _ in found]), return_inverse=True, return_counts=True
    )
    means = [np.bincount(at, column) / counts for column in np.hstack([x for _, x in found])]
    chosen = np.argsort(counts, kind="stable")[-_MOST_ENTRIES:]  # Lines have the least keys.
    chosen = np.sort(chosen[counts[chosen] >= least])
    template = np.zeros(len(chosen), ENTRY)
    template["key"] = keys[chosen]
    template["facts"] = np.round(255 * np.stack([counts / len(pages), *means], axis=1)[chosen])
    return template


def look_up(template: Template, keys: Hashes) -> Floats:
    """A row for each of `FACTS`, and a column for each key. All are 0 for an unknown key."""
    at, is_known = find(template["key"], keys)
    facts: Floats = template["facts"][at].T * (is_known / np.float32(255))
    return facts


def frame_rows(page: Outline, template: Template) -> Flags:
    """Which rows are junk that most of the site's pages have.

    In HTML that is an element with links, as the words of "Next: …" differ from page to page.
    """
    if len(page.elements) > 1:
        pages, junk, _, linked, *_ = look_up(template, page.elements)
        is_frame = (pages >= _LANDMARK) & (junk > _SURELY_JUNK) & (linked > _LINKED)
        return np.asarray(is_frame[page.ancestors].any(axis=1))
    pages, junk, *_ = look_up(template, page.texts)
    return np.asarray((pages >= _LANDMARK) & (junk > 0.5))


def frame_of(template: Template) -> Hashes:
    """The keys of the lines and elements that are junk, and on nearly all of the site's pages."""
    keys, (pages, junk, *_) = template["key"], template["facts"].T / 255
    frame: Hashes = keys[(pages > 0.9) & (junk > 0.9) & (keys < _BELOW)]
    return frame


def gaps(page: Outline, is_landmark: Flags) -> tuple[Hashes, Hashes]:
    """Each row's place in a text with no markup: below one landmark, and above another.

    A landmark is a line that most of the site's pages have.
    """
    rows, texts = np.arange(count := len(is_landmark)), np.append(page.texts, np.uint64(1))
    before = np.maximum.accumulate(np.where(is_landmark, rows, -1))
    after = np.minimum.accumulate(np.where(is_landmark, rows, count)[::-1])[::-1]
    return texts[np.append(-1, before[:-1])] | _BELOW, texts[np.append(after[1:], count)] | _ABOVE


def _lines_of(pages: Sequence[Outline]) -> tuple[Hashes, Ints]:
    """In order, and with how many of the pages have each."""
    texts = [np.sort(page.texts) for page in pages]
    distinct = [part for each in texts for part in (each[:1], each[1:][each[1:] != each[:-1]])]
    return np.unique(np.concatenate(distinct), return_counts=True)


def _facts(page: Outline, repeated: Flags, is_landmark: Flags) -> tuple[Hashes, Floats]:
    """The page's keys, and for each its `FACTS` but the first."""
    own = np.stack([page.texts, page.openings, *gaps(page, is_landmark)], axis=1)
    keys, at = np.unique(np.append(own, page.elements), return_inverse=True)
    rows = np.arange(len(own)).repeat(np.count_nonzero(page.ancestors, axis=1))
    holders: Ints = np.append(at[: own.size], at[own.size :][page.ancestors[page.ancestors > 0]])
    rows = np.append(np.arange(len(own)).repeat(own.shape[1]), rows)
    size, junk, novel, linked = (
        np.bincount(holders, (page.sizes * share)[rows], len(keys))
        for share in (1, page.chances, ~repeated, page.linked)
    )
    keys, junk, novel, linked, size = (x[size > 0] for x in (keys, junk, novel, linked, size))
    of_page = (page.sizes @ (1 - page.chances) + 1, page.sizes @ ~repeated + 1)
    facts = [junk / size, 1 - novel / size, linked / size]
    facts += [(size - junk) / of_page[0], novel / of_page[1]]
    return keys.astype(np.uint64), np.array(facts, np.float32).clip(0, 1)

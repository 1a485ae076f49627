"""What is noted of a page so that it can be compared with the others of its site."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Flags, Floats, Hashes, Ints

_OPENING_BYTES, _DEEPEST = 10, 48
_DIGITS = re.compile(r"\d+")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


class Outline(NamedTuple):
    """The first arrays have a row for each line that is not blank."""

    places: Ints
    """Each row's index in the page."""
    sizes: Floats
    """In bytes."""
    chances: Floats
    """Of being junk, by the page alone."""
    linked: Floats
    """The share of it that is in links."""
    is_code: Flags
    texts: Hashes
    openings: Hashes
    """Its first bytes, with all digits alike."""
    ancestors: Ints
    """The elements around it, nearest first. The last ones are all the body."""
    elements: Hashes
    """Of each element: the tags that lead to it, and its own classes and id."""


def outline_of(page: Document, chances: Floats) -> Outline:
    lines = [line.strip().encode(errors="replace") for line in page.lines]
    sizes = np.fromiter(map(len, lines), np.float32, len(lines))
    places = np.flatnonzero(sizes)
    lines, sizes = list(filter(None, lines)), sizes[places]
    texts = np.array([zlib.crc32(line) | len(line) << 32 for line in lines], np.uint64)
    starts = (line[:_OPENING_BYTES].translate(_ZEROS) for line in lines)
    openings = np.array([zlib.crc32(start) | 1 << 60 for start in starts], np.uint64)
    linked, is_code = np.zeros(len(places), np.float32), np.zeros(len(places), bool)
    ancestors: Ints = np.zeros((len(places), 1), np.int32)
    elements: Hashes = np.ones(1, np.uint64)
    if (markup := page.markup) and len(places):
        characters = np.array([len(page.lines[place]) for place in places.tolist()], np.float32)
        linked = np.array(markup.linked, np.float32)[places] / characters
        is_code = np.isin(places + 1, list(markup.code))
        ancestors, elements = _ancestors(markup, places), _elements(markup)
    return Outline(
        places, sizes, chances[places], linked, is_code, texts, openings, ancestors, elements
    )


def _ancestors(markup: Markup, places: Ints) -> Ints:
    parents = np.array(markup.parents, np.int32).clip(0)
    levels = [np.array(markup.owners, np.int32)[places]]
    while levels[-1].any() and len(levels) < _DEEPEST:
        levels.append(parents[levels[-1]])
    return np.stack([*levels[:-1], levels[-1] * 0], axis=1)


def _elements(markup: Markup) -> Hashes:
    """The classes further up are left out, since one of them often names the page."""
    paths, keys = [0], [1]
    for label, parent in zip(markup.labels[1:], markup.parents[1:], strict=True):
        tag, own = _hashes(label)
        paths.append(path := (paths[parent] * 1_000_003 + tag) & 0xFFFFFFF)
        keys.append(1 << 61 | path << 32 | own)
    return np.array(keys, np.uint64)


@lru_cache(maxsize=4096)
def _hashes(label: str) -> tuple[int, int]:
    """Numbers in ids and classes name the article, and not the template."""
    bare = _DIGITS.sub("", label).encode(errors="replace")
    return zlib.crc32(label.partition(" ")[0].encode(errors="replace")), zlib.crc32(bare)

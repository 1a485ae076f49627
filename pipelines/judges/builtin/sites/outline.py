"""What is noted of a page so that it can be compared with the others of its site."""

from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Flags, Floats, Hashes, Ints
from purify.pipelines.judges.builtin.sites import loops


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
    found = loops.of_lines(page.lines)
    places = np.flatnonzero(found[1])
    characters, sizes = found[:2, places].astype(np.float32)
    texts, openings = found[2:].take(places, axis=1)
    linked, is_code = np.zeros(len(places), np.float32), np.zeros(len(page.lines) + 1, bool)
    ancestors: Ints = np.zeros((len(places), 1), np.int32)
    elements: Hashes = np.ones(1, np.uint64)
    if (markup := page.markup) and len(places):
        linked = np.asarray(markup.linked)[places].astype(np.float32) / characters
        is_code[list(markup.code)] = True
        parents = np.asarray(markup.parents, np.int32)
        ancestors = loops.ancestors(np.asarray(markup.owners, np.int32)[places], parents)
        elements = loops.of_elements(markup.labels, parents)
    is_code = is_code[places + 1]
    return Outline(
        places, sizes, chances[places], linked, is_code, texts, openings, ancestors, elements
    )

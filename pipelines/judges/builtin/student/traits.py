"""What tells a line from others and finds it again on another page. Most are 64-bit hashes."""

import re
import zlib
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Hashes, Ints
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.windows import with_features

_ODD = np.uint64(0x9E3779B97F4A7C15)
_DIGITS = re.compile(r"\d+")


class Traits(NamedTuple):
    """A row for each line that is not blank. A trait that a line lacks is 0."""

    places: Ints
    """Each row's index in the document."""
    words: Ints
    tokens: Ints
    """How many it has."""
    grams: Ints
    """A row for each token, in order, as in `Features`."""
    text: Hashes
    """The whole line, with all numbers alike."""
    first: Hashes
    """Its first token."""
    opening: Hashes
    """Its first two."""
    longer_opening: Hashes
    ending: Hashes
    size: Hashes
    """Its length, roughly."""
    element: Hashes
    """The tag and classes of the element that holds it."""
    container: Hashes
    """Those of the nearest element around that one which has a class."""
    path: Hashes
    """Those of all the elements around it."""

    @property
    def starts(self) -> Ints:
        """Where each row's tokens start."""
        starts: Ints = self.tokens.cumsum() - self.tokens
        return starts


def mix(*parts: Hashes | int) -> Hashes:
    """One hash of several, or 0 where one of them is 0."""
    mixed, present = np.ones(1, np.uint64), np.ones(1, bool)
    for part in parts:
        mixed = (mixed ^ np.asarray(part, np.uint64)) * _ODD
        mixed ^= mixed >> np.uint64(29)
        present = present & (part != 0)
    return mixed * present


def traits_of(document: Document) -> Traits | None:
    """None for a document that is all blank."""
    windows = []
    for window, features in with_features([document]):
        places = features.places + window.origin
        own = (places >= window.start) & (places < window.end)
        tokens = np.diff(features.starts, append=len(features.grams))
        counts = [column[own] for column in (places, features.words, tokens)]
        hashes = [column[own] for column in _of_text(features, tokens)]
        windows.append([*counts, features.grams[own.repeat(tokens)].astype(np.int32), *hashes])
    if not windows:
        return None
    places, *columns = map(np.concatenate, zip(*windows, strict=True))
    if not len(places):
        return None
    return Traits(places, *columns, *_of_markup(document.markup, places))


def _of_text(features: Features, tokens: Ints) -> list[Hashes]:
    first, two, last_two, whole = features.ends.astype(np.uint64).T + np.uint64(1)
    second_pair = features.grams[:, 1].take(features.starts + 1, mode="clip").astype(np.uint64)
    opening = mix(first, two)
    return [
        mix(whole, opening, last_two),
        first,
        opening * (tokens > 2),
        mix(opening, second_pair) * (tokens > 3),
        last_two * (tokens > 2),
        np.log2(tokens + 1.0).astype(np.uint64) + np.uint64(1),
    ]


def _of_markup(markup: Markup | None, places: Ints) -> Hashes:
    if markup is None or not len(markup.owners):
        return np.zeros((3, len(places)), np.uint64)
    # Numbers in ids and classes name the article, and not the template.
    bare = {each: _DIGITS.sub("", each).encode(errors="replace") for each in set(markup.labels)}
    elements = [zlib.crc32(bare[label]) + 1 for label in markup.labels]
    containers, paths = [1], [1]
    for element, parent in zip(elements[1:], markup.parents[1:], strict=True):
        has_class = " " in markup.labels[parent].strip()
        containers.append(elements[parent] if has_class else containers[parent])
        paths.append((paths[parent] * 1_000_003 + element) % (1 << 61) + 1)
    owners = np.asarray(markup.owners).take(places)
    return np.array([elements, containers, paths], np.uint64)[:, owners]

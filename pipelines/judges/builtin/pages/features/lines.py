"""A window of lines, and its features. c/names.h lists them, and the C code there computes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features import binding

SPANS = 3


@dataclass(slots=True)
class FeatureWindow:
    """Lines that are judged together: a document, or a run of a long one's lines."""

    lines: Sequence[str]
    markup: Markup | None = None
    origin: int = 0
    """The index, in the document, of the first line, which may be context."""
    start: int = 0
    end: int = 0
    """The indexes of the lines that this window decides."""
    document: int = 0
    """The document's index in its batch."""


@dataclass(slots=True)
class Structure:
    """What the network is told about a page's elements."""

    lines: Floats
    """For each row, the features of `MARKUP_NAMES`."""
    elements: Floats
    """For each element that holds a row, those of `ELEMENT_NAMES`."""
    bounds: Ints
    """The first row, then the end, of each element."""
    labels: Ints
    """Which of the page's distinct labels each element has."""
    grams: Ints
    """The buckets of the labels' words."""
    starts: Ints


@dataclass(slots=True)
class Features:
    """A row for each line of a window that is not blank."""

    places: Ints
    """Each row's index in the window."""
    words: Ints
    numeric: Floats
    """The features of `NAMES`."""
    grams: Ints
    """The buckets of each token, and of the pair that it starts."""
    starts: Ints
    """Where each row's tokens start."""
    ends: Ints
    """The buckets of each row's first token, its first two, its last two, and all of it."""
    line_weights: Floats
    """How much each row counts in a mean over rows. It rises with the row's width."""
    spans: Ints
    """For each row, the first rows of the spans around it, then their ends."""
    structure: Structure | None


def by_name(table: Floats, names: Sequence[str], wanted: Sequence[str]) -> Floats:
    """The `wanted` columns of a table whose columns are `names`, with zeros for those it lacks."""
    places = {name: place for place, name in enumerate(names)}
    padded = np.concatenate([table, np.zeros_like(table[..., :1])], axis=-1)
    return padded.take([places.get(name, -1) for name in wanted], axis=-1)


def read_window(window: FeatureWindow) -> binding.Reading:
    markup = window.markup if window.markup and len(window.markup.owners) else None
    return binding.Reading(window.lines, markup, window.origin)


def features_of(reading: binding.Reading) -> Features:
    lines, page = reading.arrays()
    return Features(*lines, Structure(*page) if page else None)


def read_features(window: FeatureWindow) -> Features | None:
    """None for a window that is all blank."""
    return features_of(reading) if (reading := read_window(window)) else None

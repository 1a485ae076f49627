"""A small network on top of the judge, for rules about kinds of line, such as "keep comments".

It has one hidden layer, which sees a line's margin, features, words and elements, and the features
of the lines around it. It reads nothing inside the page network, which is free to change.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats, Hashes, Ints, find
from purify.pipelines.judges.builtin.pages.features import binding
from purify.pipelines.judges.builtin.pages.features.lines import by_name
from purify.pipelines.judges.builtin.pages.windows import with_features
from purify.pipelines.judges.builtin.student.margins import MOST
from purify.pipelines.judges.builtin.student.traits import Traits

NAMES: tuple[str, ...] = ("margin", "content_above", *binding.NAMES)
NAMES += tuple(f"markup_{name}" for name in binding.MARKUP_NAMES)
UNITS = 32
_NEARBY = 5
_LABEL_WORD, _MOST_LABEL_WORDS, _LABEL_SCALE = re.compile(r"([^\W\d_]{1,7})[^\W\d_]*"), 40, 0.3


class Inputs(NamedTuple):
    """Those of one window's rows."""

    rows: slice
    """Among the rows of the document's traits."""
    numeric: Floats
    """The columns of `NAMES`. A text has none of the markup's."""
    sizes: Floats
    """How much each row counts in a mean."""
    words: Hashes
    """Each row's tokens, and the words of its elements' tags and classes."""
    owners: Ints
    """Each word's row."""
    scales: Floats


def inputs_of(document: Document, traits: Traits, margins: Floats) -> Iterator[Inputs]:
    content, end = np.cumsum(traits.words * (margins < 0)), 0
    of_verdict = np.column_stack([margins / MOST, content / max(1, content[-1])])
    labels = _label_words(document.markup) if document.markup else []
    edges = np.append(0, traits.tokens.cumsum())
    for window, features in with_features([document]):
        places = features.places + window.origin
        own = (places >= window.start) & (places < window.end)
        if not own.any():
            continue
        rows = slice(end, end := end + int(own.sum()))
        tables = [features.numeric, *([features.structure.lines] if features.structure else ())]
        numeric = np.hstack([of_verdict[rows], *(x[own] for x in tables)], dtype=np.float32)
        tokens, numbers = traits.tokens[rows], np.arange(len(numeric))
        words = traits.grams[edges[rows.start] : edges[rows.stop], 0].astype(np.uint64)
        owners, scales = numbers.repeat(tokens), (tokens**-0.5).repeat(tokens)
        if labels:
            lists = [labels[place] for place in places[own].tolist()]
            more = np.array([word for each in lists for word in each], np.uint64)
            words, scales = (
                np.append(words, more),
                np.append(scales, np.full(len(more), _LABEL_SCALE)),
            )
            owners = np.append(owners, numbers.repeat(list(map(len, lists))))
        sizes = np.sqrt(traits.words[rows, None] + 1, dtype=np.float32)
        yield Inputs(rows, numeric, sizes, words, owners, scales.astype(np.float32))


def _label_words(markup: Markup) -> list[tuple[int, ...]]:
    """Those of the elements around each line, nearest first. They lie above all tokens' buckets."""
    own = {
        label: [zlib.crc32(x.encode()) | 1 << 32 for x in _LABEL_WORD.findall(label.lower())]
        for label in set(markup.labels)
    }
    found: list[tuple[int, ...]] = [()]
    for label, parent in zip(markup.labels[1:], markup.parents[1:], strict=True):
        found.append(tuple(dict.fromkeys([*own[label], *found[parent]]))[:_MOST_LABEL_WORDS])
    return [found[owner] for owner in markup.owners]


@dataclass(frozen=True, eq=False)
class Head:
    names: tuple[str, ...]
    """Of its features. One that a text or a later release lacks counts as its mean."""
    means: Floats
    weights: Floats
    """By the line's own or its neighbours', then unit, then feature."""
    vocabulary: Hashes
    """In order."""
    embeddings: Floats
    bias: Floats
    out: Floats

    @cached_property
    def _today(self) -> tuple[Floats, Floats]:
        if self.names == NAMES:
            return self.means, self.weights
        return by_name(self.means, self.names, NAMES), by_name(self.weights, self.names, NAMES)

    def moved(self, document: Document, traits: Traits, margins: Floats) -> Floats:
        moved = margins.copy()
        for inputs in inputs_of(document, traits, margins):
            moved[inputs.rows] += self.hidden(inputs)[0] @ self.out
        return moved.clip(-MOST, MOST)

    def hidden(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """Also gives the features that went in: each row's own, and their means around it."""
        count, width = inputs.numeric.shape
        means, weights = self._today
        own, rows = inputs.numeric - means[:width], np.arange(count)
        sums = np.zeros((count + 1, width + 1), np.float32)
        np.cumsum(np.hstack([own * inputs.sizes, inputs.sizes]), axis=0, out=sums[1:])
        around = sums[np.minimum(rows + _NEARBY + 1, count)] - sums[np.maximum(rows - _NEARBY, 0)]
        seen = np.stack([own, around[:, :-1] / around[:, -1:]])
        units = (seen @ weights[..., :width].mT).sum(axis=0) + self.bias
        at, known = find(self.vocabulary, inputs.words)
        add_rows(
            units, inputs.owners[known], self.embeddings[at[known]] * inputs.scales[known, None]
        )
        return np.maximum(units, 0), seen


def add_rows(target: Floats, places: Ints, rows: Floats) -> None:
    """`target[places] += rows`, where a place may repeat. numpy is quick at it in 1-D."""
    np.add.at(
        target.reshape(-1), (places[:, None] * UNITS + np.arange(UNITS)).ravel(), rows.ravel()
    )

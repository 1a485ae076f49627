"""Lines with what should become of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from purify.pipelines.local.arrays import Floats
from purify.pipelines.local.features import Sheet, read_features
from purify.pipelines.markup import Markup
from purify.pipelines.training.fitting import Example, row_weights


@dataclass(frozen=True)
class Labelled:
    lines: Sequence[str]
    junk: Floats
    markup: Markup | None = None
    weight: float = 1.0

    def pairs(self) -> list[tuple[str, float]]:
        return list(zip(self.lines, self.junk.tolist(), strict=True))


@dataclass(frozen=True)
class Page:
    """A page of the training data."""

    site: str
    group: str
    reference: str
    text: Labelled
    html: Labelled


def from_pairs(pairs: Iterable[tuple[str, float]], weight: float = 1.0) -> Labelled:
    listed = list(pairs)
    junk = np.array([share for _, share in listed], np.float32)
    return Labelled([line for line, _ in listed], junk, weight=weight)


def to_examples(texts: Sequence[Labelled]) -> list[Example]:
    examples = []
    sheets = [Sheet(text.lines, text.markup) for text in texts]
    for text, features in zip(texts, read_features(sheets), strict=True):
        if features:
            junk = text.junk[features.places]
            examples.append(
                Example(features, junk, row_weights(features.words, junk) * text.weight)
            )
    return examples

"""Lines with what should become of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features
from training.network.fitting import Example, row_weights

_VITAL_WORDS = 30


@dataclass(frozen=True)
class Labelled:
    lines: Sequence[str]
    junk: Floats
    """For each line, from 0 to 1, or NaN where it is not known."""
    markup: Markup | None = None
    weight: float = 1.0
    whole_page: bool = True
    """Whether it is scored by its F1, as a page is, or each line must be right."""
    vital: Sequence[int] = ()
    """The indexes of the lines that count as a sentence does, however short they are."""


def made_up(pairs: Iterable[tuple[str, float]], weight: float) -> Labelled:
    listed = list(pairs)
    junk = np.array([share for _, share in listed], np.float32)
    return Labelled([line for line, _ in listed], junk, weight=weight, whole_page=False)


def to_examples(texts: Sequence[Labelled]) -> list[Example]:
    examples = []
    for text in texts:
        if features := read_features(FeatureWindow(text.lines, text.markup)):
            junk = text.junk[features.places]
            known = ~np.isnan(junk)
            junk[~known] = 0.5
            words = features.words
            if text.vital:
                words = np.maximum(words, np.isin(features.places, text.vital) * _VITAL_WORDS)
            weights = row_weights(words, junk) * known * np.float32(text.weight)
            examples.append(Example(features, junk, weights, text.weight * text.whole_page))
    return examples

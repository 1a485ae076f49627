"""The network: from a window's features to each line's log odds of being junk.

Each line starts as its features, its words and its ancestors. Then come rounds that mix in its
neighbours, the spans around it, and a gated recurrence down and up the window. Most lines of a
page are plain junk, so an early exit after the first round spares them the others.

This is its shape. Judging runs the compiled pass in forward/, and training the one in
training/network/.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages.features import binding

REACHES = (1, 2, 4, 1)
"""How far away the two neighbours of each round are."""

WORD, ELEMENT, LINE, STATE, POOL, UNITS = 16, 24, 64, 48, 10, 48

Weights = Mapping[str, Floats]
EXIT = "sieve"
"""The early exit's weights, as model files name them."""


class Architecture(NamedTuple):
    """What differs between the networks of the model file's formats."""

    features: int
    markup_features: int
    """How many of each it reads. They are the first ones of their lists in features/c/names.h."""
    spans: int
    """How many of a line's spans are pooled. They are the last ones."""
    memory: int
    early_exit: bool


ARCHITECTURES = {
    1: Architecture(features=106, markup_features=26, spans=7, memory=0, early_exit=False),
    2: Architecture(features=130, markup_features=26, spans=3, memory=32, early_exit=True),
    3: Architecture(features=139, markup_features=35, spans=3, memory=32, early_exit=True),
}
FORMAT = max(ARCHITECTURES)
ARCHITECTURE = ARCHITECTURES[FORMAT]


def shapes(words: int, architecture: Architecture = ARCHITECTURE) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {
        "embeddings": (words + 1, WORD),
        "markup": (ELEMENT + architecture.markup_features, LINE),
        "verdict": (STATE,),
    }
    if architecture.early_exit:
        found[EXIT] = (STATE,)
    layers = {
        "element": (WORD + len(binding.ELEMENT_NAMES), ELEMENT),
        "line": (2 * WORD + architecture.features, LINE),
    }
    for number in range(len(REACHES)):
        name, pooled = f"round{number}", architecture.spans * POOL if number else 0
        layers[name] = (3 * STATE + architecture.memory + pooled, UNITS)
        if number:
            found[f"{name}.pool"] = (STATE, POOL)
        if architecture.memory:
            found[f"{name}.note"] = found[f"{name}.gate"] = (STATE, architecture.memory)
            found[f"{name}.gate.bias"] = (architecture.memory,)
    for name, (inputs, units) in layers.items():
        found |= {name: (inputs, units), f"{name}.bias": (units,)}
        if name != "element":
            found[f"{name}.out"] = (units, STATE)
    return found


def to_chances(odds: Floats) -> Floats:
    chances: Floats = np.tanh(odds * 0.5, dtype=np.float32)
    chances += 1
    chances *= 0.5
    return chances

"""The shapes of the network's weights, their first values, and the model's file."""

from pathlib import Path

import numpy as np

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.judges.builtin.arrays import Ints
from purify.pipelines.judges.builtin.pages.features.binding import (
    ELEMENT_NAMES,
    MARKUP_NAMES,
    NAMES,
)
from purify.pipelines.judges.builtin.pages.features.lines import SPANS
from purify.pipelines.judges.builtin.pages.model import Model, rows_of
from purify.pipelines.judges.builtin.pages.network import EXIT, REACHES, Weights

# As in pages/forward/c/forward.h.
WORD, ELEMENT, LINE, STATE, POOL, UNITS, MEMORY = 16, 24, 64, 48, 10, 48, 32
TEMPERATURE = 1.5
"""Divides the log odds. It is what `--hold-out` finds best on sites that were not trained on."""
TAUGHT_TEMPERATURE = 2.2
"""For a network that learnt from a teacher, which makes it surer than it has reason to be."""
HASTE = 1.6
"""Multiplies the log odds at the early exit, so that more lines take it."""


def shapes(words: int) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {
        "embeddings": (words + 1, WORD),
        "markup": (ELEMENT + len(MARKUP_NAMES), LINE),
        "verdict": (STATE,),
        EXIT: (STATE,),
    }
    layers = {
        "element": (WORD + len(ELEMENT_NAMES), ELEMENT),
        "line": (2 * WORD + len(NAMES), LINE),
    }
    for number in range(len(REACHES)):
        name, pooled = f"round{number}", SPANS * POOL if number else 0
        layers[name] = (3 * STATE + MEMORY + pooled, UNITS)
        if number:
            found[f"{name}.pool"] = (STATE, POOL)
        found[f"{name}.note"] = found[f"{name}.gate"] = (STATE, MEMORY)
        found[f"{name}.gate.bias"] = (MEMORY,)
    for name, (inputs, units) in layers.items():
        found |= {name: (inputs, units), f"{name}.bias": (units,)}
        if name != "element":
            found[f"{name}.out"] = (units, STATE)
    return found


def untrained(words: int, random: np.random.Generator) -> Weights:
    weights = {}
    for name, shape in shapes(words).items():
        scale = 0.0 if name.endswith(".bias") else shape[0] ** -0.5
        if name.startswith("round") and name.endswith(".out"):
            scale *= 0.3
        weights[name] = random.normal(0, 0.01 if name == "embeddings" else scale, shape)
        if name.endswith(".gate.bias"):  # Gates start by remembering 2 to 150 lines.
            weights[name] = np.tile(np.linspace(0, 5, shape[0] // 2), 2)
    weights["embeddings"][0] = 0
    return {name: array.astype(np.float32) for name, array in weights.items()}


def for_judging(weights: Weights, temperature: float) -> Weights:
    return {**weights, "verdict": weights["verdict"] / temperature, EXIT: weights[EXIT] * HASTE}


def resumed(model: Model, vocabulary: Ints) -> Weights:
    """The model's first network as training left it, with the embeddings of these buckets."""
    weights, rows = model.networks[0], np.append(0, rows_of(model.vocabulary)[vocabulary])
    scaled = {"verdict": weights["verdict"] * TEMPERATURE, EXIT: weights[EXIT] / HASTE}
    return {**weights, **scaled, "embeddings": weights["embeddings"][rows]}


def save_model(model: Model, path: Path) -> None:
    arrays = {
        f"weights{number or ''}/{name}": array.astype(np.float16)
        for number, weights in enumerate(model.networks)
        for name, array in weights.items()
    }
    with atomic_write(path) as file:
        vocabulary = model.vocabulary.astype(np.int32)
        np.savez_compressed(file, allow_pickle=False, vocabulary=vocabulary, **arrays)

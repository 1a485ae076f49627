"""Fits a student's head by stochastic gradient descent, on the same loss as its adapter's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags, Floats, find
from purify.pipelines.judges.builtin.student.head import (
    NAMES,
    UNITS,
    Head,
    Inputs,
    add_rows,
    inputs_of,
)
from purify.pipelines.teaching.students.adapting import needed_shifts
from purify.pipelines.teaching.students.lessons import Graded

# Sites that were held out of the news training set chose these.
_PASSES, _MOST_STEPS, _BATCH = 8, 20_000, 4
_RATE, _WORD_RATE, _DECAY, _WORD_DROPOUT = 0.01, 0.15, 0.05, 0.3
_CONTENT_COST = 2.0
"""To delete content is worse than to keep junk."""
_LEAST_WINDOWS, _MOST_WORDS, _USUAL_SIZE = 3, 30_000, 500


def fit_head(lessons: Sequence[Graded], free: Sequence[Flags]) -> Head | None:
    """From the `free` rows of each lesson. Adam moves the layers, and Adagrad the embeddings."""
    examples = []
    for each, rows in zip(lessons, free, strict=True):
        # A page with a long thread of comments has more to teach than a short one.
        sizes = (each.traits.words + 1.0) ** 0.85
        costs = sizes / np.sqrt(_USUAL_SIZE * sizes.sum()) * rows * (each.costs > 0)
        costs *= np.where(each.junk, 1, _CONTENT_COST)
        targets = np.stack([*needed_shifts(each.margins, each.junk), costs], dtype=np.float32)
        if costs.any():
            windows = inputs_of(each.lesson.document, each.traits, each.margins)
            examples += [(inputs, targets[:, inputs.rows]) for inputs in windows]
    if not examples:
        return None
    random = np.random.default_rng(0)
    head = _untrained([inputs for inputs, _ in examples], random)
    layers = head.weights, head.bias, head.out
    gradients, means, squares = ([np.zeros_like(x) for x in layers] for _ in range(3))
    history = np.full(len(head.vocabulary), 1e-3, np.float32)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(_PASSES)])[
        :_MOST_STEPS
    ]
    for step, number in enumerate(order, 1):
        inputs, (signs, needed, costs) = examples[number]
        kept = random.random(len(inputs.words)) > _WORD_DROPOUT
        inputs = inputs._replace(scales=inputs.scales * kept / np.float32(1 - _WORD_DROPOUT))
        units, seen = head.hidden(inputs)
        at_out = -signs * costs * np.maximum(needed - signs * (units @ head.out), 0)
        at_units = np.outer(at_out, head.out) * (units > 0)
        gradients[0][..., : seen.shape[-1]] += at_units.T @ seen
        gradients[1] += at_units.sum(axis=0)
        gradients[2] += at_out @ units
        pace = min(1, step / 100) * (1 - step / len(order))
        _move_words(head, inputs, at_units, history, _WORD_RATE * pace)
        if step % _BATCH == 0:
            for layer, gradient, mean, square in zip(
                layers, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                size = np.sqrt(square / (1 - 0.99 ** (step // _BATCH))) + 1e-6
                layer -= _RATE * pace * (mean / size + _DECAY * layer)
                gradient[:] = 0
    # No lesson has taught it the features that all of them lack.
    width = max(inputs.numeric.shape[1] for inputs, _ in examples)
    return replace(
        head, names=NAMES[:width], means=head.means[:width], weights=head.weights[..., :width]
    )


def _untrained(windows: Sequence[Inputs], random: np.random.Generator) -> Head:
    sums, counts = np.zeros((2, len(NAMES)), np.float32)
    for inputs in windows:
        sums[: inputs.numeric.shape[1]] += inputs.numeric.mean(axis=0)
        counts[: inputs.numeric.shape[1]] += 1
    words, uses = np.unique(
        np.concatenate([np.unique(x.words) for x in windows]), return_counts=True
    )
    commonest = np.argsort(-uses, kind="stable")[:_MOST_WORDS]
    vocabulary = np.sort(words[commonest[uses[commonest] >= _LEAST_WINDOWS]])
    weights = random.normal(0, (2 * len(NAMES)) ** -0.5, (2, UNITS, len(NAMES))).astype(np.float32)
    embeddings = np.zeros((len(vocabulary), UNITS), np.float32)
    # With a last layer of zeros, it starts with no effect.
    bias, out = np.zeros((2, UNITS), np.float32)
    means = (sums / np.maximum(counts, 1)).astype(np.float32)
    return Head(NAMES, means, weights, vocabulary, embeddings, bias, out)


def _move_words(head: Head, inputs: Inputs, at_units: Floats, history: Floats, rate: float) -> None:
    at, known = find(head.vocabulary, inputs.words)
    known &= (np.count_nonzero(at_units, axis=1) > 0)[inputs.owners] & (inputs.scales > 0)
    met, places = np.unique(at[known], return_inverse=True)
    gradient = np.zeros((len(met), UNITS), np.float32)
    add_rows(gradient, places, at_units[inputs.owners[known]] * inputs.scales[known, None])
    history[met] += (gradient**2).mean(axis=1)
    head.embeddings[met] -= rate * gradient / np.sqrt(history[met, None])

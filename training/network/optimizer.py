"""Moves the weights against their gradients."""

import math
from dataclasses import dataclass

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats


@dataclass(frozen=True)
class Schedule:
    windows: int
    """How many examples are seen in all."""
    batch: int = 8
    rate: float = 3e-3
    muon: float = 0.0
    """Muon's rate against Adam's, for the matrices. With 0, Adam moves them too."""
    word_rate: float = 0.02
    decay: float = 0.1
    word_decay: float = 0.0
    word_dropout: float = 0.3
    unit_dropout: float = 0.1
    wordless: float = 0.1
    """The share of windows seen without their words, as a page in another language would be."""


class Optimizer:
    """Muon or AdamW for the layers, and Adagrad for the embeddings."""

    def __init__(self, weights: dict[str, Floats], schedule: Schedule) -> None:
        self.weights, self.schedule = weights, schedule
        self.moments = {
            name: (np.zeros_like(array), np.zeros_like(array))
            for name, array in weights.items()
            if name != "embeddings"
        }
        # Starting above zero keeps a rare word from leaping at its first sight.
        self.history = np.full(len(weights["embeddings"]), 1e-4, np.float32)
        self.steps = 0

    def step(self, gradients: dict[str, Floats], pace: float) -> None:
        self.steps += 1
        rate = self.schedule.rate * pace
        norm = math.sqrt(sum(float(np.vdot(gradients[n], gradients[n])) for n in self.moments))
        clip = min(1, 0.6 * self.schedule.batch / (norm + 1e-9))
        unbias = math.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
        for name, (mean, square) in self.moments.items():
            gradient = gradients[name] * clip
            mean += 0.1 * (gradient - mean)
            self.weights[name] *= 1 - rate * self.schedule.decay
            if self.schedule.muon and mean.ndim == 2:
                ahead = 0.9 * mean + 0.1 * gradient
                self.weights[name] -= rate * self.schedule.muon * _orthogonal(ahead)
            else:
                square += 0.01 * (gradient * gradient + 1e-16 - square)
                self.weights[name] -= rate * unbias * mean / (np.sqrt(square) + 1e-6)
        gradient = gradients["embeddings"]
        self.history += np.einsum("ij,ij->i", gradient, gradient) * (clip**2 / gradient.shape[1])
        gradient *= (self.schedule.word_rate * pace * clip / np.sqrt(self.history))[:, None]
        self.weights["embeddings"] -= gradient
        self.weights["embeddings"] *= 1 - rate * self.schedule.word_decay


def _orthogonal(matrix: Floats) -> Floats:
    """The matrix with its singular values all near one, by Newton-Schulz steps, at Adam's size."""
    wide = matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
    wide = wide / (np.linalg.norm(wide) + np.float32(1e-12))
    for _ in range(5):
        square = wide @ wide.T
        wide = 3.4445 * wide + (2.0315 * square @ square - 4.775 * square) @ wide
    wide *= 0.2 * math.sqrt(max(matrix.shape))
    return wide.T if matrix.shape[0] > matrix.shape[1] else wide

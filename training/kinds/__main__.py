"""python -m training.kinds DATA FOLDER... -o kinds.npz"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.documents.topics import scan
from purify.pipelines.judges.builtin.kinds.classifier import PAGE_ODDS, windows
from purify.pipelines.judges.builtin.kinds.shape import FEATURES, describe
from training.kinds.examples import examples

Floats = NDArray[np.float32]
_UNITS, _STEPS, _BATCH, _RATE, _DECAY, _NOISE = 48, 12_000, 256, 0.01, 0.04, 0.04
_NETWORKS = 4
"""One alone decides rare shapes of text by its seed, so the log odds of several are averaged."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds NAME-train.jsonl.gz")
    parser.add_argument("folders", type=Path, nargs="+", help="text files that are no web pages")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--hold-out", action="store_true", help="measure on a fifth of the origins")
    options = parser.parse_args()
    rows, facts = [], []
    for example in examples(options.data, options.folders, Random(0)):
        scanned = scan(example.text)
        for start, end in windows(len(scanned))[:4]:
            if describe(scanned, start, end, row := np.empty(FEATURES, np.float32)):
                rows.append(row)
                facts.append(example._replace(text=""))
    features = np.array(rows)
    is_page = np.array([fact.is_page for fact in facts])
    weights = np.array([fact.weight for fact in facts], np.float32)
    held = np.array([options.hold_out and Random(fact.origin).random() < 0.2 for fact in facts])
    seen = features[~held], is_page[~held], weights[~held]
    network = np.concatenate([fit(*seen, seed) for seed in range(_NETWORKS)])
    network[:, -1] /= _NETWORKS
    np.savez_compressed(options.output, weights=network)
    wrong = (forward(network, features)[0] > PAGE_ODDS) != is_page
    sources = np.array([fact.source for fact in facts])
    print("Of the texts with some sign of the web, the share taken for the other kind, by weight")
    for source in sorted(set(sources)):
        if (own := (sources == source) & (held | (not options.hold_out))).any():
            print(f"{source:20} {own.sum():6} {np.average(wrong[own], weights=weights[own]):.4f}")


def forward(network: Floats, features: Floats) -> tuple[Floats, Floats]:
    """The log odds of a page, as `Classifier` computes them, and the hidden units."""
    hidden = np.maximum(features @ network[:, :-2].T + network[:, -2], 0)
    return hidden @ network[:, -1], hidden


def fit(features: Floats, is_page: NDArray[np.bool_], weights: Floats, seed: int) -> Floats:
    """Log loss, by AdamW. The noise keeps it from knowing single sites."""
    random = np.random.default_rng(seed)
    network = random.normal(0, 0.2, (_UNITS, FEATURES + 2)).astype(np.float32)
    mean, square = np.zeros_like(network), np.zeros_like(network)
    chances = weights.astype(float) / weights.sum(dtype=float)
    for step, batch in enumerate(random.choice(len(features), (_STEPS, _BATCH), p=chances), 1):
        noise = _NOISE * random.standard_normal((_BATCH, FEATURES), np.float32)
        inputs = features[batch] + noise
        odds, hidden = forward(network, inputs)
        error = (0.5 + 0.5 * np.tanh(odds / 2) - is_page[batch]) / _BATCH
        back = error[:, None] * network[:, -1] * (hidden > 0)
        gradient = np.column_stack([back.T @ inputs, back.sum(0), error @ hidden])
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        network -= _RATE * (1 - step / _STEPS) * (change + _DECAY * network)
    return network


if __name__ == "__main__":
    main()

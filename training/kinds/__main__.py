"""python -m training.kinds DATA

Replaces the classifier that ships, and prints how it does on sources that it was not fitted to.
It reads the page model's verdicts, so train that first.
"""

import argparse
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.documents.topics import scan
from purify.pipelines.judges.builtin.forest import Forest, as_table
from purify.pipelines.judges.builtin.kinds.classifier import BEYOND_DOUBT, CLASSIFIER, SOME, windows
from purify.pipelines.judges.builtin.kinds.shape import FEATURES, describe
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.slight_frames import verdict_signs
from training.forests import fit_forest, save_forest
from training.kinds.examples import Example, examples

_FOLDS = 3
_MARGIN = 1.5
"""The second forest also learns from texts whose odds are this far outside those that it is for."""


def train(texts: list[Example]) -> None:
    rows, owners = [], []
    for example in texts:
        scanned = scan(example.text)
        for start, end in windows(len(scanned))[:4]:
            if (row := describe(scanned, start, end)) is not None:
                rows.append(row)
                owners.append(example)
    odds = _fit("frame", [str(n) for n in range(FEATURES)], np.array(rows), owners, trees=200)

    network, signs, unclear = PageScorer(), [], []
    for example, own in zip(owners, odds.tolist(), strict=True):
        if SOME - _MARGIN < own < BEYOND_DOUBT + _MARGIN:
            scanned = scan(example.text)
            if len(windows(len(scanned))) == 1:
                signs.append(
                    verdict_signs(scanned, own, *network.chances([Document(example.text)]))
                )
                unclear.append(example)
    table = np.concatenate([as_table(each, 1) for each in signs])
    _fit("verdict", list(signs[0]), table, unclear, trees=120)


def _fit(
    name: str, signs: list[str], table: NDArray[np.float32], texts: list[Example], trees: int
) -> NDArray[np.float64]:
    """Stores a forest. Gives each text's log odds by another, which never saw the text's origin."""
    _, is_page, weights, sources, origins = (np.array(x, object) for x in zip(*texts, strict=True))
    is_page, weights = is_page.astype(bool), weights.astype(float)

    def fitted(rows: Any) -> dict[str, NDArray[Any]]:
        seen = table[rows], is_page[rows], weights[rows]
        return fit_forest(signs, *seen, trends={"odds": 1}, trees=trees)

    save_forest(CLASSIFIER, name, fitted(slice(None)))
    folds, odds = np.array([Random(x).randrange(_FOLDS) for x in origins]), np.zeros(len(texts))
    for fold in range(_FOLDS):
        forest = Forest(*fitted(folds != fold).values())
        odds[folds == fold] = list(map(forest.odds, table[folds == fold]))
    print(f"{name}: how many texts, and the shares with log odds over -1, 0 and 1")
    for source in sorted(set(sources)):
        own = sources == source
        shares = (np.average(odds[own] > bar, weights=weights[own]) for bar in (-1, 0, 1))
        print(f"{source:22} {own.sum():6}", *(f"{share:.4f}" for share in shares))
    return odds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds NAME-train.jsonl.gz")
    train(list(examples(parser.parse_args().data, Random(0))))


if __name__ == "__main__":
    main()

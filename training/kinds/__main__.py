"""python -m training.kinds DATA

Replaces the classifier that ships.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np

from purify.pipelines.judges.builtin.documents.topics import scan
from purify.pipelines.judges.builtin.forest import Forest
from purify.pipelines.judges.builtin.kinds.classifier import CLASSIFIER, PLAIN, SOME, windows
from purify.pipelines.judges.builtin.kinds.shape import FEATURES, describe
from training.forests import fit_forest, save_forest
from training.kinds.examples import examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds NAME-train.jsonl.gz")
    parser.add_argument("--hold-out", action="store_true", help="measure on a fifth of the origins")
    options = parser.parse_args()
    rows, facts = [], []
    for example in examples(options.data, Random(0)):
        scanned = scan(example.text)
        for start, end in windows(len(scanned))[:4]:
            if (row := describe(scanned, start, end)) is not None:
                held = options.hold_out and Random(example.origin).random() < 0.2
                rows.append(row)
                facts.append((example.is_page, example.weight, example.source, held))
    table, names = np.array(rows), [str(number) for number in range(FEATURES)]
    is_page, weights, sources, held_out = map(np.array, zip(*facts, strict=True))
    seen = table[~held_out], is_page[~held_out], weights[~held_out]
    save_forest(CLASSIFIER, "frame", trees := fit_forest(names, *seen, trends={}, trees=200))
    odds = np.array(list(map(Forest(*trees.values()).odds, table)))
    print("Of the texts with some sign of the web: how many, with some frame, with a plain one")
    for source in sorted(set(sources)):
        if (own := (sources == source) & (held_out | (not options.hold_out))).any():
            shares = (np.average(odds[own] > bar, weights=weights[own]) for bar in (SOME, PLAIN))
            print(f"{source:22} {own.sum():6}", *(f"{share:.4f}" for share in shares))


if __name__ == "__main__":
    main()

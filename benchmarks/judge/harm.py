"""What the built-in judge does to text that is already clean, and how well its odds are calibrated.

python -m benchmarks.judge.harm DATA
"""

import ast
import sys
import sysconfig
import tokenize
import warnings
from pathlib import Path

import numpy as np

import purify
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.evaluation.scoring import words


def references(name, pages):
    sizes = [(len(words(purify.clean(p.reference).text)), len(words(p.reference))) for p in pages]
    kept, given = np.array([pair for pair in sizes if pair[1]]).T
    print(
        f"{name} references, cleaned again: {kept.sum() / given.sum():.2%} of all words kept,"
        f" {(kept / given).mean():.2%} by page, {(kept == given).mean():.0%} of pages lose none"
    )


def calibration(name, pages):
    rows = [
        (chance, number in page.junk, len(words(line)))
        for page, chances in zip(
            pages, PageScorer().chances([p.document for p in pages]), strict=True
        )
        for number, (line, chance) in enumerate(zip(page.document.lines, chances, strict=True), 1)
    ]
    chances, junk, sizes = np.array(rows, float).T
    print(f"{name}, by words: stated chance of junk -> share labelled junk")
    error = 0
    for low in np.arange(0, 1, 0.2):
        weights = sizes * (chances >= low) * (chances < low + 0.20001)
        stated, found = (
            np.average(np.nan_to_num(column), weights=weights) for column in (chances, junk)
        )
        error += abs(stated - found) * weights.sum() / sizes.sum()
        print(f"  {stated:.2f} -> {found:.2f}  ({weights.sum() / sizes.sum():.0%} of words)")
    print(f"  expected calibration error {error:.3f}")


def standard_library():
    """By content alone: `purify.clean` is not told a file name."""
    warnings.simplefilter("ignore")
    modules, changed, harmed = 0, 0, []
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if "site-packages" in path.parts:
            continue
        try:
            with tokenize.open(path) as file:
                source = file.read()
            before = ast.parse(source)
        except (SyntaxError, ValueError):
            continue  # The test suite's files that are broken on purpose.
        modules += 1
        cleaned = purify.clean(source).text
        changed += cleaned != source
        try:
            if cleaned != source and ast.dump(ast.parse(cleaned)) != ast.dump(before):
                harmed.append(path.name)
        except SyntaxError:
            harmed.append(path.name)
    print(
        f"standard library: {modules} modules, {changed} lose a line, {len(harmed)} another AST",
        *harmed,
    )


def main(data):
    for name in ("web-dev", "news-dev"):
        pages = list(read_gold(f"{Path(data, name)}.jsonl.gz"))
        references(name, pages)
        calibration(name, pages)
    standard_library()


if __name__ == "__main__":
    main(*sys.argv[1:])

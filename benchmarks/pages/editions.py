"""The cleaned text of each page set, read by today's rules and by the first release's.

    python -m benchmarks.pages.editions DATA OUTPUT_FOLDER

It prints word F1 where a set has references, and writes the texts for any other scorer.
"""

import argparse
import json
from pathlib import Path

from benchmarks.judge.data import load_pages
from purify.pipelines.cleaning import purify
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.teaching.evaluation.measuring import means
from purify.pipelines.teaching.evaluation.scoring import score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    for name in ("web-dev", "news-dev", "world-dev", "boards-dev", "blogs-dev"):
        pages = load_pages(arguments.data, name)
        for edition in ("first", "today"):
            documents = [read_page(p["html"], first_edition=edition == "first") for p in pages]
            pairs = list(
                zip(purify(documents, BuiltinJudge(PageScorer(), "page")), pages, strict=True)
            )
            rows = (json.dumps({"id": page["id"], "text": one.text}) + "\n" for one, page in pairs)
            (arguments.output / f"{name}.{edition}.jsonl").write_text("".join(rows))
            if "reference" in pages[0]:
                f1 = means([score(one.text, page["reference"]) for one, page in pairs])["f1"]
                print(f"{name}, {edition}: {f1:.4f}")


if __name__ == "__main__":
    main()

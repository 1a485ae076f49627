"""What each adjustment gives: the dev sets' mean F1, and their gutted pages, without it.

python -m benchmarks.judge.adjustments DATA
"""

import sys
from statistics import fmean

from benchmarks.judge.data import load_pages
from benchmarks.judge.peers import SETS
from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import merge
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.adjustments import ADJUSTMENTS
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.options.judge import THRESHOLD
from training.validation import accuracy


def judges():
    yield "with all", PageScorer()
    for left_out in ADJUSTMENTS:
        judge = PageScorer()
        judge.adjustments = [step for step in ADJUSTMENTS if step is not left_out]
        yield f"without {left_out.__name__}", judge
    yield "without the rising threshold", PageScorer(threshold=THRESHOLD)


def main(data):
    runs = []
    for name in SETS:
        pages = load_pages(data, f"{name}-dev")
        runs.append((pages, [Document(page["text"]) for page in pages]))
        if "html" in pages[0]:
            runs.append((pages, [read_page(page["html"]) for page in pages]))
    for title, judge in judges():
        found = []
        for pages, documents in runs:
            verdicts = map(judge.decide, documents, judge.chances(documents))
            found.append(accuracy([one.text for one in map(merge, documents, verdicts)], pages))
        gutted = sum(one.gutted for one in found)
        print(f"{title}: F1 {fmean(one.f1 for one in found):.4f}, {gutted} gutted", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

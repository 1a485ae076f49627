"""What documents lose, what pages lose by being told apart from them, and how fast both go.

python -m benchmarks.documents.figures DATA [LOG...]

DATA holds NAME-dev.jsonl.gz. Each LOG is a file that must lose nothing.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import purify
from benchmarks.judge.data import load_pages
from purify.pipelines.teaching.evaluation.gold import read_records
from purify.pipelines.teaching.evaluation.scoring import score, words

# The middle third of one manual's running header and footer, which pdfs-dev labels as content.
MISLABELLED = {"General Commands Manual", "2022 September 19"}
ADDRESS = re.compile(r"\]\((?:[^()\n]|\([^()\n]*\))*\)")


def load(data, name):
    return [row for _, row in read_records(f"{Path(data, name)}-dev.jsonl.gz")]


def cleaned(rows, **options):
    """The results, and megabytes a second of CPU time."""
    start = time.process_time()
    results = list(purify.clean_many((row["text"] for row in rows), judge="local", **options))
    size = sum(len(row["text"].encode()) for row in rows)
    return results, size / 1e6 / (time.process_time() - start)


def by_lines(name, rows, results, speed, also_junk=frozenset()):
    totals, worst = Counter(), 0
    for row, result in zip(rows, results, strict=True):
        junk, either, deleted, own = (
            *map(set, (row["junk"], row["either"], result.deleted)),
            Counter(),
        )
        for number, line in enumerate(result.lines, 1):
            if line.strip() and (number in junk or number not in either):
                own[number in junk or line.strip() in also_junk, number in deleted] += 1
        worst = max(worst, own[False, True] / (own[False, True] + own[False, False]))
        totals += own
    junk, content = (totals[side, True] + totals[side, False] for side in (True, False))
    gone = f"{totals[True, True] / junk:.1%}" if junk else "none to go"
    print(f"| {name} | {gone} | {totals[False, True] / content:.3%} | {worst:.2%} | {speed:.0f} |")


def joined(rows):
    texts = [row["text"].removesuffix("\n") + "\n" for row in rows]
    result = purify.clean("".join(texts), judge="local")
    deleted, first, totals = set(result.deleted), 1, Counter()
    for row, text in zip(rows, texts, strict=True):
        numbers = range(first, first := first + text.count("\n"))
        kept = "".join(result.lines[n - 1] for n in numbers if n not in deleted)
        wanted, given, got = (Counter(words(each)) for each in (row["reference"], text, kept))
        totals.update(kept=(got & wanted).total(), wanted=wanted.total())
        totals.update(left=(got - wanted).total(), junk=(given - wanted).total())
    print(
        f"news-dev as one file: {totals['kept'] / totals['wanted']:.1%} of the references' words "
        f"kept, {1 - totals['left'] / totals['junk']:.1%} of the junk words gone"
    )


def doubt(data):
    """Each page alone, from its text and from its HTML."""
    found = []
    for name in ("web", "news", "world", "boards", "sites"):
        for row in load_pages(data, f"{name}-dev"):
            for result in purify.clean(row["text"]), purify.clean(row["html"], html=True):
                found.append((result.doubt, score(result.text, row["reference"]).recall < 0.5))
    gutted = [is_gutted for _, is_gutted in sorted(found, key=lambda pair: -pair[0])]
    print(
        f"The tenth of {len(found)} pages with most doubt holds {sum(gutted[: len(found) // 10])}"
        f" of the {sum(gutted)} that lose over half their content"
    )


def main(data, *logs):
    purify.clean("Home\nLog in\n", judge="local", kind="page")  # Start-up is left aside.
    print("| Set | Junk gone | Content lost | In the worst text | MB/s |\n|---|---|---|---|---|")
    for name in ("mixed", "posts", "glued", "books", "pdfs", "novels", "clean"):
        by_lines(name, rows := load(data, name), *(done := cleaned(rows)))
        if name == "pdfs":
            by_lines("pdfs, labels corrected", rows, *done, MISLABELLED)
    if logs:
        texts = [Path(log).read_bytes().decode(errors="replace") for log in logs]
        rows = [{"text": text, "junk": [], "either": []} for text in texts if text.strip()]
        by_lines("logs", rows, *cleaned(rows))
    print("\n| Set | F1 | F1 with --kind page | Taken as pages | MB/s |\n|---|---|---|---|---|")
    for name in ("web", "news", "world", "boards", "markdown"):
        rows = load(data, name)
        (found, speed), (forced, _) = cleaned(rows), cleaned(rows, kind="page")
        auto, page = (
            fmean(
                score(ADDRESS.sub("]", one.text), row["reference"]).f1
                for one, row in zip(each, rows, strict=True)
            )
            for each in (found, forced)
        )
        pages = sum(one.kind == "page" for one in found)
        print(f"| {name} | {auto:.3f} | {page:.3f} | {pages} of {len(rows)} | {speed:.0f} |")
    print()
    joined(load(data, "news"))
    doubt(data)


if __name__ == "__main__":
    main(*sys.argv[1:])

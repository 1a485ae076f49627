"""Cleans the dev sets of a data folder, and scores them by the labels that each has."""

import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import purify
from purify.pipelines.teaching.evaluation.gold import read_records
from purify.pipelines.teaching.evaluation.scoring import score_counts, words

_ADDRESS = re.compile(r"\]\((?:[^()\n]|\([^()\n]*\))*\)")


def load(path):
    return [row for _, row in read_records(str(path))]


def measure(data, name, **options):
    """`name` is a set's, such as `news`, or `news.html` to clean its pages' HTML."""
    stem, _, html = name.partition(".")
    rows = records = load(Path(data, f"{stem}-dev.jsonl.gz"))
    if html:
        pages = {row["id"]: row for row in load(Path(data, f"{stem}-dev.html.jsonl.zst"))}
        records = [pages[row["id"]] for row in rows]
    results = list(purify.clean_many(records, judge="local", **options))
    if "reference" in rows[0]:
        return by_words(rows, [result.text for result in results])
    return (by_snippets if "with" in rows[0] else by_lines)(rows, results)


def by_words(rows, texts):
    """A page is harmed if it loses over 5% of its content."""
    scores = []
    for row, text in zip(rows, texts, strict=True):
        kept, wanted = Counter(words(_ADDRESS.sub("]", text))), Counter(words(row["reference"]))
        kept -= (kept - wanted) & Counter(words(row.get("optional", "")))
        scores.append(score_counts((kept & wanted).total(), kept.total(), wanted.total()))
    return {"f1": fmean(x.f1 for x in scores), "unharmed": fmean(x.recall >= 0.95 for x in scores)}


def by_snippets(rows, results):
    found = Counter()
    for row, result in zip(rows, results, strict=True):
        text = " ".join(result.text.split())
        for side in ("with", "without"):
            found.update((side, " ".join(snippet.split()) in text) for snippet in row[side])
    wanted = found["with", True] + found["with", False]
    kept = found["with", True] + found["without", True]
    return {"f1": score_counts(found["with", True], kept, wanted).f1}


def by_lines(rows, results):
    found = Counter()
    for row, result in zip(rows, results, strict=True):
        kinds = dict.fromkeys(row["either"], "either") | dict.fromkeys(row["junk"], "junk")
        deleted = set(result.deleted)
        numbers = (number for number, line in enumerate(result.lines, 1) if line.strip())
        found.update((kinds.get(number, "content"), number in deleted) for number in numbers)
    junk, content = (found[kind, True] + found[kind, False] for kind in ("junk", "content"))
    gone = found["junk", True] / junk if junk else 1
    return {"junk_gone": gone, "content_kept": found["content", False] / content}

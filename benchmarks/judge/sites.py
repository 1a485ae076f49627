"""What site evidence gains and costs, and what three corrected pages teach.

python -m benchmarks.judge.sites DATA [PYTHON]

PYTHON has the peers that peers.py names.
"""

import json
import resource
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np

from benchmarks.judge.data import load_pages
from benchmarks.judge.peers import by_peers
from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.sites.learning import Sites, in_sites
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.teaching.students.lessons import Lesson, agreement, verdicts_of
from purify.pipelines.teaching.students.student import train_student
from tests.support.command import run_purify
from tests.support.dev_sets import by_words, measure
from training.sources.alignment import junk_shares

LEAST_PAGES = 6


def accuracy(data):
    print("| Set | F1 alone | Harmed | F1 with sites | Harmed |\n|---|---|---|---|---|")
    for name in ("sites.html", "sites", "news.html", "news", "web.html", "web"):
        both = [measure(data, name, no_sites=alone) for alone in (True, False)]
        print(f"| {name} |", *(f"{x['f1']:.4f} | {1 - x['unharmed']:.1%} |" for x in both))


def peers(data, python):
    pages = load_pages(data, "sites-dev")
    for tool, texts in by_peers({"sites": pages}, python)["sites"].items():
        found = by_words(pages, [text or "" for text in texts])
        print(f"{tool} on sites: F1 {found['f1']:.4f}, {1 - found['unharmed']:.1%} harmed")


def lesson_of(page, document):
    """Lines that may stay or go are not asked about."""
    junk = junk_shares(document.lines, page["reference"]) > 0.5
    optional = junk & (junk_shares(document.lines, page.get("optional", "")) < 0.5)
    numbers = np.arange(1, len(junk) + 1)
    return Lesson(
        document, frozenset(numbers[junk].tolist()), frozenset(numbers[~optional].tolist())
    )


def cut_by_teaching(lessons):
    """The first three pages with a mistake are corrected, and the others measured."""
    verdicts = verdicts_of(Student(), lessons)
    pairs = enumerate(zip(lessons, verdicts, strict=True))
    taught = [n for n, (x, verdict) in pairs if agreement([verdict], [x]).wrong_lines][:3]
    rest = [x for n, x in enumerate(lessons) if n not in taught]
    corrected = [
        Lesson(x.document, x.junk & x.asked | (verdicts[n].deleted.keys() - x.asked))
        for n, x in enumerate(lessons)
        if n in taught
    ]
    students = Student(), train_student(corrected, Student()).student
    return [agreement(verdicts_of(each, rest), rest).wrong_lines for each in students]


def teaching(data):
    hosts = defaultdict(list)
    for page in load_pages(data, "news-dev") + load_pages(data, "sites-dev"):
        hosts[urlsplit(page["url"]).netloc].append(page)
    for form in ("html", "text"):
        found = defaultdict(list)
        for pages in (each for each in hosts.values() if len(each) >= LEAST_PAGES):
            alone = [read_page(x["html"]) if form == "html" else Document(x["text"]) for x in pages]
            lessons = list(map(lesson_of, pages, alone))
            found["alone"].append(cut_by_teaching(lessons))
            placed = in_sites(alone, [(x["url"], None) for x in pages], Sites(), None)
            lessons = [Lesson(d, x.junk, x.asked) for d, x in zip(placed, lessons, strict=True)]
            found["with sites"].append(cut_by_teaching(lessons))
        for how, counts in found.items():
            cut = median(1 - after / before if before else 0 for before, after in counts)
            print(f"from {form}, {how}: the median site has {cut:.0%} fewer wrong lines", counts)


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert run_purify("clean", "--jobs=1", *arguments).returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cost(data, folder):
    """The first run's peak is the children's so far, so the order matters."""
    crawl = folder / "crawl.jsonl"
    with crawl.open("w") as file:
        for number in range(1_000_000):
            print(json.dumps({"url": f"https://h{number}.test/", "text": "A line."}), file=file)
    for flags in (["--no-sites"], []):
        cpu_seconds(crawl, "-o", "/dev/null", *flags)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
        print(f"a million hosts {flags}: {peak:.0f} MB")
    for name, field in ("web", "html"), ("web", "text"), ("sites", "html"):
        pages = load_pages(data, f"{name}-dev") * (4 if name == "web" else 1)
        urls = [x["url"] if name == "sites" else f"https://h{n}.test/" for n, x in enumerate(pages)]
        rows = ({"url": url, field: x[field]} for url, x in zip(urls, pages, strict=True))
        crawl.write_text("".join(json.dumps(row) + "\n" for row in rows))
        runs = [
            [cpu_seconds(crawl, "-o", "/dev/null", *x) for x in (["--no-sites"], [])] for _ in "ab"
        ]
        alone, learnt = map(min, zip(*runs, strict=True))
        print(f"{name}, from {field}: {learnt / alone:.2f} times as long")


def main(data, python=None):
    with TemporaryDirectory() as folder:
        cost(data, Path(folder))
    accuracy(data)
    if python:
        peers(data, python)
    teaching(data)


if __name__ == "__main__":
    main(*sys.argv[1:])

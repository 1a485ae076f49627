"""Markdown and metadata beside trafilatura's: how often the metadata is right, and the speed.

    python -m benchmarks.pages.beside_trafilatura DATA [--peers-python PATH] [--save FOLDER]

A title or a list of authors is right at an F1 of 0.8 between the sets of words, and a date must be
equal. Speed is by CPU time, after both tools have loaded what they need on 50 training pages. They
take turns: trafilatura gets a share of the set, and Purify all of it each time, since it learns
sites from the pages that it is given together.
"""

import argparse
import gzip
import json
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import purify
from benchmarks.judge.data import load_pages
from purify.pipelines.teaching.evaluation.scoring import words

TURNS, WARMING_PAGES = 5, 50
FIELDS = ("title", "authors", "date")


def with_purify(pages):
    start = time.process_time()
    results = purify.clean_many(pages, markdown=True, metadata=True)
    found = [{"markdown": result.text, **result.metadata} for result in results]
    return found, time.process_time() - start


def is_right(field, found, label):
    if field == "date":
        return found == label
    got, wanted = (
        set(words(" ".join(x) if field == "authors" else x or "")) for x in (found, label)
    )
    return bool(got) and 2 * len(got & wanted) / (len(got) + len(wanted)) >= 0.8


def measure(pages, warming, peer):
    def with_trafilatura(some):
        print(json.dumps(some), file=peer.stdin, flush=True)
        return json.loads(peer.stdout.readline())

    pages, warming = ([{"html": x["html"], "url": x["url"]} for x in y] for y in (pages, warming))
    with_purify(warming), with_trafilatura(warming)
    found, seconds = {"purify": [], "trafilatura": []}, defaultdict(float)
    for turn in range(TURNS):
        found["purify"], spent = with_purify(pages)
        seconds["purify"] += spent / TURNS
        share = pages[turn * len(pages) // TURNS : (turn + 1) * len(pages) // TURNS]
        some, spent = with_trafilatura(share)
        found["trafilatura"] += some
        seconds["trafilatura"] += spent
    return found, seconds


def report(name, labels, found, seconds):
    print(f"\n| {name} | title | authors | date | ms a page | x trafilatura |\n{'|---' * 6}|")
    for tool, results in found.items():
        cells = [tool]
        for field in FIELDS:
            pairs = zip(results, labels, strict=True)
            right = [is_right(field, one[field], to[field]) for one, to in pairs if to.get(field)]
            cells.append(f"{sum(right) / len(right):.3f}" if right else "")
        cells.append(f"{seconds[tool] / len(results) * 1000:.2f}")
        print(f"| {' | '.join(cells)} | {seconds['trafilatura'] / seconds[tool]:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peers-python", default=sys.executable, help="a Python with trafilatura")
    parser.add_argument("--save", type=Path, help="a folder for both tools' Markdown")
    arguments = parser.parse_args()
    worker = Path(__file__).with_name("trafilatura_worker.py")
    command = [arguments.peers_python, "-P", "-Wignore", worker]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        print(peer.stdout.readline().strip())
        for name in ("world-dev", "news-dev", "web-dev"):
            labels = pages = load_pages(arguments.data, name)
            if (apart := Path(arguments.data, f"{name}.metadata.jsonl.gz")).exists():
                rows = map(json.loads, gzip.decompress(apart.read_bytes()).splitlines())
                by_id = {row["id"]: row for row in rows}
                labels = [by_id[page["id"]] for page in pages]
            warming = load_pages(arguments.data, name.replace("dev", "train"))[:WARMING_PAGES]
            found, seconds = measure(pages, warming, peer)
            report(name, labels, found, seconds)
            for tool, results in found.items() if arguments.save else ():
                for page, result in zip(pages, results, strict=True):
                    (arguments.save / f"{page['id']}.{tool}.md").write_text(result["markdown"])


if __name__ == "__main__":
    main()

"""Accuracy of the default judge on the dev sets, beside five other extractors.

    python -m benchmarks.judge.peers DATA [--peers PYTHON] [--groups] [--student PATH]

PYTHON has trafilatura, rs-trafilatura, magic-html, resiliparse and jusText, which are given the
HTML. Without it, Purify alone is measured. --groups adds a row for each kind of page.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from subprocess import PIPE

import purify
from benchmarks.judge.data import load_pages
from training.validation import accuracy

SETS = ("web", "news", "world", "boards", "blogs", "markdown")


def by_purify(pages, student):
    """Its text for each page, from each form that the set has."""
    return {
        f"Purify, from {title}": [
            result.text
            for result in purify.clean_many(
                (page[field] for page in pages), html=field == "html", student=student
            )
        ]
        for field, title in (("html", "HTML"), ("text", "text"))
        if field in pages[0]
    }


def by_peers(sets, python):
    """For each set with HTML, each peer's text for each page."""
    texts = defaultdict(lambda: defaultdict(list))
    command = [python, "-P", "-Wignore", Path(__file__).with_name("extractors.py")]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as peers:
        print(peers.stdout.readline(), flush=True)
        for name, pages in sets.items():
            for page in pages if "html" in pages[0] else ():
                print(json.dumps(page), file=peers.stdin, flush=True)
                for tool, text in json.loads(peers.stdout.readline()).items():
                    texts[name][tool].append(text)
    return texts


def rows(name, pages, groups):
    """The numbers of the pages in each row of the table."""
    found = {name: range(len(pages))}
    kinds = sorted({page["group"] for page in pages})
    for kind in kinds if groups and len(kinds) > 1 else ():
        found[f"{name}: {kind}"] = [n for n, page in enumerate(pages) if page["group"] == kind]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--groups", action="store_true")
    parser.add_argument("--student")
    arguments = parser.parse_args()
    sets = {name: load_pages(arguments.data, f"{name}-dev") for name in SETS}
    theirs, tools = by_peers(sets, arguments.peers) if arguments.peers else {}, []
    for name, pages in sets.items():
        texts = by_purify(pages, arguments.student) | theirs.get(name, {})
        if not tools:
            tools = list(texts)
            print(f"| F1 (pages gutted) | {' | '.join(tools)} |\n{'|---' * (len(tools) + 1)}|")
        for title, chosen in rows(name, pages, arguments.groups).items():
            cells = dict.fromkeys(tools, "")
            for tool, found in texts.items():
                f1, gutted = accuracy([found[n] for n in chosen], [pages[n] for n in chosen])
                cells[tool] = f"{f1:.3f}" + f" ({gutted})" * ("reference" in pages[0])
            print(f"| {title}, {len(chosen)} pages | {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main()

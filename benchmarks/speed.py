"""The speed of cleaning one text after another, beside resiliparse and trafilatura.

python -m benchmarks.speed DATA [--peers PYTHON] [--every N]

PYTHON has the peers. --every 4 takes a quarter of the texts. Time is CPU time on one thread, from a
string to the cleaned string. The tools take turns on each run of 25 texts, so that a busy machine
slows them alike.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.html.parser import tokenizer
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.teaching.evaluation.gold import read_records

TURN = 25
_PEERS = """
import json, sys, time, trafilatura
from importlib.metadata import version
from resiliparse.extract.html2text import extract_plain_text
tools = {
    "resiliparse": lambda html: extract_plain_text(html, main_content=True),
    "trafilatura": lambda html: trafilatura.extract(html, include_comments=False),
}
print(", ".join(f"{name} {version(name)}" for name in tools), flush=True)
for request in sys.stdin:
    name, pages = json.loads(request)
    start = time.process_time()
    for page in pages:
        tools[name](page)
    print(time.process_time() - start, flush=True)
"""


def with_purify(judge, read, sources):
    start = time.process_time()
    for result in purify(list(map(read, sources)), judge):
        assert isinstance(result.text, str)
    return time.process_time() - start


def with_parser(pages):
    """From bytes to the tree: Purify's tokens, and lexbor's building."""
    sources = [page.encode(errors="replace") for page in pages]
    start = time.process_time()
    for each in sources:
        tokenizer.parse(each, True, False)
    return time.process_time() - start


def with_peer(peers, name, pages):
    print(json.dumps([name, pages]), file=peers.stdin, flush=True)
    return float(peers.stdout.readline())


def in_turns(tools):
    """The seconds of each tool, which is a function and its inputs."""
    seconds = Counter()
    for tool, inputs in tools.values():
        tool(inputs[:2])
    turns = max(1, min(len(inputs) for _, inputs in tools.values()) // TURN)
    for turn in range(turns):
        for name, (tool, inputs) in tools.items():
            seconds[name] += tool(inputs[turn::turns])
    return seconds


def compare_pages(name, load, judge, peers):
    pages, texts = load(f"{name}.html.jsonl.zst", "html"), load(f"{name}.jsonl.gz", "text")
    seconds = in_turns(
        {
            "Purify, from HTML": (partial(with_purify, judge, read_page), pages),
            "resiliparse": (partial(with_peer, peers, "resiliparse"), pages),
            "Purify, from text": (partial(with_purify, judge, Document), texts),
            "trafilatura": (partial(with_peer, peers, "trafilatura"), pages),
            "parser": (with_parser, pages),
        }
    )
    parser = seconds.pop("parser")
    print(f"\n| {name} ({len(pages)}) | ms a page | × resiliparse | × trafilatura |")
    print("|---" * 4 + "|")
    for tool, spent in seconds.items():
        ratios = f"{seconds['resiliparse'] / spent:.2f} | {seconds['trafilatura'] / spent:.1f}"
        print(f"| {tool} | {spent / len(pages) * 1e3:.2f} | {ratios} |")
    print(f"\nThe parser takes {parser / seconds['Purify, from HTML']:.0%} of the time from HTML.")


def compare_texts(load, judge):
    sets = {name: load(f"{name}-dev.jsonl.gz", "text") for name in ("web", "books", "pdfs")}
    sets["tiny records"] = [text[n : n + 40] for text in sets["web"] for n in range(0, 2000, 40)]
    clean = partial(with_purify, judge, Document)
    seconds = in_turns({name: (clean, texts) for name, texts in sets.items()})
    print("\n| Text | MB/s | µs a text |\n|---|---|---|")
    for name, texts in sets.items():
        size = sum(len(text.encode(errors="replace")) for text in texts) / 1e6
        print(f"| {name} | {size / seconds[name]:.1f} | {seconds[name] / len(texts) * 1e6:,.0f} |")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()

    def load(file, field):
        rows = sorted(
            (row for _, row in read_records(str(given.data / file))), key=lambda r: r["id"]
        )
        return [row[field] for row in rows[:: given.every]]

    judge = make_judge(JudgeSettings(judge="local"))
    command = [given.peers, "-P", "-Wignore", "-c", _PEERS]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peers:
        print(peers.stdout.readline().strip())
        for name in ("web-dev", "news-dev"):
            compare_pages(name, load, judge, peers)
    compare_texts(load, judge)


if __name__ == "__main__":
    main()

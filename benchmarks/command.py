"""The whole `purify clean`, beside an earlier release and other tools.

python -m benchmarks.command DATA RELEASED [PART...] [--size SHARE] [--peers PYTHON]

RELEASED is the `purify` command of the release to compare with. --size 0.1 makes each input a tenth
as large. PYTHON has trafilatura, resiliparse and fastwarc.
The parts `processes` and `startup` need a quiet machine.
"""

import argparse
import filecmp
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpora import Cost, pages, write_corpus, write_crawl
from purify.pipelines.streams.compression import compress, decompress
from purify.pipelines.streams.feed import Feed

OURS = [sys.executable, "-m", "purify"]
_TRAFILATURA = """
import json, sys, time, trafilatura
pages = [json.loads(row)["html"] for row in sys.stdin.buffer]
trafilatura.extract(pages[0])
start = time.process_time()
for page in pages:
    trafilatura.extract(page)
print(time.process_time() - start)
"""
_RESILIPARSE = """
import json, sys
from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding
with open(sys.argv[1], "rb") as crawl, open(sys.argv[2], "w", encoding="utf-8") as output:
    for record in ArchiveIterator(crawl, record_types=WarcRecordType.response):
        body = record.reader.read()
        html = bytes_to_str(body, record.http_charset or detect_encoding(body))
        row = {"id": record.record_id, "url": record.headers["WARC-Target-URI"]}
        row["text"] = extract_plain_text(html, main_content=True)
        print(json.dumps(row, ensure_ascii=False), file=output)
"""
# A child's peak memory starts at its parent's, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure(*command):
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        # An installed package has its bytecode, so a checkout may write its own.
        own = {"PURIFY_HOME": home, "PURIFY_MODEL": "", "PYTHONDONTWRITEBYTECODE": ""}
        used = subprocess.check_output(
            [sys.executable, "-S", "-c", _MEASURE, *command], env=os.environ | own
        )
        cpu, peak = map(float, used.split())
        return Cost(time.perf_counter() - started, cpu, peak / 1e6)


def clean(command, corpus, jobs=1, *flags):
    name = corpus.name.replace(".html", ".txt").replace(".warc.gz", ".jsonl")
    output = corpus.with_name(f"{jobs}-{name}")
    return measure(*command, "clean", corpus, "-o", output, "--jobs", str(jobs), "--quiet", *flags)


def compared(given, corpus):
    ours, released = clean(OURS, corpus), clean([given.released], corpus)
    print(f"  now      {ours}\n  released {released}")
    return ours, released


def records(given, folder):
    """Rows of 40 bytes, each a scrap of a real page."""
    count, chance = int(1_000_000 * given.size), random.Random(1)
    text = " ".join(page["text"] for page in itertools.islice(pages(given.data), 300))
    words = [word for word in text.split() if word.isascii() and word.isalpha()]
    with open(corpus := folder / "records.jsonl", "w") as file:
        for start in chance.choices(range(len(words) - 27), k=count):
            print(json.dumps({"text": " ".join(words[start : start + 27])[:27]}), file=file)
    print(f"{count:,} records of 40 bytes")
    ours, released = compared(given, corpus)
    print(f"  {released.cpu_seconds / ours.cpu_seconds:.1f}x as fast, by CPU time")


def record(given, folder):
    """One emoji makes Python hold a text at four bytes a character, so both kinds are measured."""
    size = int(63.9e6 * given.size)
    for kind in ("ASCII", "mixed"):
        texts, held = [], 0
        for page in pages(given.data):
            text = page["text"].encode("ascii" if kind == "ASCII" else "utf-8", "ignore").decode()
            if (held := held + len(json.dumps(text, ensure_ascii=False).encode())) > size:
                break
            texts.append(text)
        row = json.dumps({"id": 1, "text": "\n".join(texts)}, ensure_ascii=False)
        (corpus := folder / "record.jsonl").write_text(row + "\n", "utf-8")
        print(f"one record of {size / 1e6:.0f} MB, {kind}")
        ours, released = compared(given, corpus)
        print(f"  {ours.peak_mb / released.peak_mb:.2f}x the memory")


def html(given, folder):
    """The two take turns, so that a busy machine slows them alike. Start-up is one page's run."""
    packed = Path(given.data, "web-dev.html.jsonl.zst").read_bytes()
    rows = b"".join(decompress(Feed([packed]), "zst")).splitlines(keepends=True)
    turns, copies = max(1, round(5 * given.size)), 3
    (corpus := folder / "pages.jsonl.zst").write_bytes(packed * copies)
    (one_page := folder / "page.jsonl.zst").write_bytes(compress(rows[0], "zst"))
    ours = peer = 0.0
    for turn in range(turns):
        ours += clean(OURS, corpus).cpu_seconds - clean(OURS, one_page).cpu_seconds
        some = b"".join(rows[turn::turns])
        peer += float(
            subprocess.check_output([given.peers, "-Wignore", "-c", _TRAFILATURA], input=some)
        )
    ours, peer = ours / turns / (copies * len(rows) - 1), peer / len(rows)
    print(f"web-dev from HTML: {1 / ours:.0f} pages a CPU second, start-up aside")
    print(f"  {peer / ours:.1f}x trafilatura, which does {1 / peer:.0f} with no file to read")


def warc(given, folder):
    """Both write JSON Lines, and start-up counts. They take turns, three times."""
    crawl = write_crawl(folder / "crawl.warc.gz", given.data, count := int(5000 * given.size))
    ours = unaided = peer = 0.0
    for _ in range(3):
        ours += clean(OURS, crawl).cpu_seconds
        peer += measure(given.peers, "-c", _RESILIPARSE, crawl, folder / "peer.jsonl").cpu_seconds
        unaided += clean(OURS, crawl, 1, "--no-sites").cpu_seconds
    print(f"a WARC of {count:,} pages, each of another site: {3 * count / ours:.0f} a CPU second")
    print(f"  {peer / ours:.2f}x resiliparse with fastwarc, which does {3 * count / peer:.0f}")
    print(f"  {ours / unaided - 1:.0%} longer than with --no-sites")


def processes(given, folder):
    corpus = write_corpus(folder / "pages.jsonl", given.data, 500 * given.size)
    one, two = clean(OURS, corpus, 1), clean(OURS, corpus, 2)
    same = filecmp.cmp(folder / "1-pages.jsonl", folder / "2-pages.jsonl", shallow=False)
    print(f"{500 * given.size:.0f} MB of page text\n  one process   {one}\n  two processes {two}")
    print(f"  {one.seconds / two.seconds:.2f}x as fast, start-up included; same output: {same}")


def startup(given, folder):
    for name, row in (("page.txt", next(pages(given.data))["text"]), ("page.html", "<p>A page.")):
        (corpus := folder / name).write_text(row, "utf-8")
        commands = OURS, [given.released]
        turns = [[clean(x, corpus, os.cpu_count()).cpu_seconds for x in commands] for _ in range(9)]
        ours, released = map(statistics.median, zip(*turns, strict=True))
        print(f"{name}, start-up included: {ours:.2f} CPU s, and {released:.2f} as released")


def main():
    parts = {part.__name__: part for part in (records, record, html, warc, processes, startup)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data")
    parser.add_argument("released")
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--size", type=float, default=1.0)
    parser.add_argument("--peers", default=sys.executable)
    given = parser.parse_args()
    for name in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](given, Path(folder))


if __name__ == "__main__":
    main()

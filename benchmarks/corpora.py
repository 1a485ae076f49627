"""Corpora of any size for the command's benchmarks, and a way to time it."""

import gzip
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from purify.pipelines.teaching.evaluation.gold import read_records

CLEAN = [sys.executable, "-m", "purify", "clean", "--judge", "local"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest process."""

    def __str__(self):
        return f"{self.seconds:7.1f} s, {self.cpu_seconds:7.1f} CPU s, peak {self.peak_mb:4.0f} MB"


def pages(data):
    """Real pages, round and round."""
    rows = []
    for name in ("web-dev", "news-dev"):
        with gzip.open(Path(data, f"{name}.jsonl.gz")) as file:
            rows += [{"url": row["url"], "text": row["text"]} for row in map(json.loads, file)]
    rows.sort(key=_url_backwards)
    return ({"id": str(number), **row} for number, row in enumerate(itertools.cycle(rows)))


def write_corpus(path, data, megabytes):
    """JSONL, or one long text if the name ends in .txt."""
    size = 0
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else open(path, "wb") as file:
        for page in pages(data):
            line = page["text"] if path.suffix == ".txt" else json.dumps(page, ensure_ascii=False)
            size += file.write(line.encode() + b"\n")
            if size >= megabytes * 1e6:
                return path


def write_crawl(path, data, count):
    """A WARC laid out as Common Crawl's are: three records a page, each packed by itself."""

    def packed(page, kind, block):
        head = (
            *("WARC/1.0", f"WARC-Type: {kind}", "WARC-Date: 2024-01-01T00:00:00Z"),
            f"WARC-Record-ID: <urn:{kind}:{page}>",
            f"WARC-Target-URI: https://site{page}.example/",
            f"Content-Type: application/http; msgtype={kind}",
            f"Content-Length: {len(block)}\r\n\r\n",
        )
        return gzip.compress("\r\n".join(head).encode() + block + b"\r\n\r\n", 6)

    files = (str(Path(data, f"{name}.html.jsonl.zst")) for name in ("web-dev", "news-dev"))
    rows = sorted((row for file in files for _, row in read_records(file)), key=_url_backwards)
    with open(path, "wb") as file:
        for number, row in enumerate(itertools.islice(itertools.cycle(rows), count)):
            response = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=UTF-8\r\n\r\n"
            file.write(packed(number, "request", b"GET / HTTP/1.1\r\n\r\n"))
            file.write(packed(number, "response", response + row["html"].encode(errors="replace")))
            file.write(packed(number, "metadata", b"fetchTimeMs: 100\r\n"))
    return path


def _url_backwards(row):
    """An order that mixes the sites."""
    return (row["url"] or "")[::-1]


def start(folder, *arguments, **options):
    environment = os.environ | {"PURIFY_HOME": str(Path(folder, "home"))}
    return subprocess.Popen([*CLEAN, *map(str, arguments)], env=environment, **options)


def measure(folder, *arguments):
    started, peak = time.perf_counter(), 0
    before = os.times()
    with start(folder, "--quiet", *arguments) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            try:
                peak = max(peak, *map(_peak, [parent, *parent.children()]))
                process.wait(0.1)
            except (psutil.Error, OSError, subprocess.TimeoutExpired):
                continue
    if process.returncode:
        raise SystemExit(f"the command failed: {arguments}")
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - started, cpu, peak / 1e6)


def _peak(process):
    """Linux keeps the high-water mark, so no spike between two looks is missed."""
    if sys.platform == "linux":
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                return int(line.split()[1]) * 1024
    return process.memory_info().rss

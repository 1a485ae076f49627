"""`purify.clean_many` against the command on one core, by CPU time, start-up aside.

python -m benchmarks.formats.library DATA [COPIES]
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import purify


def command_seconds(path):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    command = [sys.executable, "-m", "purify", "clean", path, "--jobs", "1", "--quiet"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def library_seconds(path):
    """With the reading and writing that the command does too."""
    before = time.process_time()
    with path.open("rb") as rows, open(os.devnull, "wb") as output:
        for result in purify.clean_many(map(json.loads, rows)):
            output.write(result.text.encode(errors="replace"))
    return time.process_time() - before


def one_against_many(text="Home\nA short story about a river.\n", count=5000):
    def seconds(work):
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=7))

    one = seconds(lambda: [purify.clean(text) for _ in range(count)])
    return one / seconds(lambda: list(purify.clean_many([text] * count)))


def main(data, copies=5):
    rows = gzip.decompress(Path(data, "news-dev.jsonl.gz").read_bytes())
    texts = [json.loads(row)["text"] for row in rows.splitlines()]
    corpora = {"pages": texts, "lines": [line for text in texts[:20] for line in text.split("\n")]}
    with TemporaryDirectory() as folder:
        path = Path(folder, "corpus.jsonl")
        path.write_text(json.dumps({"text": texts[0]}))
        start_up = min(command_seconds(path) for _ in range(3))
        library_seconds(path)
        for name, corpus in corpora.items():
            lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in corpus)
            path.write_text("".join(lines) * int(copies), "utf-8")
            command = min(command_seconds(path) for _ in range(2)) - start_up
            library = min(library_seconds(path) for _ in range(2))
            print(f"{name}: clean_many has {command / library:.0%} of the command's speed")
    print(f"a tiny text costs {one_against_many():.1f} times in clean what it does in clean_many")


if __name__ == "__main__":
    main(*sys.argv[1:])

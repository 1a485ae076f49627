"""Small corpora, and the command with a judge whose verdicts a test can see."""

import json
import random
import time
from pathlib import Path

from tests.support.command import run_purify

RULES = ("--threshold", "1", "--drop", "JUNK")
"""The built-in judge, made to delete the lines that hold JUNK and no others."""


def clean(*args, **options):
    return run_purify("clean", *RULES, *args, **options)


def jsonl(*texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def texts_in(data):
    return [json.loads(line)["text"] for line in data.splitlines()]


def make_files(folder, files):
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder


def files_in(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def pages(count, seed=0):
    """Of about 5 kB each, and no two alike."""
    chance = random.Random(seed)
    return [
        "".join(f"{chance.randbytes(250).hex()}\n" for _ in range(10))
        + "JUNK\nAll rights reserved\n"
        for _ in range(count)
    ]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)

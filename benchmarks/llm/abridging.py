"""The prompt tokens of the general rule, abridged against whole.

python -m benchmarks.llm.abridging DATA
"""

import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.command import run_purify


def tokens(corpus, flag):
    with TemporaryDirectory() as home:
        env = {
            "PURIFY_HOME": home,
            "PURIFY_TOKENIZER": os.environ.get("PURIFY_TOKENIZER", "estimate"),
        }
        done = run_purify("clean", corpus, "--model", "any", "--dry-run", flag, env=env)
    return int(re.search(r"prompt tokens: +([\d,]+)", done.stdout.decode())[1].replace(",", ""))


def main(data):
    for name in ("web-dev.html.jsonl.zst", "news-dev.html.jsonl.zst", "glued-dev.jsonl.gz"):
        short, whole = (tokens(Path(data, name), flag) for flag in ("--abridge", "--no-abridge"))
        print(f"{name}: {short:,} of {whole:,} tokens, {short / whole:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The LLM judge and the cascade, with a loopback model that repeats a capable model's verdicts.

python -m benchmarks.judge.cascade DATA [html]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.judge.data import load_pages
from benchmarks.judge.oracle import Oracle
from tests.support.command import run_purify
from tests.support.model_server import ModelServer

JUDGES = {
    "Built-in judge": ["local"],
    "LLM, whole text": ["llm", "--no-abridge"],
    "LLM": ["llm"],
    "Cascade, whole lines": ["cascade", "--no-abridge"],
    "Cascade": ["cascade"],
}


def measured(pages, judge, folder):
    """The mean F1, and the tokens that it took."""
    gold = Path(folder, "gold.jsonl")
    gold.write_text("".join(json.dumps(page) + "\n" for page in pages))
    with ModelServer(rule=Oracle(pages)) as server:
        environment = {"PURIFY_HOME": folder} | (server.env if judge != ["local"] else {})
        done = run_purify("eval", gold, "--json", "--judge", *judge, "--no-cache", env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["all"]["f1"], server.prompt_tokens + server.completion_tokens


def main(data, form="text"):
    pages = load_pages(data, "model-labelled-dev")
    for name in ("web", "news"):
        chosen = [page for page in pages if page["id"].startswith(name)]
        if form == "html":
            sources = {page["id"]: page["html"] for page in load_pages(data, f"{name}-dev")}
            chosen = [page | {"html": sources[page["id"]]} for page in chosen]
        with TemporaryDirectory() as folder:
            found = {title: measured(chosen, judge, folder) for title, judge in JUDGES.items()}
        for title, (f1, tokens) in found.items():
            share = tokens / found["LLM, whole text"][1]
            print(f"{name}, {len(chosen)} pages, {title}: F1 {f1:.4f}, {share:.0%} of the tokens")


if __name__ == "__main__":
    main(*sys.argv[1:])

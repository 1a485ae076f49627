"""How often the intervals of `purify check` hold the true figures.

    python -m benchmarks.judge.checks DATA [CHECKS]

The loopback model answers from the labels of the dev pages, and the truth is counted from those
labels over the whole corpus. Shards differ in size, and each holds pages of one type or language.
"""

import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.judge.oracle import Oracle
from purify.pipelines.core.document import Document
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.pieces import CorpusOptions
from purify.pipelines.runner.plan import readable_sources
from purify.pipelines.sampling.files import sample_files
from purify.pipelines.teaching.checking import comparing
from purify.pipelines.teaching.evaluation.gold import read_records
from purify.pipelines.teaching.evaluation.scoring import words
from tests.support.model_server import ModelServer

FIGURES = {"content_lost": ("lost", "content"), "junk_left": ("left", "junk")}


def shards_of(pages, count):
    random, groups = Random(0), defaultdict(list)
    for page in pages:
        groups[page["set"], page["group"] if page["set"] in ("web", "news") else ""].append(page)
    kinds = random.choices(list(groups.values()), list(map(len, groups.values())), k=count)
    return [random.choices(own, k=random.randint(4, 30)) for own in kinds]


def tally(page, deleted):
    counts, junk = Counter(), set(page["junk"])
    for number, line in enumerate(Document(page["text"]).lines, 1):
        size, is_gone = len(words(line)), number in deleted
        counts["junk" if number in junk else "content"] += size
        counts["left" if number in junk else "lost"] += size * (is_gone != (number in junk))
    return counts


def measure(name, shards, size, checks, deleted, referee):
    truth = sum((page["tally"] for shard in shards for page in shard), Counter())
    with tempfile.TemporaryDirectory() as folder:
        for number, shard in enumerate(shards):
            rows = (json.dumps({"text": page["text"]}, ensure_ascii=False) for page in shard)
            Path(folder, f"{number}.jsonl").write_text("\n".join(rows))
        sources, reports = readable_sources([folder], CorpusOptions()), []
        for seed in range(checks):
            sample = sample_files(sources, CorpusOptions(), size, seed=seed)
            run = lambda documents: [deleted[each.text] for each in documents]  # noqa: E731
            reports.append(comparing.check(sample, size, run, {}, referee, seed))
    for figure, (part, whole) in FIGURES.items():
        true, found = truth[part] / truth[whole], [getattr(each, figure) for each in reports]
        covered = sum(each.low <= true <= each.high for each in found)
        low, middle, high = (
            fmean(vars(each)[n] for each in found) for n in ("low", "estimate", "high")
        )
        print(
            f"{name}, sample of {size}, {figure}: true {true:.2%}; on average {middle:.2%} "
            f"({low:.2%} to {high:.2%}); covered in {covered} of {checks}; "
            f"at most {max(each.files for each in reports)} files opened",
            flush=True,
        )


def main(data, checks="100"):
    pages = [
        row | {"set": name}
        for name in ("web", "news", "world", "boards")
        for _, row in read_records(f"{data}/{name}-dev.jsonl.gz")
    ]
    run = comparing.deleting(make_judge(JudgeSettings()))
    verdicts = run([Document(page["text"]) for page in pages])
    deleted = {page["text"]: own for page, own in zip(pages, verdicts, strict=True)}
    for page in pages:
        page["tally"] = tally(page, deleted[page["text"]])
    with ModelServer(rule=Oracle(pages)) as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(server.env, PURIFY_HOME=home)
        with closing(LlmJudge(LlmSettings.from_environment())) as referee:
            measure("One file", [pages], 100, int(checks), deleted, referee)
            measure("1,000 shards", shards_of(pages, 1000), 300, int(checks), deleted, referee)


if __name__ == "__main__":
    main(*sys.argv[1:])

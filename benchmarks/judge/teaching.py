"""A student of criteria, taught by a loopback model that answers from labels.

python -m benchmarks.judge.teaching DATA
"""

import json
import random
import re
import resource
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.judge.data import load_pages
from benchmarks.judge.oracle import Oracle
from purify.pipelines.core.document import Document
from purify.pipelines.core.lines import split_lines
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.student.file import load_student
from purify.pipelines.judges.builtin.student.judge import Student, StudentJudge
from purify.pipelines.teaching.evaluation.scoring import words
from tests.support.command import run_purify
from tests.support.model_server import ModelServer

CRITERIA = "Also delete lines that quote a price. Keep readers' comments."
PRICE = re.compile(
    r"[$€£¥￥]\s?\d|\d\s?(?:[€$]|[万亿]?(?:美元|欧元|元)|(?:zł|руб|грн|ευρώ|dollars|euros?|pounds)\b)"
)
COMMENTS = re.compile(r"comment|koment|opini[ae]|disqus", re.I)


def run(server, folder, *arguments):
    done = run_purify(*arguments, "--no-cache", env=server.env | {"PURIFY_HOME": folder})
    assert done.returncode == 0, done.stderr
    return done


def comment_lines(page):
    """The lines that the markup puts among comments, less links, forms and labels."""
    document = read_page(page["html"])
    markup, inside = document.markup, [False]
    for label, parent in zip(markup.labels[1:], markup.parents[1:], strict=True):
        inside.append(
            not label.startswith("form") and (inside[parent] or bool(COMMENTS.search(label)))
        )
    return {
        "".join(line.split())
        for line, owner, linked in zip(document.lines, markup.owners, markup.linked, strict=True)
        if inside[owner] and linked < len(line) / 4 and len(words(line)) >= 6
    }


def relabelled(pages):
    """The teacher's rule. `priced` and `comments` are where it overturns the general one."""
    copies = Counter(line for page in pages for line in set(split_lines(page["text"])))
    for page in pages:
        lines, said = dict(enumerate(split_lines(page["text"]), 1)), comment_lines(page)
        junk = set(page["junk"])
        comments = {n for n in junk if "".join(lines[n].split()) in said and copies[lines[n]] == 1}
        junk -= comments
        priced = {n for n, line in lines.items() if n not in junk and PRICE.search(line)}
        yield page | {"junk": junk | priced, "priced": priced, "comments": comments - priced}


def student(data, folder):
    train = random.Random(0).sample(list(relabelled(load_pages(data, "news-train"))), 500)
    corpus, path = Path(folder, "corpus.jsonl"), str(Path(folder, "student"))
    corpus.write_text("".join(json.dumps({"text": page["text"]}) + "\n" for page in train))
    with ModelServer(rule=Oracle(train)) as server:
        done = run(server, folder, "train", corpus, "--criteria", CRITERIA, "-o", path)
    print(f"teaching took {resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime:.0f} CPU s")
    print(done.stderr + done.stdout.decode())
    dev = list(relabelled(load_pages(data, "news-dev")))
    documents = [Document(page["text"]) for page in dev]
    for name, taught in (("student", load_student(path)), ("built-in judge", Student())):
        judge = StudentJudge(taught)
        agreed, total = Counter(), Counter()
        for page, document, verdict in zip(dev, documents, judge.verdicts(documents), strict=True):
            for number, line in enumerate(document.lines, 1):
                same = (number in verdict.deleted) == (number in page["junk"])
                sizes = {
                    "words": len(words(line)),
                    "lines that the price rule decides": number in page["priced"],
                    "comment lines": number in page["comments"],
                }
                total.update(sizes)
                agreed.update(sizes if same else {})
        shares = (f"{agreed[what] / total[what]:.1%} of {total[what]:,} {what}" for what in total)
        print(f"news-dev, {name}: agrees on", ", ".join(shares))


def main(data):
    with TemporaryDirectory() as folder:
        student(data, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

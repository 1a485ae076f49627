"""What a student does with few lessons: python -m benchmarks.judge.students DATA [SPLIT]

First from lessons that only repeat the built-in judge, then from each news site's first 3 pages.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

from purify.pipelines.core.merge import merge
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.evaluation.scoring import score
from purify.pipelines.teaching.students.lessons import Lesson, agreement, verdicts_of
from purify.pipelines.teaching.students.student import train_student


def lessons_of(pages):
    return [Lesson(page.document, page.junk) for page in pages]


def f1(model, pages):
    verdicts = verdicts_of(model, lessons_of(pages))
    texts = (merge(p.document, verdict).text for p, verdict in zip(pages, verdicts, strict=True))
    return fmean(score(text, page.reference).f1 for text, page in zip(texts, pages, strict=True))


def main(data, split="dev"):
    def read(name):
        return list(read_gold(str(Path(data, f"{name}.jsonl.gz"))))

    web, news, base = read(f"web-{split}"), read(f"news-{split}"), Student()
    usual = f1(base, web), f1(base, news)
    print(f"built-in judge: F1 {usual[0]:.4f} on web, {usual[1]:.4f} on news")
    for count in (1, 5, 30):
        some = lessons_of(news[::7][:count])
        own = zip(some, verdicts_of(base, some), strict=True)
        lessons = [Lesson(each.document, frozenset(verdict.deleted)) for each, verdict in own]
        student = train_student(lessons, base).student
        changes = f1(student, web) - usual[0], f1(student, news) - usual[1]
        print(f"from {count} of its own verdicts: {changes[0]:+.4f}, {changes[1]:+.4f}")

    sites = defaultdict(list)
    for page in news:
        sites[urlsplit(page.url).netloc].append(page)
    before = after = 0
    changes, seconds = [], []
    for site, pages in sites.items():
        if len(pages) < 6:
            continue
        lessons, started = lessons_of(pages), time.process_time()
        student = train_student(lessons[:3], base).student
        seconds.append(time.process_time() - started)
        rest = lessons[3:]
        was, now = (agreement(verdicts_of(m, rest), rest).wrong_lines for m in (base, student))
        before, after = before + was, after + now
        changes.append(f1(student, web) - usual[0])
        print(f"  {site}: {was} misjudged lines become {now}; F1 on web {changes[-1]:+.4f}")
    print(f"{before} become {after}: {1 - after / before:.1%} fewer")
    print(f"F1 on web changes by {min(changes):+.4f} at worst")

    many, started = lessons_of(read("news-train")[:500]), time.process_time()
    train_student(many, base)
    long = time.process_time() - started
    print(f"3 pages take at most {max(seconds):.2f} CPU s, and {len(many)} take {long:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

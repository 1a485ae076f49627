"""What `--trim` cuts from novels with glued ads, and from texts that have none.

python -m benchmarks.documents.trimming DATA
"""

import re
import sys
import time
from collections import defaultdict
from statistics import fmean

import purify
from benchmarks.judge.data import load_pages


def letters_left(line, spans):
    kept = (c for at, c in enumerate(line) if not any(start <= at < end for start, end in spans))
    return re.sub(r"[\W_]", "", "".join(kept))


def by_line(cuts):
    lines = defaultdict(list)
    for number, start, end in cuts:
        lines[number].append((start, end))
    return lines


def compared(row):
    """How many of its content lines there are, had an ad, lost just that, and lost letters."""
    result = purify.clean(row["text"], judge="rules", trim=True)
    wanted, made = by_line(row.get("cuts", ())), by_line(result.cuts)
    free, deleted = {*row["junk"], *row["either"]}, set(result.deleted)
    content = {n: line for n, line in enumerate(result.lines, 1) if line.strip() and n not in free}
    glued, right, wrong = wanted.keys() & content.keys(), 0, 0
    for number in (glued | made.keys() | deleted) & content.keys():
        story = letters_left(content[number], wanted[number])
        left = "" if number in deleted else letters_left(content[number], made[number])
        right += number in glued and left == story
        rest = iter(left)
        wrong += not all(letter in rest for letter in story)
    return len(content), len(glued), right, wrong


def seconds(rows, **options):
    started = time.process_time()
    for row in rows:
        purify.clean(row["text"], **options)
    return time.process_time() - started


def main(data):
    for name in ("glued", "books", "novels", "mixed", "clean"):
        counts = list(map(compared, load_pages(data, f"{name}-dev")))
        shares = [right / glued for _, glued, right, _ in counts if glued]
        lines, wrong = (sum(each[column] for each in counts) for column in (0, 3))
        cut = f", {fmean(shares):.1%} of the ads cut" if shares else ""
        print(f"{name}: {wrong} of {lines:,} lines lost some of their own letters{cut}")
    rows = load_pages(data, "glued-dev")
    seconds(rows[:1])
    plain, trimmed = seconds(rows), seconds(rows, trim=True)
    size = sum(len(row["text"].encode()) for row in rows) / 1e6
    print(f"{size / trimmed:.1f} MB a CPU second, {trimmed / plain:.0f} times the time without it")


if __name__ == "__main__":
    main(*sys.argv[1:])

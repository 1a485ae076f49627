"""Adds the cuts of `--trim` to another judge's verdicts."""

from collections.abc import Iterator
from dataclasses import replace

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.amending import AmendingJudge
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.trimming.ads import find_ads

_RULES = 2
"""Rises when the same text would get other cuts, so that stored results are not reused."""
_LONGEST = 10_000


class TrimmingJudge(AmendingJudge):
    def __init__(self, inner: Judge) -> None:
        super().__init__(inner, f"trim:{_RULES}")

    def amend(self, document: Document, verdict: Verdict) -> Verdict:
        spared = code_lines(document).union(verdict.deleted)
        stretches = [
            (number, start, text)
            for number, line in enumerate(document.lines, 1)
            if number not in spared
            for start, text in _stretches(line.rstrip("\r\n"))
        ]
        cuts = []
        for index, start, end, by in find_ads([text for _, _, text in stretches]):
            number, offset, _ = stretches[index - 1]
            cuts.append(Cut(number, offset + start, offset + end, by))
        return replace(verdict, cuts=cuts) if cuts else verdict


def _stretches(line: str) -> Iterator[tuple[int, str]]:
    """A very long line is parted after sentences, as the work for each ad grows with its line."""
    start = 0
    while start < len(line):
        end = start + _LONGEST
        if end < len(line):
            end = max(line.rfind(stop, start, end) for stop in ("。", ". ")) + 1 or end
        yield start, line[start:end]
        start = end

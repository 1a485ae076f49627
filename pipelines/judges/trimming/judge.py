"""Adds the cuts of `--trim` to another judge's verdicts."""

from dataclasses import replace

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.amending import AmendingJudge
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.trimming.ads import find_ads

_RULES = 1
"""Rises when the same text would get other cuts, so that stored results are not reused."""


class TrimmingJudge(AmendingJudge):
    def __init__(self, inner: Judge) -> None:
        super().__init__(inner, f"trim:{_RULES}")

    def amend(self, document: Document, verdict: Verdict) -> Verdict:
        lines = [line.rstrip("\r\n") for line in document.lines]
        cuts = find_ads(lines, code_lines(document).union(verdict.deleted))
        return replace(verdict, cuts=cuts) if cuts else verdict

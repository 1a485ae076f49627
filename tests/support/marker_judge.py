"""A judge whose verdicts a test can see at a glance."""

from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.base import Judge


class MarkerJudge(Judge):
    """Deletes each line that holds JUNK."""

    fingerprint = "marker"

    def judge(self, documents):
        return [
            Verdict({n: "rule" for n, line in enumerate(document.lines, 1) if "JUNK" in line})
            for document in documents
        ]

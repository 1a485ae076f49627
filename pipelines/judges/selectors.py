"""The user's CSS selectors, which outrank the judge. The reader has found their lines."""

from collections.abc import Sequence
from dataclasses import replace

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import NoVerdict, Verdict
from purify.pipelines.judges.amending import AmendingJudge
from purify.pipelines.judges.base import Judge
from purify.pipelines.stats.cost import Estimate


class SelectorJudge(AmendingJudge):
    """A page in which something was selected is not shown to the inner judge, and costs nothing."""

    def __init__(self, inner: Judge) -> None:
        super().__init__(inner, "")

    @property
    def fingerprint(self) -> str:
        return self._inner.fingerprint  # The selectors are options of the reader.

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        if not any(one.markup and (one.markup.selected or one.markup.removed) for one in documents):
            return self._inner.judge(documents)
        verdicts = iter(super().judge(_undecided(documents)))
        return [
            self.amend(one, Verdict(kind="page")) if _is_decided(one) else next(verdicts)
            for one in documents
        ]

    def estimate(self, documents: Sequence[Document]) -> Estimate | None:
        return self._inner.estimate(_undecided(documents))

    def amend(self, document: Document, verdict: Verdict) -> Verdict:
        markup, reasons = document.markup, {}
        if not markup:
            return verdict
        if markup.selected:
            outside = set(range(1, len(document.lines) + 1)).difference(markup.selected)
            reasons = dict.fromkeys(sorted(outside), "line outside the selection")
        reasons |= dict.fromkeys(markup.removed, "removed element")
        return replace(
            verdict,
            deleted={**verdict.deleted, **dict.fromkeys(reasons, "selector")},
            reasons={**verdict.reasons, **reasons},
        )


def _is_decided(document: Document) -> bool:
    return bool(document.markup and document.markup.selected)


def _undecided(documents: Sequence[Document]) -> list[Document]:
    return [one for one in documents if not _is_decided(one)]

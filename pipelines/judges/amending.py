"""The base of the judges that change another's verdicts, one document at a time."""

from abc import abstractmethod
from collections.abc import Sequence

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import NoVerdict, Usage, Verdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.stats.cost import Estimate


class AmendingJudge(Judge):
    def __init__(self, inner: Judge, mark: str) -> None:
        """`mark` is what the amendment adds to the fingerprint."""
        self._inner, self._mark = inner, mark
        self.calls_model = inner.calls_model

    @abstractmethod
    def amend(self, document: Document, verdict: Verdict) -> Verdict | NoVerdict: ...

    @property
    def fingerprint(self) -> str:
        return f"{self._inner.fingerprint}+{self._mark}"

    @property
    def spent(self) -> Usage | None:
        return self._inner.spent

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return [
            verdict if isinstance(verdict, NoVerdict) else self.amend(document, verdict)
            for document, verdict in zip(documents, self._inner.judge(documents), strict=True)
        ]

    def estimate(self, documents: Sequence[Document]) -> Estimate | None:
        return self._inner.estimate(documents)

    def close(self) -> None:
        self._inner.close()

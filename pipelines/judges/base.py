"""What a judge is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import NoVerdict, Usage, Verdict
from purify.pipelines.stats.cost import Estimate


class Judge(ABC):
    """The defaults are those of a judge that only computes, and costs nothing."""

    calls_model = False
    """It waits for an LLM, so many threads should call it at once."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Differs whenever the verdicts could: by model, prompt, criteria or setting."""

    @property
    def spent(self) -> Usage | None:
        """All that was billed so far. None if the judge is free."""
        return None

    @abstractmethod
    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        """One answer a document, in order. Raises only if the whole run must stop."""

    def estimate(self, documents: Sequence[Document]) -> Estimate | None:
        """What judging them would cost. None if the judge is free."""
        return None

    def close(self) -> None:  # noqa: B027
        """Cancels the calls that other threads still wait for."""

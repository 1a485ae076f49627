"""The built-in judge of pages: a small network, and guards against doing harm."""

from collections.abc import Sequence

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages import scores
from purify.pipelines.judges.builtin.pages.adjustments import ADJUSTMENTS, Adjustment
from purify.pipelines.judges.builtin.pages.features.binding import Reading
from purify.pipelines.judges.builtin.pages.features.lines import read_window
from purify.pipelines.judges.builtin.pages.model import Model, load_model
from purify.pipelines.judges.builtin.pages.windows import oversized, windows_of
from purify.pipelines.options.judge import THRESHOLD

_RULES = 4
"""Rises when the same model would give other verdicts, so that stored results are not reused."""
_WARIEST = 0.92
_UNSEEN = 30
"""So many characters count as lost from any page, so that doubt rises where little is left."""


class PageScorer:
    """Holds no state, so threads may share one."""

    adjustments: Sequence[Adjustment] = ADJUSTMENTS

    def __init__(self, threshold: float | None = None, model: Model | None = None) -> None:
        self.model = model or load_model()
        self.threshold = THRESHOLD if threshold is None else threshold
        self._wary = threshold is None

    @property
    def fingerprint(self) -> str:
        return f"local:{_RULES}:{self.model.digest}:{self.threshold}:{self._wary}"

    def chances(self, documents: Sequence[Document]) -> list[Floats]:
        """How likely each line is to be junk: 0 if it is blank or guarded."""
        found = self.unadjusted(documents)
        for document, chances in zip(documents, found, strict=True):
            for adjust in self.adjustments:
                adjust(document, chances)
        return found

    def decide(self, document: Document, chances: Floats) -> Verdict:
        lines = document.lines
        threshold = _wary_threshold(lines, chances) if self._wary else self.threshold
        _, content, kept = scores.expectation(lines, chances, threshold)
        return Verdict(
            scores.above(chances, threshold, "local"),
            doubt=1 - kept / (content + _UNSEEN),
            oversized=oversized(document),
            scores=chances,
            kind="page",
        )

    def unadjusted(self, documents: Sequence[Document]) -> list[Floats]:
        found = [np.zeros(len(document.lines), np.float32) for document in documents]
        for window in windows_of(documents):
            if reading := read_window(window):
                chances = self.of_window(reading)
                scores.fill_in(found[window.document], window, reading.places(), chances)
            del reading  # Freed now, so that the next window reuses its memory.
        return found

    def of_window(self, reading: Reading) -> Floats:
        return self.model.compiled.chances(reading)


def _wary_threshold(lines: list[str], chances: Floats) -> float:
    """Higher on a page that is expected to go badly, so that it is not gutted.

    Keeping a line raises a page's F1 if its chance of being content is over about half that F1.
    The slope is steeper here, as mistakes on one page go together. Held-out sites chose it.
    """
    kept, content, both = scores.expectation(lines, chances, THRESHOLD)
    expected_f1 = 2 * both / (kept + content + 1)
    return min(max(THRESHOLD, 1.35 - 0.85 * expected_f1), _WARIEST)


def uncertainty(chances: Floats) -> Floats:
    """How likely the likelier answer is to be wrong."""
    return np.minimum(chances, 1 - chances)

"""The built-in judge: a small network, and guards against doing harm."""

from collections.abc import Sequence

import numpy as np

from purify.pipelines.document import Document
from purify.pipelines.local.arrays import Floats
from purify.pipelines.local.blas import one_thread
from purify.pipelines.local.features import Features
from purify.pipelines.local.guards import apply_guards
from purify.pipelines.local.model import Model, load_model
from purify.pipelines.local.sheets import measure, oversized
from purify.pipelines.settings import THRESHOLD
from purify.pipelines.verdict import NoVerdict, Verdict

_RULES = 1
"""Rises when the same model would give other verdicts, so that stored results are not reused."""
_FOREIGN_SHARE = 0.3
_SURE = 0.2
"""A chance nearer than this to 0 or 1 is not counted as doubt."""


class LocalJudge:
    """Holds no state, so threads may share one."""

    def __init__(self, student: str | Model | None = None, threshold: float | None = None) -> None:
        self.model = student if isinstance(student, Model) else load_model(student)
        default = 0.5 if self.model.taught else THRESHOLD
        self.threshold = default if threshold is None else threshold

    @property
    def fingerprint(self) -> str:
        return f"local:{_RULES}:{self.model.digest}:{self.threshold}"

    async def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return list(map(self.decide, documents, self.chances(documents)))

    def chances(self, documents: Sequence[Document]) -> list[Floats]:
        """How likely each line is to be junk: 0 if it is blank or guarded, NaN if unknowable."""
        found = [np.zeros(len(document.lines), np.float32) for document in documents]
        with one_thread():
            for stretch, features in measure(documents):
                places = features.places + stretch.origin
                own = (places >= stretch.start) & (places < stretch.end)
                found[stretch.document][places[own]] = self._of_sheet(features)[own]
        if self.model.guarded:
            for document, chances in zip(documents, found, strict=True):
                apply_guards(document, chances)
        return found

    def decide(self, document: Document, chances: Floats) -> Verdict:
        junk = np.flatnonzero(chances > self.threshold) + 1
        unsure = np.flatnonzero(uncertainty(chances) > _SURE).tolist()
        lines = document.lines
        return Verdict(
            dict.fromkeys(junk.tolist(), "local"),
            doubt=sum([len(lines[index]) for index in unsure]) / max(1, len(document.text)),
            oversized=oversized(document),
        )

    async def aclose(self) -> None:
        pass

    def _of_sheet(self, sheet: Features) -> Floats:
        chances = self.model.chances(sheet)
        foreign = np.count_nonzero(~self.model.knows_script.take(sheet.scripts))
        if foreign > _FOREIGN_SHARE * len(sheet.scripts):
            # Markup means the same in any script, so where it leaves no doubt it is believed.
            trusted = sheet.structure is not None and (chances > 0.9)
            if (sheet.masses * trusted).sum() > 0.95 * sheet.masses.sum():
                trusted = False
            return np.where(trusted, chances, np.float32(np.nan))
        return chances


def uncertainty(chances: Floats) -> Floats:
    """How likely the likelier answer is to be wrong."""
    return np.fmin(np.minimum(chances, 1 - chances), np.float32(0.5))

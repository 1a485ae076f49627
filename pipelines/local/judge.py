"""The built-in judge."""

from collections.abc import Sequence

import numpy as np

from purify.pipelines.document import Document
from purify.pipelines.local.arrays import Floats
from purify.pipelines.local.blas import one_thread
from purify.pipelines.local.model import load_model
from purify.pipelines.local.sheets import measure, oversized
from purify.pipelines.verdict import NoVerdict, Verdict


class LocalJudge:
    def __init__(self, student: str | None = None, threshold: float | None = None) -> None:
        self.model = load_model(student)
        self.threshold = 0.55 if threshold is None else threshold

    @property
    def fingerprint(self) -> str:
        return f"local:{self.model.digest}:{self.threshold}"

    async def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return list(map(self.decide, documents, self.chances(documents)))

    def chances(self, documents: Sequence[Document]) -> list[Floats]:
        found = [np.zeros(len(document.lines), np.float32) for document in documents]
        with one_thread():
            for stretch, features in measure(documents):
                places = features.places + stretch.origin
                own = (places >= stretch.start) & (places < stretch.end)
                found[stretch.document][places[own]] = self.model.chances(features)[own]
        return found

    def decide(self, document: Document, chances: Floats) -> Verdict:
        junk = np.flatnonzero(chances > self.threshold) + 1
        sizes = np.fromiter(map(len, document.lines), np.intp, len(chances))
        doubt = sizes[abs(chances - 0.5) < 0.3].sum() / max(1, len(document.text))
        return Verdict(
            dict.fromkeys(junk.tolist(), "local"), doubt=float(doubt), oversized=oversized(document)
        )

    async def aclose(self) -> None:
        pass

"""Judges as the built-in judge does, and then as each round of teaching has amended that."""

from dataclasses import dataclass, replace

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.windows import oversized
from purify.pipelines.judges.builtin.student.old_formats import OldModel, OldScorer
from purify.pipelines.judges.builtin.student.rounds import Round
from purify.pipelines.judges.builtin.student.traits import traits_of


@dataclass(frozen=True, eq=False)
class Student:
    """With nothing given, it is the built-in judge."""

    criteria: str | None = None
    rounds: tuple[Round, ...] = ()
    old_model: OldModel | None = None
    digest: str = ""
    """Of its file."""


class StudentJudge(BuiltinJudge):
    def __init__(
        self, student: Student, threshold: float | None = None, kind: str | None = None
    ) -> None:
        self._student = student
        self._old = student.old_model and OldScorer(student.old_model, threshold)
        super().__init__(self._old or PageScorer(threshold), kind)

    @property
    def fingerprint(self) -> str:
        return f"{super().fingerprint}:{self._student.digest}"

    def _verdict(self, document: Document) -> Verdict:
        if self._old and document.site:  # A site's template would undo an old student's lessons.
            document = replace(document, site=None)
        verdict = super()._verdict(document)
        if self._old and verdict.kind == "document":
            verdict = self._old.amend_document(document, verdict)
        if self._student.rounds and (traits := traits_of(document)):
            for each in self._student.rounds:
                verdict = each.amend(document, traits, verdict, self.pages.threshold)
            verdict = replace(verdict, oversized=oversized(document))
        return verdict

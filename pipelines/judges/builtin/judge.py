"""The built-in judge: the network for pages, and the text's own evidence for documents."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from purify.pipelines.core.document import Document, Survey
from purify.pipelines.core.verdict import NoVerdict, Verdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.records import with_surveys
from purify.pipelines.judges.builtin.documents.survey import survey_document, survey_of
from purify.pipelines.judges.builtin.kinds.classifier import PLAIN, kind_of, kinds_digest, page_odds
from purify.pipelines.judges.builtin.pages.guards import apply_guards
from purify.pipelines.judges.builtin.pages.judging import judge_page
from purify.pipelines.judges.builtin.pages.scorer import PageScorer

_RULES = 6
"""Rises when the same text would get another verdict, so that stored results are not reused."""
_PROVEN, _DOUBTFUL = 0.98, 0.3
"""The scores of a document's lines. The cascade asks about the doubtful ones."""


class BuiltinJudge(Judge):
    """Holds no state, so threads may share one."""

    def __init__(self, pages: PageScorer, kind: str | None = None) -> None:
        self.pages, self._kind = pages, kind

    @property
    def fingerprint(self) -> str:
        return f"{self.pages.fingerprint}:{self._kind or 'auto'}:{_RULES}:{kinds_digest()}"

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        return list(self.verdicts(documents))

    def verdicts(self, documents: Sequence[Document]) -> list[Verdict]:
        documents = with_surveys(documents, lambda one: kind_of(one, self._kind).name == "document")
        return list(map(self._verdict, documents))

    def _verdict(self, document: Document) -> Verdict:
        kind = kind_of(document, self._kind)
        if document.site:
            from purify.pipelines.judges.builtin.sites.correction import judge_in_site

            if verdict := judge_in_site(self.pages, document, document.site, kind):
                return verdict
        if kind.name == "page" and (
            verdict := judge_page(self.pages, document, kind, forced=self._kind == "page")
        ):
            return verdict
        survey = survey_of(document, kind.scan)
        if document.layout:
            from purify.pipelines.judges.builtin.layout import with_layout

            survey = with_layout(document, survey)
        return self._of_document(document, survey)

    def _of_document(self, document: Document, survey: Survey) -> Verdict:
        reasons = survey.reasons
        if not (reasons or survey.doubtful):
            return _untouched(document.line_count)
        scores = np.zeros(len(document.lines), np.float32)
        scores[np.array(survey.doubtful, np.intp) - 1] = _DOUBTFUL
        scores[np.fromiter(reasons, np.intp) - 1] = _PROVEN
        if not (document.layout and document.layout.boxes):  # In a PDF, code has headers too.
            apply_guards(document, scores)
        junk = (np.flatnonzero(scores > self.pages.threshold) + 1).tolist()
        unsure = sum(len(document.lines[number - 1]) for number in survey.doubtful)
        return Verdict(
            dict.fromkeys(junk, "local"),
            doubt=unsure / max(1, len(document.text)),
            scores=scores,
            kind="document",
            reasons={number: reasons[number] for number in junk if number in reasons},
        )


def survey_text(text: str, line_end: str, *, head: bool = True, foot: bool = True) -> Survey:
    """`head` and `foot` say whether `text` has the start and the end of the whole text."""
    scan = topics.scan(text, line_end)
    if page_odds(scan) > PLAIN:
        return Survey("page")
    return survey_document(scan, line_end, head=head, foot=foot)


@lru_cache(maxsize=64)
def _untouched(lines: int) -> Verdict:
    """The verdict that deletes nothing. It is shared, since most short records get it."""
    return Verdict(kind="document", scores=np.broadcast_to(np.float32(0), lines))

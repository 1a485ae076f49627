"""Joins the texts of one record, which were judged apart."""

from collections.abc import Sequence

from purify.pipelines.core.cuts import Cut, moved
from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.verdict import FREE, NoVerdict, Verdict


def join_parts(document: Document, results: Sequence[Purified | NoVerdict]) -> Purified | NoVerdict:
    """One failure fails the record."""
    usage = sum(((r if isinstance(r, NoVerdict) else r.verdict).usage for r in results), FREE)
    parts: list[Purified] = []
    for number, result in enumerate(results, 1):
        if isinstance(result, NoVerdict):
            return NoVerdict(f"in text field {number}: {result.reason}", usage)
        parts.append(result)
    deleted, reasons, cuts, above = dict[int, str](), dict[int, str](), list[Cut](), 0
    for part in parts:
        deleted |= {above + number: by for number, by in part.deleted.items()}
        reasons |= {above + number: why for number, why in part.reasons.items()}
        cuts += moved(part.cuts, above)
        above += part.document.line_count
    scores = None
    scored = [part.verdict.scores for part in parts if part.document.line_count]
    if scored and all(each is not None for each in scored):
        import numpy as np

        scores = np.concatenate([each for each in scored if each is not None])
    size = max(sum(part.document.size for part in parts), 1)
    verdict = Verdict(
        deleted,
        doubt=sum(part.verdict.doubt * part.document.size for part in parts) / size,
        oversized=sum(part.verdict.oversized for part in parts),
        usage=usage,
        scores=scores,
        kind=max(parts, key=lambda part: part.document.size).verdict.kind,
        reasons=reasons,
        unread=any(part.verdict.unread for part in parts),
        cuts=cuts,
    )
    return Purified(document, verdict, deleted, cuts)


def parts_of(documents: Sequence[Document]) -> list[Document]:
    """What a judge is given."""
    return [part for document in documents for part in document.parts or [document]]

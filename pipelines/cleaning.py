"""The heart of the product. The command, the workers and the assistant all come through here."""

from collections.abc import Iterator, Sequence
from itertools import islice

from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import Purified, merge
from purify.pipelines.core.parts import join_parts, parts_of
from purify.pipelines.core.seams import join_sections
from purify.pipelines.core.sections import is_long, sections_of
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.base import Judge

_SECTIONS_AT_ONCE = 64
"""So many keep an LLM busy. Other judges take one section at a time, which saves memory."""


def purify(documents: Sequence[Document], judge: Judge) -> list[Purified | NoVerdict]:
    if any(one.parts for one in documents):
        parts = iter(purify(parts_of(documents), judge))
        return [
            join_parts(one, list(islice(parts, len(one.parts)))) if one.parts else next(parts)
            for one in documents
        ]
    if any(map(is_long, documents)):
        short = iter(purify([one for one in documents if not is_long(one)], judge))
        return [
            join_sections(one, _judged_sections(one, judge)) if is_long(one) else next(short)
            for one in documents
        ]
    verdicts = judge.judge(documents) if documents else []
    return [
        verdict if isinstance(verdict, NoVerdict) else merge(document, verdict)
        for document, verdict in zip(documents, verdicts, strict=True)
    ]


def _judged_sections(
    document: Document, judge: Judge
) -> Iterator[tuple[Document, Purified | NoVerdict]]:
    """As a file with this text would be judged."""
    from purify.pipelines.judges.builtin.judge import survey_text

    sections = sections_of(document, survey_text)
    while some := list(islice(sections, _SECTIONS_AT_ONCE if judge.calls_model else 1)):
        yield from zip(some, purify(some, judge), strict=True)

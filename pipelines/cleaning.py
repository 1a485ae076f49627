"""The heart of the product. The command, the workers and the assistant all come through here."""

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import islice

from purify.pipelines.core.document import Document
from purify.pipelines.core.event_loop import compute
from purify.pipelines.core.merge import Purified, merge
from purify.pipelines.core.seams import Joined
from purify.pipelines.core.sections import is_long, sections_of
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.base import Judge

_SECTIONS_AT_ONCE = 64
"""For an LLM, which is kept busy so. Other judges take one at a time, which spares memory."""


async def purify(
    documents: Sequence[Document], judge: Judge, executor: Executor | None = None
) -> list[Purified | NoVerdict]:
    """A loop that has other work gives an `executor`, in which texts are cut and merged."""
    if any(map(is_long, documents)):
        short = iter(await purify([one for one in documents if not is_long(one)], judge, executor))
        return [
            await _in_sections(one, judge, executor) if is_long(one) else next(short)
            for one in documents
        ]
    verdicts = await judge.judge(documents) if documents else []
    merged = (
        verdict if isinstance(verdict, NoVerdict) else merge(document, verdict)
        for document, verdict in zip(documents, verdicts, strict=True)
    )
    return await compute(executor, lambda: list(merged))


async def _in_sections(
    document: Document, judge: Judge, executor: Executor | None
) -> Purified | NoVerdict:
    """As a file with this text would be judged."""
    from purify.pipelines.judges.builtin.judge import survey_text

    whole, sections = Joined(document), sections_of(document, survey_text)
    at_once = _SECTIONS_AT_ONCE if judge.calls_model else 1
    while some := await compute(executor, lambda: list(islice(sections, at_once))):
        for result in await purify(some, judge, executor):
            whole.add(result)
    return whole.result()

"""The heart of the product. The command, the workers and the assistant all come through here."""

from collections.abc import Sequence

from purify.pipelines.document import Document
from purify.pipelines.merge import Purified, merge
from purify.pipelines.verdict import Judge, NoVerdict


async def purify(documents: Sequence[Document], judge: Judge) -> list[Purified | NoVerdict]:
    verdicts = await judge.judge(documents)
    return [
        verdict if isinstance(verdict, NoVerdict) else merge(document, verdict)
        for document, verdict in zip(documents, verdicts, strict=True)
    ]

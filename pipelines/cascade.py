"""The built-in judge first, and the LLM for the lines that it is least sure of."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from purify.pipelines.document import Document
from purify.pipelines.llm.estimate import Estimate
from purify.pipelines.llm.judge import LlmJudge
from purify.pipelines.local.arrays import Floats
from purify.pipelines.local.judge import LocalJudge, uncertainty
from purify.pipelines.verdict import NoVerdict, Usage, Verdict

_WORTH_ASKING = 0.03
"""Lines less likely than this to be misjudged are not sent, however much of the share is left."""
# What a row of the prompt costs, in bytes of text.
_NUMBER_BYTES, _CONTEXT_MARK_BYTES, _CONTEXT_BYTES = 10, 6, 60


class Cascade:
    def __init__(self, local: LocalJudge, llm: LlmJudge, share: float) -> None:
        self._local, self._llm, self._share = local, llm, share

    @property
    def fingerprint(self) -> str:
        return f"cascade:{self._share}:{self._local.fingerprint}:{self._llm.fingerprint}"

    @property
    def spent(self) -> Usage:
        return self._llm.spent

    async def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        first, wanted = await asyncio.to_thread(self._first_look, documents)
        second = await self._llm.judge_lines(documents, wanted)
        return list(map(_joined, first, second, wanted))

    def estimate(self, documents: Sequence[Document]) -> Estimate:
        return self._llm.estimate(documents, self._first_look(documents)[1])

    async def aclose(self) -> None:
        await self._llm.aclose()

    def _first_look(self, documents: Sequence[Document]) -> tuple[list[Verdict], list[set[int]]]:
        chances = self._local.chances(documents)
        return (
            list(map(self._local.decide, documents, chances)),
            [least_sure(*pair, self._share) for pair in zip(documents, chances, strict=True)],
        )


def least_sure(document: Document, chances: Floats, share: float) -> set[int]:
    """The lines most worth asking about that, with their context, fit in `share` of the text.

    The share holds for each document, so that no verdict depends on the rest of the corpus.
    """
    places = np.flatnonzero([not line.isspace() for line in document.lines])
    sizes = np.array([len(document.lines[n].encode(errors="replace")) for n in places], int)
    doubts = uncertainty(chances[places])
    costs = sizes + _NUMBER_BYTES
    as_context = np.minimum(sizes, _CONTEXT_BYTES) + _CONTEXT_MARK_BYTES
    left = share * costs.sum()
    chosen, shown = np.zeros(len(places) + 2, bool), np.zeros(len(places) + 2, int)
    as_context = np.pad(as_context, 1)
    for row in np.argsort(-doubts * sizes / (costs + 20), kind="stable").tolist():
        if doubts[row] < _WORTH_ASKING:
            continue
        sides = [side for side in (row, row + 2) if not chosen[side] and not shown[side]]
        cost = costs[row] - shown[row + 1] + sum(as_context[side] for side in sides)
        if cost <= left:
            left -= cost
            chosen[row + 1] = True
            shown[sides] = as_context[sides]
    return set((places[chosen[1:-1]] + 1).tolist())


def _joined(first: Verdict, second: Verdict | NoVerdict, asked: set[int]) -> Verdict | NoVerdict:
    if isinstance(second, NoVerdict):
        return second
    deleted = {number: by for number, by in first.deleted.items() if number not in asked}
    return replace(
        first,
        deleted=deleted | dict(second.deleted),
        oversized=max(first.oversized, second.oversized),
        usage=second.usage,
    )

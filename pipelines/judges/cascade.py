"""The built-in judge first, and the LLM for the lines that it is least sure of."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import NoVerdict, Usage, Verdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.scorer import uncertainty
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.stats.cost import Estimate

_WORTH_ASKING = 0.03
"""Lines less likely than this to be misjudged are not sent, however much of the share is left."""
# What a row of the prompt costs, in bytes of text.
_NUMBER_BYTES, _CONTEXT_MARK_BYTES, _CONTEXT_BYTES = 5, 2, 60
_LEAST_CONTENT_BYTES = 500


class Cascade(Judge):
    calls_model = True

    def __init__(self, local: BuiltinJudge, llm: LlmJudge, share: float) -> None:
        self._local, self._llm, self._share = local, llm, share

    @property
    def fingerprint(self) -> str:
        return f"cascade:{self._share}:{self._local.fingerprint}:{self._llm.fingerprint}"

    @property
    def spent(self) -> Usage:
        return self._llm.spent

    def judge(self, documents: Sequence[Document]) -> list[Verdict | NoVerdict]:
        first, wanted = self._first_look(documents)
        second = self._llm.judge(documents, wanted)
        return list(map(_joined, first, second, wanted))

    def estimate(self, documents: Sequence[Document]) -> Estimate:
        return self._llm.estimate(documents, self._first_look(documents)[1])

    def close(self) -> None:
        self._llm.close()

    def _first_look(self, documents: Sequence[Document]) -> tuple[list[Verdict], list[set[int]]]:
        verdicts = self._local.verdicts(documents)
        chances = [verdict.scores for verdict in verdicts if verdict.scores is not None]
        return verdicts, least_sure(documents, chances, self._share)


def least_sure(
    documents: Sequence[Document], chances: Sequence[Floats], share: float
) -> list[set[int]]:
    """The lines most worth asking about that, with their context, fit in `share` of the text.

    The documents pool their shares, because most mistakes are in a few hard pages.
    """
    sizes = [np.array([_bytes(line) for line in document.lines], int) for document in documents]
    left = share * sum(size.sum() + _NUMBER_BYTES * np.count_nonzero(size) for size in sizes)
    candidates = []
    for index, (size, junk) in enumerate(zip(sizes, chances, strict=True)):
        # A mistake does more harm to a page with little content than to one with much.
        content = (size * (1 - junk)).sum() + _LEAST_CONTENT_BYTES
        doubts, places = uncertainty(junk), np.flatnonzero(size)
        worths = (doubts * size / (size + 4 * _NUMBER_BYTES) / content).tolist()
        rows = [-1, *places.tolist(), -1]
        candidates += [
            (
                -worths[rows[n]],
                index,
                rows[n],
                [side for side in (rows[n - 1], rows[n + 1]) if side >= 0],
            )
            for n in (np.flatnonzero(doubts[places] >= _WORTH_ASKING) + 1).tolist()
        ]
    wanted: list[set[int]] = [set() for _ in documents]
    paid: dict[tuple[int, int], int] = {}
    for _, index, line, sides in sorted(candidates):
        size = sizes[index]
        context = {
            (index, side): min(size[side], _CONTEXT_BYTES) + _CONTEXT_MARK_BYTES
            for side in sides
            if (index, side) not in paid
        }
        cost = size[line] + _NUMBER_BYTES - paid.get((index, line), 0) + sum(context.values())
        if cost <= left:
            left -= cost
            paid |= context
            paid[index, line] = size[line] + _NUMBER_BYTES
            wanted[index].add(line + 1)
    return wanted


def _bytes(line: str) -> int:
    return 0 if line.isspace() else len(line.encode(errors="replace"))


def _joined(first: Verdict, second: Verdict | NoVerdict, asked: set[int]) -> Verdict | NoVerdict:
    if isinstance(second, NoVerdict):
        return second
    deleted = {number: by for number, by in first.deleted.items() if number not in asked}
    return replace(
        first,
        deleted=deleted | dict(second.deleted),
        oversized=max(first.oversized, second.oversized),
        usage=second.usage,
        reasons={number: why for number, why in first.reasons.items() if number not in asked},
    )

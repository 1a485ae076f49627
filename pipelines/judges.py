"""Builds the judge that the settings ask for."""

from typing import TYPE_CHECKING

from purify.pipelines.settings import JudgeSettings
from purify.pipelines.verdict import Judge

if TYPE_CHECKING:
    from purify.pipelines.llm.ledger import Ledger


def make_judge(settings: JudgeSettings, ledger: "Ledger | None" = None) -> Judge:
    """`ledger` holds what runs share: verdicts, limits and spending. The default is this machine's.

    The imports are late, so that a run loads only the judge it uses.
    """
    if settings.chosen_judge() == "local":
        from purify.pipelines.local.judge import LocalJudge

        return LocalJudge(student=settings.student, threshold=settings.threshold)
    from purify.pipelines.llm.judge import LlmJudge

    return LlmJudge(settings.llm, criteria=settings.criteria, ledger=ledger)

"""Builds the judge that the settings ask for."""

import logging
from typing import TYPE_CHECKING

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.selectors import SelectorJudge
from purify.pipelines.options.judge import LLM_SHARE, JudgeSettings

if TYPE_CHECKING:
    from purify.pipelines.judges.builtin.judge import BuiltinJudge
    from purify.pipelines.judges.llm.ledger.base import Ledger

log = logging.getLogger(__name__)


def make_judge(settings: JudgeSettings, ledger: "Ledger | None" = None) -> Judge:
    """`ledger` holds what runs share: verdicts, limits and spending. The default is this machine's.

    The imports are late, so that a run loads only the judge it uses.
    """
    if plain := settings.plain_criteria:
        log.info("the criteria mean: %s", plain.meaning)
    settings = settings.with_criteria_as_rules()
    judge: Judge = SelectorJudge(_unruled(settings, ledger))
    if settings.trim:
        from purify.pipelines.judges.trimming.judge import TrimmingJudge

        judge = TrimmingJudge(judge)
    if settings.keep or settings.drop or settings.cut:
        from purify.pipelines.judges.rules import RuledJudge

        return RuledJudge(
            judge, settings.keep, settings.drop, settings.cut, bounded=settings.shared_machine
        )
    return judge


def _unruled(settings: JudgeSettings, ledger: "Ledger | None") -> Judge:
    name, criteria = settings.chosen_judge(), settings.criteria
    local = None
    if name == "rules":
        from purify.pipelines.judges.rules import NoJudge

        return NoJudge()
    if name != "llm":
        local, taught = _local(settings)
        if criteria and criteria.split() != (taught or "").split():
            if name == "local":
                known = f"for other criteria: {taught!r}" if taught else "without criteria"
                raise SettingsError(
                    f"the student was trained {known}. Leave out --criteria, or train another"
                )
            local = None  # It knows nothing of these criteria, so every line goes to the LLM.
        elif name == "local":
            return local
        criteria = criteria or taught

    from purify.pipelines.judges.llm.judge import LlmJudge

    llm = LlmJudge(
        settings.llm,
        criteria=criteria,
        only_criteria=settings.only_criteria,
        ledger=ledger,
        kind=settings.kind,
    )
    if local is None:
        return llm
    from purify.pipelines.judges.cascade import Cascade

    return Cascade(local, llm, LLM_SHARE if settings.llm_share is None else settings.llm_share)


def _local(settings: JudgeSettings) -> tuple["BuiltinJudge", str | None]:
    """The built-in judge or a student, and the criteria that it was taught."""
    from purify.pipelines.judges.builtin.judge import BuiltinJudge
    from purify.pipelines.judges.builtin.pages.scorer import PageScorer

    if not settings.student:
        return BuiltinJudge(PageScorer(settings.threshold), settings.kind), None
    from purify.pipelines.judges.builtin.student.file import load_student
    from purify.pipelines.judges.builtin.student.judge import StudentJudge

    student = load_student(settings.student)
    return StudentJudge(student, settings.threshold, settings.kind), student.criteria

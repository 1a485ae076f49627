"""Which judge decides, and by what rules."""

from dataclasses import dataclass, field
from typing import Literal

from purify.pipelines.errors import SettingsError
from purify.pipelines.llm.settings import LlmSettings

JudgeName = Literal["local", "llm", "cascade"]


@dataclass(frozen=True, kw_only=True)
class JudgeSettings:
    judge: JudgeName | None = None
    criteria: str | None = None
    student: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    threshold: float | None = None
    llm: LlmSettings = field(default_factory=LlmSettings)

    def chosen_judge(self) -> JudgeName:
        """The judge that these settings mean. Raises if they contradict each other."""
        judge = self.judge or ("llm" if self.llm.model and not self.student else "local")
        how = "name one with --model or PURIFY_MODEL, and set OPENAI_API_KEY or --base-url"
        if judge != "local" and not self.llm.model:
            raise SettingsError(f"the {judge} judge needs a model: {how}")
        if judge == "local" and self.criteria and not self.student:
            if self.llm.model:
                raise SettingsError("the local judge cannot follow criteria: use --judge llm")
            raise SettingsError(f"criteria need a model to read them: {how}")
        return judge

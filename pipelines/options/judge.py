"""Which judge decides, and by what rules."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.criteria import PlainCriteria, read_criteria
from purify.pipelines.options.fields import check, option
from purify.pipelines.options.llm import LlmSettings

THRESHOLD = 0.6
"""The built-in judge deletes a line that is more likely than this to be junk."""
LLM_SHARE = 0.28
WITHOUT_MODEL = (
    """A quoted text needs none, as in "delete lines that contain 'ad'", nor does --drop"""
)


class JudgeTraits(NamedTuple):
    label: str
    calls_model: bool
    takes: tuple[str, ...]
    """Those options that only some judges have a use for."""


JUDGES = {
    "local": JudgeTraits(
        "Built-in: free, takes only literal criteria", False, ("student", "threshold", "kind")
    ),
    "llm": JudgeTraits("The model", True, ("kind",)),
    "cascade": JudgeTraits(
        "Built-in, then the model where unsure",
        True,
        ("student", "threshold", "llm_share", "kind"),
    ),
    "rules": JudgeTraits("Only your patterns and repeated lines", False, ()),
}


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    criteria: str | None = option(
        None,
        "Criteria",
        "What to delete or keep, in your words. Naming a quoted text needs no model.",
        metavar="TEXT",
        longest=8000,
    )
    only_criteria: bool = option(
        False, "Apply only the criteria", "Apply the criteria alone, and not the general rule."
    )
    judge: str | None = option(
        None,
        "Judge",
        "Who decides. `rules` uses no model at all: only keep, drop and repeated lines.",
        unset="llm if a model is named, else local",
        choices={name: traits.label for name, traits in JUDGES.items()},
    )
    kind: str | None = option(
        None,
        "Kind of text",
        "Of a web page only the main content is kept. A document, such as a book, a PDF's text or "
        "a log, loses only what is proven junk.",
        unset="auto",
        choices={"auto": "Decide for each text", "page": "Web pages", "document": "Documents"},
    )
    no_sites: bool = option(
        False,
        "Take each page alone",
        "Judge each page alone, with no evidence from the other pages of its site.",
    )
    student: str | None = option(
        None, "Student", "A model from `purify train`, as the local judge.", metavar="PATH"
    )
    threshold: float | None = option(
        None,
        "Threshold",
        "The local judge deletes lines more likely than this to be junk. Higher keeps more.",
        unset=f"{THRESHOLD}, and more on a doubtful page",
        metavar="P",
        least=0,
        most=1,
    )
    llm_share: float | None = option(
        None,
        "The model's share",
        "The most of the text that the cascade sends to the model.",
        unset=str(LLM_SHARE),
        metavar="SHARE",
        least=0,
        most=1,
    )
    keep: tuple[str, ...] = option(
        (),
        "Always keep",
        "Keep the lines that match this regular expression, whatever else is said.",
        metavar="REGEX",
        longest=2000,
    )
    drop: tuple[str, ...] = option(
        (),
        "Always delete",
        "Delete the lines that match this regular expression, whatever the judge says.",
        metavar="REGEX",
        longest=2000,
    )
    cut: tuple[str, ...] = option(
        (),
        "Cut from inside lines",
        "Delete the text that matches this regular expression, and keep the rest of its line.",
        metavar="REGEX",
        longest=2000,
    )
    trim: bool = option(
        False,
        "Cut the ads that are glued into lines",
        "Find the ads that novel sites glue into lines, and cut them.",
    )

    def learns_sites(self, judge: str | None) -> bool:
        """`judge` is the one that was chosen."""
        return judge in ("local", "cascade") and not self.no_sites and self.kind != "document"

    @property
    def plain_criteria(self) -> PlainCriteria | None:
        """What the criteria mean, if that needs no model."""
        criteria = (self.criteria or "").strip()
        return read_criteria(criteria, alone=self.only_criteria) if criteria else None


@dataclass(frozen=True, kw_only=True)
class JudgeSettings(JudgeOptions):
    """The user's options, with what the machine that runs them adds."""

    llm: LlmSettings = field(default_factory=LlmSettings)
    shared_machine: bool = False
    """Others' work runs here too, so the patterns are held to a time that fits the text."""

    def __post_init__(self) -> None:
        check(self, JudgeOptions)

    def with_criteria_as_rules(self) -> Self:
        """The same settings, with patterns in the place of criteria that need no model."""
        if not (plain := self.plain_criteria):
            return self
        keep, drop = self.keep + plain.keep, self.drop + plain.drop
        ruled = replace(self, criteria=None, only_criteria=False, keep=keep, drop=drop)
        if plain.general_rule:
            return ruled
        unused: dict[str, Any] = {name: None for each in JUDGES.values() for name in each.takes}
        return replace(ruled, judge="rules", **unused)

    def chosen_judge(self) -> str:
        """The judge that these settings mean. Raises if they contradict each other."""
        if plain := self.plain_criteria:
            if self.judge == "rules" and plain.general_rule and not (plain.keep or plain.drop):
                raise SettingsError("the rules judge cannot tell the main content: leave it out")
            return self.with_criteria_as_rules().chosen_judge()
        if self.only_criteria and not (self.criteria or "").strip():
            raise SettingsError("--only-criteria needs criteria")
        if self.only_criteria and self.student:
            raise SettingsError("a student also follows the general rule: drop --only-criteria")
        judge = self.judge or ("llm" if self.llm.model and not self.student else "local")
        traits = JUDGES[judge]
        how = "name one with --model or PURIFY_MODEL, and set OPENAI_API_KEY or --base-url"
        if traits.calls_model and not self.llm.model:
            raise SettingsError(f"the {judge} judge needs a model: {how}")
        if self.criteria and not traits.calls_model and not self.student:
            if self.llm.model:
                raise SettingsError(f"the {judge} judge cannot follow criteria: use --judge llm")
            raise SettingsError(f"these criteria need a model to read them: {how}. {WITHOUT_MODEL}")
        for name in dict.fromkeys(name for each in JUDGES.values() for name in each.takes):
            if getattr(self, name) not in (None, "", "auto") and name not in traits.takes:
                others = " or ".join(other for other, each in JUDGES.items() if name in each.takes)
                raise SettingsError(
                    f"--{name.replace('_', '-')} has no effect on the {judge} judge: "
                    f"it is for --judge {others}"
                )
        if self.keep or self.drop or self.cut:
            from purify.pipelines.options.patterns import compile_patterns

            compile_patterns("--keep", self.keep, bounded=self.shared_machine)
            compile_patterns("--drop", self.drop, bounded=self.shared_machine)
            compile_patterns("--cut", self.cut, bounded=self.shared_machine)
        return judge

"""What judging would cost, in money and time."""

import math
from dataclasses import astuple, dataclass

from purify.pipelines.core.money import in_dollars
from purify.pipelines.core.times import span
from purify.pipelines.options.llm import DEFAULT_BUDGET, USED_SHARE, LlmSettings

# Guesses, since only a run can measure these.
_SECONDS_A_REQUEST, _REPLY_TOKENS_A_SECOND = 1.0, 60


@dataclass(frozen=True)
class Estimate:
    documents: int = 0
    windows: int = 0
    stored: int = 0
    """Windows that cost nothing: their verdicts are stored, or they repeat another."""
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = 0.0
    """None if the model's price is unknown."""
    repeated: int = 0
    """Those of `stored` that repeat another window."""

    def __add__(self, other: "Estimate") -> "Estimate":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Estimate(*(None if None in pair else sum(pair) for pair in pairs))  # type: ignore[arg-type]

    def seconds(self, settings: LlmSettings) -> float:
        if not self.requests:
            return 0
        each = _SECONDS_A_REQUEST + self.completion_tokens / self.requests / _REPLY_TOKENS_A_SECOND
        minutes = max(
            self.requests / (settings.rpm or math.inf),
            (self.prompt_tokens + self.completion_tokens) / (settings.tpm or math.inf),
        )
        return max(
            math.ceil(self.requests / settings.concurrency) * each, 60 * minutes / USED_SHARE
        )

    def describe(self, settings: LlmSettings) -> str:
        if self.dollars is None:
            cost = f"unknown: there is no price for {settings.model}, so give --price IN,OUT"
        else:
            cost = f"about {in_dollars(self.dollars)}"
            budget = DEFAULT_BUDGET if settings.budget is None else settings.budget
            if self.dollars > budget:
                cost += f", which is over the budget of {in_dollars(budget)}"
        time = "up to 24 hours" if settings.batch else f"about {span(self.seconds(settings))}"
        rows = {
            "documents": f"{self.documents:,}",
            "windows": f"{self.windows:,} ({self.stored:,} stored or repeated)",
            "requests": f"{self.requests:,}",
            "prompt tokens": f"{self.prompt_tokens:,}",
            "reply tokens": f"about {self.completion_tokens:,}",
            "dollars": cost,
            "time": time,
        }
        return "\n".join(f"{name + ':':15}{value}" for name, value in rows.items())

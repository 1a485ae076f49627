"""Which model is asked, and how. Importing this loads no client."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LlmSettings:
    model: str | None = None
    base_url: str | None = None
    window_tokens: int = 4000
    concurrency: int = 32
    budget: float | None = None

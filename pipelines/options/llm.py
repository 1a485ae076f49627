"""Which model is asked, and how. Importing this loads no client."""

import math
import os
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Annotated, Any

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.fields import variable_of

REPLY_SHAPES = ("auto", "free", "schema", "grammar", "regex")
DEFAULT_BUDGET = 10.0
NO_CAP = math.inf
"""The budget `none`."""
USED_SHARE = 0.98
"""The share of a rate limit that is used. The rest allows for requests that bunch up in transit."""


@dataclass(frozen=True, kw_only=True)
class LlmSettings:
    """Plain data that survives JSON. The API key is never here: it is read from the environment."""

    model: str | None = None
    base_url: str | None = None
    window_tokens: int = 4000
    concurrency: int = 32
    timeout: float = 180.0
    budget: float | None = None
    """In dollars, or NO_CAP. None if it was not given: `prices.cap` says what holds then."""
    price: tuple[float, float] | None = None
    """Dollars for a million tokens, in and out."""
    rpm: int | None = None
    tpm: int | None = None
    batch: bool = False
    cache: bool = True
    share: bool = False
    abridge: bool = True
    reply_shape: str = "auto"
    extra_body: dict[str, Any] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        for name in ("window_tokens", "concurrency", "timeout", "rpm", "tpm"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise SettingsError(f"--{name.replace('_', '-')} must be above 0, not {value}")
        if self.budget is not None and not self.budget >= 0:
            raise SettingsError(f"--budget must be dollars, 0 or more, or none, not {self.budget}")
        if self.price is not None:
            if len(self.price) != 2 or not all(0 <= part < math.inf for part in self.price):
                raise SettingsError("--price must be two amounts, 0 or more, such as 0.15,0.60")
            object.__setattr__(self, "price", tuple(self.price))
        if self.reply_shape not in REPLY_SHAPES:
            raise SettingsError(f"--reply-shape must be one of {', '.join(REPLY_SHAPES)}")
        if self.extra_body is not None and not isinstance(self.extra_body, dict):
            raise SettingsError('--extra-body must be a JSON object, such as {"seed": 1}')
        if taken := sorted({"model", "messages", "stream", "n"} & set(self.extra_body or ())):
            raise SettingsError(f"--extra-body cannot set {', '.join(taken)}")

    @property
    def max_inflight_bytes(self) -> int:
        """How much unfinished text keeps every request slot busy, with one more waiting."""
        most = 128 << 20
        live = max(16 * self.concurrency * self.window_tokens, 4 << 20)
        return most if self.batch else min(live, most)

    @classmethod
    def from_environment(cls, **given: Any) -> "LlmSettings":
        """The settings that the variables name, overridden by each of `given` that is not None."""
        values = {name: value for name, value in given.items() if value is not None}
        if isinstance(values.get("budget"), str):
            values["budget"] = read_budget(values["budget"])
        present = tuple(os.environ.get(variable_of(each.name)) for each in fields(cls))
        return cls(**_variables(present) | values)


@lru_cache(maxsize=1)
def _variables(present: tuple[str | None, ...]) -> dict[str, Any]:
    """Cached, since parsing the variables takes longer than cleaning one short text."""
    if not any(present):
        return {}
    from pydantic import BeforeValidator, Field, Json

    from purify.pipelines.options.environment import read_variables

    return read_variables(
        LlmSettings,
        base_url=(str | None, Field(None, validation_alias=variable_of("base_url"))),
        price=(Annotated[Any, BeforeValidator(read_price)], Field(None, validate_default=False)),
        budget=(Annotated[Any, BeforeValidator(read_budget)], Field(None, validate_default=False)),
        extra_body=(Annotated[Any, Json] | None, None),
    )


def read_budget(text: str) -> float:
    try:
        return NO_CAP if text.strip().lower() == "none" else float(text)
    except ValueError:
        raise SettingsError(f"--budget must be dollars, 0 or more, or none, not {text!r}") from None


def read_price(text: str) -> tuple[float, ...]:
    return tuple(float(part) for part in text.split(","))

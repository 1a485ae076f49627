"""How an option is declared. Each entry point makes its own flag, field or control from that."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, get_args, get_origin

from purify.pipelines.core.errors import SettingsError

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True, kw_only=True)
class Option:
    label: str
    """What a web page calls it."""
    help: str
    unset: str = ""
    """What happens if it is not given, in a few words."""
    metavar: str | None = None
    choices: Mapping[str, str] | None = None
    """Each with what a web page calls it."""
    least: float = -math.inf
    most: float = math.inf
    longest: int = 500
    """The most characters that the service takes."""
    # The field's own name and annotation give these.
    name: str = ""
    default: Any = None
    type: Any = str
    repeatable: bool = False

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def is_switch(self) -> bool:
        return self.type is bool

    @property
    def is_number(self) -> bool:
        return self.type in (int, float)

    @property
    def description(self) -> str:
        return f"{self.help}  [default: {self.unset}]" if self.unset else self.help

    def checked(self, value: Any) -> Any:
        """The value as the model holds it. Raises SettingsError."""
        if value is None:
            return self.default
        if not self.repeatable:
            return self._one(value)
        several = isinstance(value, list | tuple | set | frozenset)
        return tuple(map(self._one, value if several else [value]))

    def _one(self, value: Any) -> Any:
        if not isinstance(value, {int: Integral, float: Real}.get(self.type, self.type)):
            raise SettingsError(f"{self.flag} must be {_TYPE_NAMES[self.type]}, not {value!r}")
        if self.choices and value not in self.choices:
            known = ", ".join(self.choices)
            raise SettingsError(f"{self.flag} must be one of {known}, not {value!r}")
        if self.is_number and not self.least <= value <= self.most:
            span = f"from {self.least} to {self.most}"
            span = f"{self.least} or more" if self.most == math.inf else span
            raise SettingsError(f"{self.flag} must be {span}, not {value}")
        return self.type(value)


def option(default: Any, label: str, help: str, **details: Any) -> Any:
    """A field of a dataclass. `details` are those of `Option`."""
    declared = Option(default=default, label=label, help=help, **details)
    return dataclasses.field(default=default, metadata={"option": declared})


@cache
def options_of(model: Any) -> tuple[Option, ...]:
    return tuple(
        replace(
            field.metadata["option"],
            name=field.name,
            type=(get_args(field.type) or [field.type])[0],
            repeatable=get_origin(field.type) is tuple,
        )
        for field in dataclasses.fields(model)
        if "option" in field.metadata
    )


def values_of(given: Any, model: Any) -> dict[str, Any]:
    """What `given` holds for each option of `model`."""
    return {each.name: getattr(given, each.name) for each in options_of(model)}


def check(given: Any, model: Any) -> None:
    """For a frozen dataclass's `__post_init__`."""
    for each in options_of(model):
        if (value := getattr(given, each.name)) is not each.default:
            object.__setattr__(given, each.name, each.checked(value))


def variable_of(name: str) -> str:
    return "OPENAI_BASE_URL" if name == "base_url" else f"PURIFY_{name.upper()}"

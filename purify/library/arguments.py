"""The options of a run, as keyword arguments."""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.mentions import reword
from purify.pipelines.options.model import OPTIONS, Options

Function = TypeVar("Function", bound=Callable[..., Any])

_LLM_NAMES = [each.name for each in dataclasses.fields(LlmSettings)]
_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
_DEFAULTS = {each.name: each.default for each in OPTIONS} | dict.fromkeys(_LLM_NAMES)


def takes_options(function: Function) -> Function:
    """Show each option in the signature in place of `**options`, for `help` and notebooks."""
    signature = inspect.signature(function)
    own = {name: each for name, each in signature.parameters.items() if name != "options"}
    added = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in _DEFAULTS.items()
        if name not in own
    )
    function.__signature__ = signature.replace(parameters=[*own.values(), *added])  # type: ignore[attr-defined]
    return function


def in_keywords(message: str) -> str:
    """`use --judge llm` becomes `use judge='llm'`."""

    def keyword(name: str, values: list[str]) -> str | None:
        shown = " or ".join(each if each.isdigit() else repr(each) for each in values)
        if name not in _DEFAULTS:
            return None
        return f"{name}={'True' if _DEFAULTS[name] is False else shown}"

    return reword(message, keyword, keep_variables=True)


@contextmanager
def errors_in_keywords() -> Iterator[None]:
    try:
        yield
    except PurifyError as error:
        error.args = (in_keywords(str(error)),)
        raise


@errors_in_keywords()
def read_options(**given: Any) -> tuple[Options, JudgeSettings]:
    """The LLM's settings that are not given come from the environment."""
    if unknown := given.keys() - _DEFAULTS.keys():
        raise TypeError(f"there is no option {min(unknown)!r}: choose from {', '.join(_DEFAULTS)}")
    if given.get("student") is not None:
        given["student"] = os.fspath(given["student"])
    for name in given.keys() & {"keep", "cut", "drop"}:
        given[name] = _as_source(given[name])
    llm = LlmSettings.from_environment(**{name: given.pop(name, None) for name in _LLM_NAMES})
    options = Options(**given)
    settings = options.judge_settings(llm=llm)
    settings.chosen_judge()
    return options, settings


def _as_source(given: Any) -> Any:
    """Options are plain data, so a compiled pattern becomes its source, with its flags inline."""
    if isinstance(given, list | tuple | set | frozenset):
        return [_as_source(each) for each in given]
    if not (isinstance(given, re.Pattern) and isinstance(given.pattern, str)):
        return given
    letters = "".join(letter for letter, flag in _FLAGS.items() if given.flags & flag)
    return f"(?{letters}){given.pattern}" if letters else given.pattern

"""The options of a run, as flags."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import click

from purify.cli.options.llm import LLM_OPTIONS, take_llm_settings
from purify.pipelines.options.corpus import Limits
from purify.pipelines.options.fields import options_of
from purify.pipelines.options.judge import JudgeOptions, JudgeSettings
from purify.pipelines.options.model import Options

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_LIMITS = {
    "record_mb": "The largest record or page, in MB.",
    "line_mb": "The longest line of a text file, in MB.",
    "depth": "The deepest nesting of JSON.",
    "expansion": "How many times its size a compressed file may unpack to, beyond 128 MB.",
}


def flags_of(model: Any) -> list[Decorator]:
    """One that is not given has the value None, or () if it is repeatable."""
    return [
        click.option(each.flag, is_flag=True, default=None, help=each.description)
        if each.is_switch
        else click.option(
            each.flag,
            type=click.Choice(list(each.choices)) if each.choices else each.type,
            multiple=each.repeatable,
            metavar=each.metavar,
            help=each.description,
        )
        for each in options_of(model)
    ]


def with_flags(flags: Sequence[Decorator]) -> Decorator:
    return lambda command: functools.reduce(lambda done, add: add(done), reversed(flags), command)


def _take(flags: dict[str, Any], model: Any) -> dict[str, Any]:
    return {each.name: flags.pop(each.name) for each in options_of(model)}


def _as_one(name: str, flags: Sequence[Decorator], take: Callable[[dict[str, Any]], Any]) -> Any:
    """A decorator that adds the flags, and passes what `take` makes of them as `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            value = take(given)
            command(**given, **{name: value})

        return with_flags(flags)(gathering)

    return decorate


run_options: Decorator = _as_one(
    "options", flags_of(Options), lambda given: Options(**_take(given, Options))
)
llm_options: Decorator = _as_one("llm", LLM_OPTIONS, take_llm_settings)
judge_options: Decorator = _as_one(
    "settings",
    [*flags_of(JudgeOptions), *LLM_OPTIONS],
    lambda given: JudgeSettings(**_take(given, JudgeOptions), llm=take_llm_settings(given)),
)
limit_options: Decorator = _as_one(
    "limits",
    [
        click.option(
            f"--max-{name.replace('_', '-')}",
            type=click.IntRange(min=1),
            metavar="N",
            default=getattr(Limits, name),
            envvar=f"PURIFY_MAX_{name.upper()}",
            show_default=True,
            help=help,
        )
        for name, help in _LIMITS.items()
    ],
    lambda given: Limits(**{name: given.pop(f"max_{name}") for name in _LIMITS}),
)

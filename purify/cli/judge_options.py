"""The flags that choose the judge, shared by the commands that judge."""

import functools
from collections.abc import Callable
from typing import Any

import click

from purify.cli.llm_options import LLM_OPTIONS, take_llm_settings
from purify.pipelines.settings import JudgeSettings

_OPTIONS = [
    click.option("--criteria", metavar="TEXT", help="What to delete or keep, in your words."),
    click.option(
        "--judge",
        type=click.Choice(["local", "llm", "cascade"]),
        help="Who decides.  [default: llm if a model is named, else local]",
    ),
    *LLM_OPTIONS,
]


def judge_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, and pass them to the command as one argument, `settings`."""

    @functools.wraps(command)
    def with_settings(**flags: Any) -> None:
        settings = JudgeSettings(
            judge=flags.pop("judge"), criteria=flags.pop("criteria"), llm=take_llm_settings(flags)
        )
        command(settings=settings, **flags)

    decorated: Callable[..., None] = with_settings
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated

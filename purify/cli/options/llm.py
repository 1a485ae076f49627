"""The flags that say which model is asked, and how."""

import dataclasses
import json
from collections.abc import Callable
from typing import Any

import click

from purify.pipelines.options.fields import variable_of
from purify.pipelines.options.llm import (
    DEFAULT_BUDGET,
    REPLY_SHAPES,
    LlmSettings,
    read_budget,
    read_price,
)

_DEFAULTS = dataclasses.asdict(LlmSettings())


def _option(flag: str, help: str, **details: Any) -> Callable[[Any], Any]:
    name = flag.partition("/")[0].removeprefix("--").replace("-", "_")
    return click.option(
        flag,
        default=_DEFAULTS[name],
        show_default=True,
        envvar=variable_of(name),
        show_envvar=True,
        help=help,
        **details,
    )


LLM_OPTIONS = [
    _option("--model", "The LLM that judges.", metavar="NAME"),
    _option("--base-url", "Its server, if that is not OpenAI.", metavar="URL"),
    _option("--window-tokens", "The largest prompt, instructions included.", metavar="N"),
    _option("--concurrency", "The most requests in flight.", metavar="N"),
    _option("--timeout", "The longest wait for one reply.", metavar="SECONDS"),
    _option(
        "--budget",
        f"Pause before spending more than this: {DEFAULT_BUDGET:g} unless given, if the price "
        "is known. none sets no cap.",
        metavar="USD",
        type=read_budget,
    ),
    _option("--price", "Dollars for a million tokens.", metavar="IN,OUT", type=read_price),
    _option("--rpm", "Requests a minute, over all processes.", metavar="N", type=int),
    _option("--tpm", "Tokens a minute, over all processes.", metavar="N", type=int),
    _option("--batch/--no-batch", "Use the provider's Batch API: cheaper, within 24 hours."),
    _option("--cache/--no-cache", "Store verdicts, and reuse those of earlier runs."),
    _option("--share/--no-share", "Let short documents share a request: for text that you trust."),
    _option("--abridge/--no-abridge", "Without criteria, send only the ends of long lines."),
    _option("--reply-shape", "How the server constrains replies.", type=click.Choice(REPLY_SHAPES)),
    _option("--extra-body", "More fields for each request.", metavar="JSON", type=json.loads),
]


def take_llm_settings(flags: dict[str, Any]) -> LlmSettings:
    """Remove the values of LLM_OPTIONS from `flags`, and return what they mean."""
    return LlmSettings(**{name: flags.pop(name) for name in _DEFAULTS})

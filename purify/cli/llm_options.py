"""The flags that say which model is asked, and how."""

from typing import Any

import click

from purify.pipelines.llm.settings import LlmSettings

LLM_OPTIONS = [
    click.option("--model", envvar="PURIFY_MODEL", metavar="NAME", help="The LLM that judges."),
    click.option("--base-url", envvar="OPENAI_BASE_URL", metavar="URL", help="Its server."),
]


def take_llm_settings(flags: dict[str, Any]) -> LlmSettings:
    """Remove the values of LLM_OPTIONS from `flags`, and return what they mean."""
    return LlmSettings(model=flags.pop("model"), base_url=flags.pop("base_url"))

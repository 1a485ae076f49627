"""Rewords messages for the pages, which have controls where the command has flags."""

from collections.abc import AsyncIterator
from dataclasses import fields

from fastapi.exceptions import RequestValidationError

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.options.fields import variable_of
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.mentions import reword
from purify.pipelines.options.model import OPTIONS
from purify.workers.settings import ServiceSettings

_CONTROLS = {each.name: each for each in OPTIONS}
_LABELS = {each.name: each.label for each in OPTIONS} | {"budget": "Budget in US dollars"}
_VARIABLES = ServiceSettings.variables() | {
    each.name: variable_of(each.name) for each in fields(LlmSettings)
}
"""The operator's settings, for which the pages have no control."""


def in_page_terms(message: str) -> str:
    """`use --quoting none` becomes `use “Quotes in CSV and TSV” set to “Quotes are plain text”`."""
    return reword(message, _control_for)


async def reword_refusals() -> AsyncIterator[None]:
    """A dependency of every route of the pages."""
    try:
        yield
    except PurifyError as error:
        error.args = (in_page_terms(str(error)),)
        raise
    except RequestValidationError as error:
        causes = [cause | {"loc": _control_at(cause["loc"])} for cause in error.errors()]
        raise RequestValidationError(causes) from None


def _control_for(name: str, values: list[str]) -> str | None:
    if name not in _CONTROLS:
        return f"the service’s {_VARIABLES[name]}" if name in _VARIABLES else None
    label, choices = _LABELS[name], _CONTROLS[name].choices or {}
    if not values:
        return f"“{label}”"
    shown = (f"“{choices[each].partition(':')[0]}”" if each in choices else each for each in values)
    return f"“{label}” set to {' or '.join(shown)}"


def _control_at(place: tuple[str | int, ...]) -> tuple[str | int, ...]:
    return next(((f"“{_LABELS[str(each)]}”",) for each in place if each in _LABELS), place)

"""Turns templates into responses."""

from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment

from purify.pipelines.core.times import ago, span
from purify.pipelines.options.corpus import FormatOptions
from purify.pipelines.options.fields import Option, options_of
from purify.pipelines.options.judge import JUDGES
from purify.pipelines.options.model import OPTIONS
from purify.pipelines.stats.counts import describe_counts
from purify.pipelines.stats.report.templating import make_environment, to_text
from purify.pipelines.teaching.checking.report import MEANINGS
from purify.workers.assistant.tools import TOOLS
from purify.workers.web.markdown import markdown
from purify.workers.web.wording import in_page_terms


@cache
def environment() -> Environment:
    made = make_environment("purify.workers.web.templates")
    made.filters.update(
        ago=ago, span=span, doing=_doing, amount=_amount, markdown=markdown, sentence=_sentence
    )
    made.filters.update(in_page_terms=in_page_terms, further_counts=_further_counts)
    made.globals["options"] = {each.name: each for each in OPTIONS}
    made.globals["check_meanings"] = MEANINGS
    made.globals["option_groups"] = _option_groups()
    made.globals["judges_taking"] = {
        option.name: [name for name, each in JUDGES.items() if option.name in each.takes]
        for option in OPTIONS
    }
    made.globals["paid_judges"] = [name for name, each in JUDGES.items() if each.calls_model]
    return made


def page(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(to_text(environment().get_template(template).render(values)))


def fragment(template: str, macro: str, *arguments: Any) -> str:
    return to_text(str(getattr(environment().get_template(template).module, macro)(*arguments)))


def _option_groups() -> dict[str, list[Option]]:
    """What "More settings" holds. The model lists the options for reading before the others."""
    formats = list(options_of(FormatOptions))
    writing = next(n for n, each in enumerate(formats) if each.name == "output_format")
    elsewhere = {"criteria", "judge", "student", *(each.name for each in formats)}
    return {
        "What to delete": [each for each in OPTIONS if each.name not in elsewhere],
        "Reading": formats[:writing],
        "Writing": formats[writing:],
    }


def _amount(given: float | str) -> str:
    """As a person would type it."""
    return given if isinstance(given, str) else f"{given:.10f}".rstrip("0").rstrip(".")


def _doing(tool: str) -> str:
    return TOOLS[tool].doing if tool in TOOLS else "Working"


def _further_counts(counts: Any) -> dict[str, str]:
    return {label: in_page_terms(words) for label, words in describe_counts(dict(counts)).items()}


def _sentence(reason: str) -> str:
    """Reasons are written to follow a colon. One that opens with a file's name keeps its case."""
    reason = in_page_terms(reason)
    return reason[:1].upper() + reason[1:] if reason.partition(" ")[0].isalpha() else reason

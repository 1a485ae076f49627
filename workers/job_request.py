"""What a caller may choose about a job. The LLM's name and address are the operator's."""

import dataclasses
import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    WrapValidator,
    create_model,
)

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.options.corpus import CorpusOptions, Limits
from purify.pipelines.options.fields import Option, values_of
from purify.pipelines.options.judge import JUDGES, WITHOUT_MODEL, JudgeSettings
from purify.pipelines.options.llm import NO_CAP
from purify.pipelines.options.model import OPTIONS, Options
from purify.workers.settings import ServiceSettings

_MOST_REPEATS = 100


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def _read_budget(given: Any, as_dollars: Callable[[Any], float]) -> float:
    return NO_CAP if given == "none" else as_dollars(given)


Text = Annotated[str, AfterValidator(_without_nul)]
Dollars = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False),
    WrapValidator(_read_budget),
    PlainSerializer(lambda dollars: "none" if dollars == NO_CAP else dollars),
    WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"const": "none"}]}),
]
"""A budget. JSON has no infinity, so there it is `none`."""


def _listed(given: Any) -> Any:
    """Stored jobs have a text or null for `text_field`."""
    return [given] if isinstance(given, str) else () if given is None else given


def _field(option: Option) -> Any:
    kind: Any = option.type
    if option.choices:
        kind = Literal[*option.choices]
    elif kind is str:
        kind = Annotated[Text, Field(max_length=option.longest)]
    elif kind is not bool:
        bounds: Any = {"ge": option.least, "le": min(option.most, 2**31)}
        kind = Annotated[kind, Field(**{k: v for k, v in bounds.items() if math.isfinite(v)})]
    if option.repeatable:
        kind = Annotated[
            tuple[kind, ...], Field(max_length=_MOST_REPEATS), BeforeValidator(_listed)
        ]
    elif option.default is None:
        kind |= None
    return kind, Field(option.default, description=option.description)


if TYPE_CHECKING:

    class _Options(BaseModel):
        """The fields that the service reads by name."""

        criteria: str | None = None
        only_criteria: bool = False
        judge: str | None = None
        keep: tuple[str, ...] = ()
        drop: tuple[str, ...] = ()
        drop_repeated: int | None = None
else:
    _Options = create_model("Options", **{each.name: _field(each) for each in OPTIONS})


class JobRequest(_Options):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    student: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    """An id from `POST /api/students`."""
    budget: Dollars | None = None
    """In US dollars, or `none`. The job pauses there. Jobs of one batch share one budget."""
    budget_group: Text | None = Field(default=None, min_length=1, max_length=100)
    """Your uploads that give the same word here share one budget, in whatever batch they are."""
    index: bool = True
    """Whether search can find the purified text."""
    destination: Text | None = Field(default=None, max_length=1000)
    """An `s3://` prefix that the output is written to. The operator must have listed it."""
    store: bool = False
    """With a destination, also keep the job for review, search and download."""
    webhook_url: Text | None = Field(default=None, max_length=2000)
    """Called when the job ends. The operator must have listed its host."""
    webhook_secret: Text | None = Field(default=None, min_length=16, max_length=200)
    """Signs the webhook."""

    @property
    def options(self) -> Options:
        return Options(**values_of(self, Options))

    @property
    def calls_model(self) -> bool:
        """Of a resolved request."""
        return self.judge is not None and JUDGES[self.judge].calls_model

    def resolved(self, settings: ServiceSettings) -> Self:
        """The request with its judge named. Raises SettingsError if it cannot be served."""
        self.corpus_options()
        if self.webhook_url:
            check_webhook_url(self.webhook_url, settings)
            if not self.webhook_secret:
                raise SettingsError("webhook_url needs a webhook_secret to sign the calls with")
        judging = self.judge_settings(settings, student=self.student, model=settings.llm.model)
        is_unread = self.criteria and not (self.student or judging.plain_criteria)
        if not settings.llm.model and (self.calls_model or is_unread):
            raise SettingsError(
                "these criteria and the llm and cascade judges need a model, and this service has "
                "none: its operator can name one with --model or PURIFY_MODEL. " + WITHOUT_MODEL
            )
        index = self.index and (self.store or not self.destination)
        return self.model_copy(update={"judge": judging.chosen_judge(), "index": index})

    def with_criteria(self, criteria: str | None) -> Self:
        """The request for a rerun with other criteria.

        It drops the webhook, the budget group, and a judge that cannot follow those criteria.
        """
        left_out = {"criteria", "budget_group", "webhook_url", "webhook_secret"}
        if not criteria:
            left_out.add("only_criteria")
        if criteria != self.criteria:
            was, new = (
                self.options.plain_criteria,
                dataclasses.replace(self.options, criteria=criteria),
            )
            if was and not was.general_rule:
                left_out.add("judge")  # The old criteria chose that judge.
            if criteria and not (self.calls_model or new.plain_criteria):
                left_out |= {"judge", *JUDGES[self.judge or "local"].takes}
        return type(self)(**self.model_dump(exclude=left_out), criteria=criteria)

    def judge_settings(
        self, settings: ServiceSettings, *, student: str | None, model: str | None
    ) -> JudgeSettings:
        """`student` is where this machine has the student's file."""
        budget = settings.llm.budget if self.budget is None else self.budget
        return self.options.judge_settings(
            criteria=self.criteria or None,
            student=student,
            llm=dataclasses.replace(settings.llm, model=model, budget=budget),
            shared_machine=True,
        )

    def corpus_options(self, limits: Limits | None = None) -> CorpusOptions:
        return corpus_options(self.options, limits)


def check_webhook_url(url: str, settings: ServiceSettings) -> None:
    # Only plain URLs pass, so that no HTTP client can read another host out of one than we do.
    if not re.fullmatch(r"https?://[\w.\-\[\]:]+(/[!-\[\]-~]*)?", url, re.ASCII):
        raise SettingsError("webhook_url must look like https://HOST/PATH")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise SettingsError("webhook_url has no valid host and port") from None
    listed = {host.lower() for host in settings.webhook_hosts}
    port = port or (443 if parts.scheme == "https" else 80)
    if parts.hostname not in listed and f"{parts.hostname}:{port}" not in listed:
        raise SettingsError(
            f"webhooks may not call {parts.netloc}: it is not among PURIFY_WEBHOOK_HOSTS"
        )

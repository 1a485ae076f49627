"""The operator's settings. Each field is read from the variable PURIFY_<FIELD>."""

import os
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ByteSize, Field

from purify.pipelines.core.home import home, running_service
from purify.pipelines.options.corpus import Limits
from purify.pipelines.options.environment import Variables
from purify.pipelines.options.llm import LlmSettings


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


CommaList = Annotated[tuple[str, ...], BeforeValidator(_split)]


class FromEnvironment(Variables):
    @classmethod
    def variables(cls) -> dict[str, str]:
        """By field. A field without a description is not a setting."""
        fields = cls.model_fields.items()
        return {name: f"PURIFY_{name.upper()}" for name, field in fields if field.description}


class ServiceSettings(FromEnvironment):
    database_url: str = Field(repr=False)
    """Postgres, with pgvector."""
    redis_url: str = Field(repr=False)
    """Redis, for wake-ups and shared rate limits."""
    storage_url: str = Field(default_factory=lambda: str(home() / "storage"))
    """A folder or `s3://BUCKET/PREFIX`. By default, `storage` in the home folder."""
    public_url: str | None = None
    """The address put into download links, if callers come through a proxy."""
    flower_url: str | None = Field(default=None, repr=False)
    """Where the web pages link to Flower."""
    max_upload_size: ByteSize = Field(default=ByteSize(5 * 10**9), gt=0)
    """The largest upload, in bytes or as in `500MB`. Past it: 413."""
    max_record_mb: int = Field(default=Limits.record_mb, gt=0)
    """As `purify clean --max-record-mb`."""
    max_line_mb: int = Field(default=Limits.line_mb, gt=0)
    """As `purify clean --max-line-mb`."""
    max_depth: int = Field(default=Limits.depth, gt=0)
    """As `purify clean --max-depth`."""
    max_expansion: int = Field(default=Limits.expansion, gt=0)
    """As `purify clean --max-expansion`."""
    max_requests_per_minute: int = Field(default=30_000, gt=0)
    """For one key. Past it: 429."""
    max_queued_jobs: int = Field(default=100_000, gt=0)
    """Unfinished jobs of one owner. Past it: 429."""
    allowed_sources: CommaList = ()
    """The `s3://` prefixes that callers may submit, with commas between. Each takes `{owner}`."""
    allowed_destinations: CommaList = ()
    """Likewise, those that callers may have their outputs written to."""
    webhook_hosts: CommaList = ()
    """The hosts, as `HOST` or `HOST:PORT`, that webhooks may call, with commas between."""
    retention_days: float | None = Field(default=None, gt=0)
    """Delete a file this long after its last job ended, and a conversation after its last turn."""
    stall_seconds: float = Field(default=60, gt=0)
    """How long an HTTP client may stop sending or reading before its connection is ended."""
    lease_seconds: float = Field(default=20, ge=1)
    """How long a silent worker keeps its work before another gets it."""

    llm: LlmSettings = Field(default_factory=LlmSettings, repr=False)

    @property
    def limits(self) -> Limits:
        return Limits(
            record_mb=self.max_record_mb,
            line_mb=self.max_line_mb,
            depth=self.max_depth,
            expansion=self.max_expansion,
        )

    def cap(self, budget: float | None = None) -> float | None:
        """Where a job pauses that asks for this budget, or for none in particular. None: never."""
        from purify.pipelines.judges.llm.provider import prices

        return prices.cap(self.llm if budget is None else replace(self.llm, budget=budget))

    @classmethod
    def from_env(cls, llm: LlmSettings | None = None) -> Self:
        """With no database named, the servers are those of `purify up` in the home folder."""
        local = {} if os.environ.get("PURIFY_DATABASE_URL") else running_service()
        unset = (name for name, variable in cls.variables().items() if not os.environ.get(variable))
        fallback = {name: local[name] for name in unset if name in local}
        return cls.read(**fallback, llm=llm or LlmSettings.from_environment())

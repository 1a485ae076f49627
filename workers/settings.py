"""The operator's settings. Each field is read from the variable PURIFY_<FIELD>."""

import os
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, ValidationError

from purify.pipelines.errors import SettingsError
from purify.pipelines.home import home, running_service
from purify.pipelines.llm.settings import LlmSettings


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


CommaList = Annotated[tuple[str, ...], BeforeValidator(_split)]


class ServiceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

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
    max_requests_per_minute: int = Field(default=30_000, gt=0)
    """For one key. Past it: 429."""
    max_queued_jobs: int = Field(default=100_000, gt=0)
    """Unfinished jobs of one owner. Past it: 429."""
    allowed_sources: CommaList = ()
    """The `s3://` prefixes that callers may submit, with commas between."""
    webhook_hosts: CommaList = ()
    """The hosts, as `HOST` or `HOST:PORT`, that webhooks may call, with commas between."""
    retention_days: float | None = Field(default=None, gt=0)
    """Delete a file, with all that came from it, this long after its last job ended."""
    lease_seconds: float = Field(default=20, ge=1)
    """How long a silent worker keeps its work before another gets it."""

    llm: LlmSettings = Field(default_factory=LlmSettings, repr=False)

    @classmethod
    def from_env(cls, llm: LlmSettings | None = None) -> Self:
        """With no database named, the servers are those of `purify up` in the home folder."""
        names = [name for name in cls.model_fields if name != "llm"]
        values: dict[str, Any] = {}
        if not os.environ.get("PURIFY_DATABASE_URL"):
            values = {name: value for name, value in running_service().items() if name in names}
        for name in names:
            if value := os.environ.get(f"PURIFY_{name.upper()}"):
                values[name] = value
        try:
            return cls(**values).model_copy(update={"llm": llm or LlmSettings()})
        except ValidationError as error:
            first = error.errors()[0]
            variable = f"PURIFY_{str(first['loc'][0]).upper()}"
            if first["type"] == "missing":
                raise SettingsError(f"{variable} is not set: set it, or run `purify up`") from None
            raise SettingsError(f"{variable}: {first['msg']}") from None

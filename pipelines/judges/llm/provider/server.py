"""The way to the model's server: one call, with every failure turned into a Fault."""

import asyncio
import os
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from purify.pipelines.core.errors import ModelAway, ModelError, Paused, PurifyError
from purify.pipelines.judges.llm.provider.client import (
    async_client,
    is_azure,
    server_url,
    shown_url,
)
from purify.pipelines.judges.llm.provider.faults import Fault, field_at, read_fault
from purify.pipelines.judges.llm.provider.providers import provider_at
from purify.pipelines.options.llm import LlmSettings

if TYPE_CHECKING:
    import openai

_LISTING_SECONDS = 10
_OTHER_FILES = 256


class Server:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self.url = shown_url(server_url(settings.base_url))
        self.provider = provider_at(self.url)

    @cached_property
    def client(self) -> "openai.AsyncOpenAI":
        """Made on first use: a run that finds all its verdicts stored never imports it."""
        _allow_open_files(self._settings.concurrency + _OTHER_FILES)
        return async_client(self._settings.base_url, timeout=self._settings.timeout, retries=0)

    @cached_property
    def _address(self) -> str | None:
        """None for Azure, whose client works it out from the body."""
        return None if is_azure(self.url) else f"{self.client.base_url}chat/completions"

    async def _post(self, body: dict[str, Any]) -> bytes:
        """Post raw bytes, since the client's typed method, URL joining and JSON are slow."""
        if self._address is None:
            return await self.client.post("/chat/completions", body=body, cast_to=bytes)
        return await self.client.post(self._address, content=orjson.dumps(body), cast_to=bytes)

    async def complete(self, body: dict[str, Any], timeout: float) -> Any:
        with self.faults():
            async with asyncio.timeout(timeout):
                answer = await self._post(body)
        try:
            return orjson.loads(answer)
        except orjson.JSONDecodeError:
            raise Fault("unreachable", "its answer is not JSON") from None

    async def stream(self, path: str, body: dict[str, Any], read: Callable[[Any], None]) -> None:
        """Hands each event to `read`."""
        import httpx2
        import openai

        try:
            with self.faults():
                events = await self.client.post(
                    path,
                    body=body,
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
                async with events:
                    async for event in events:
                        read(event)
        except httpx2.TransportError:
            raise Fault("dropped", "its reply broke off") from None
        except (ValueError, TypeError, AttributeError):
            raise Fault("unreachable", "its answer is not a chat completion") from None

    async def context(self) -> int | None:
        """The model's context in tokens, which vLLM and SGLang give in their list of models."""
        if self.provider.price_list:
            return None
        with suppress(Fault, ValueError, TypeError), self.faults():
            async with asyncio.timeout(_LISTING_SECONDS):
                listing = orjson.loads(await self.client.get("/models", cast_to=bytes))
            for model in field_at(listing, "data"):
                size = field_at(model, "max_model_len")
                if isinstance(size, int) and field_at(model, "id") == self._settings.model:
                    return size
        return None

    def stop_for(self, fault: Fault) -> PurifyError:
        """The error that ends the run, with what to do next."""
        if fault.kind in ("quota", "throttled"):
            return Paused(
                f"the quota at {self.url} is used up ({fault.reason}). "
                "Go on when it is renewed; nothing is paid for twice"
            )
        model = self._settings.model
        what, advice = {
            "key": ("refused the key", "set OPENAI_API_KEY to a key for that server"),
            "model": (
                f"does not serve the model {model!r}",
                "check --model, and --base-url, which usually ends in /v1",
            ),
            "unreachable": (
                "cannot be reached",
                "check --base-url, and that the server is running",
            ),
            "rejected": ("refuses every request", "check --model and --extra-body"),
            "too long": (
                "cannot read even a short request whole",
                "give the model a larger context, or lower --window-tokens",
            ),
        }.get(fault.kind, ("keeps failing", "try again when it is well; verdicts so far are kept"))
        kind = ModelError if fault.kind in ("key", "model", "rejected", "too long") else ModelAway
        return kind(f"{self.url} {what} ({fault.reason}): {advice}")

    async def aclose(self) -> None:
        if "client" in self.__dict__:
            await self.client.close()

    @contextmanager
    def faults(self) -> Iterator[None]:
        import aiohttp
        import openai

        try:
            yield
        except (openai.APIConnectionError, aiohttp.ClientError, TimeoutError) as error:
            raise _connection_fault(error) from None
        except openai.APIError as error:
            if isinstance(error, openai.APIStatusError):
                status, headers = error.status_code, error.response.headers
                fault = read_fault(status, error.body, headers, self.provider)
            else:
                fault = read_fault(None, error.body or error.message, provider=self.provider)
            for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"):
                if len(key := os.environ.get(name, "").strip()) >= 8:
                    fault.reason = fault.reason.replace(key, "***")
            raise fault from None


def _allow_open_files(count: int) -> None:
    """Each request in flight has a socket, and a process may open only 256 or 1,024 by default."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    count = count if most == resource.RLIM_INFINITY else min(count, most)
    if 0 <= allowed < count:
        with suppress(ValueError, OSError):  # macOS has a further limit, which it does not report.
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, most))


def _connection_fault(error: BaseException) -> Fault:
    import aiohttp

    # The client reports a dropped connection as a time-out, so look at what lies under it.
    cause: BaseException | None = error
    while cause and not isinstance(cause, aiohttp.ClientError | TimeoutError):
        cause = cause.__cause__
    if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Fault("unreachable", str(getattr(cause, "os_error", "no connection")))
    if isinstance(cause, TimeoutError):
        return Fault("timeout", "no reply in time")
    return Fault("dropped", "the connection was dropped")

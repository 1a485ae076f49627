"""Builds the `openai` client, for the judge, the assistant and the embedder."""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from purify.pipelines.core.errors import ModelError

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"


def server_url(base_url: str | None = None) -> str:
    """The address that requests go to."""
    url = base_url or os.environ.get("OPENAI_BASE_URL") or os.environ.get("AZURE_OPENAI_ENDPOINT")
    url = (url or OPENAI_URL).strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ModelError(
            f"{shown_url(url)!r} is not a server's address: "
            "give --base-url one such as http://localhost:8000/v1"
        )
    if parts.query:
        raise ModelError("--base-url cannot hold a query: for Azure's, set OPENAI_API_VERSION")
    if "@" in parts.netloc:
        raise ModelError("--base-url cannot hold a password: put the key in OPENAI_API_KEY")
    return url


def shown_url(url: str) -> str:
    """The address without a password, for messages."""
    scheme, slashes, rest = url.partition("://")
    return scheme + slashes + rest.rpartition("@")[2].partition("?")[0]


def is_azure(url: str) -> bool:
    named = url == os.environ.get("AZURE_OPENAI_ENDPOINT", "").rstrip("/")
    return named or (urlsplit(url).hostname or "").endswith(".azure.com")


def async_client(
    base_url: str | None = None, *, timeout: float = 180, retries: int = 2
) -> "openai.AsyncOpenAI":
    """Close it when done. Raises ModelError if the address or the key cannot be right."""
    import httpx2
    import openai

    arguments = _arguments(base_url, timeout, retries)
    # The default transport spends more time on its pool than on requests once hundreds are open.
    transport = openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=10_000))
    kind = openai.AsyncAzureOpenAI if "api_version" in arguments else openai.AsyncOpenAI
    return kind(**arguments, http_client=transport)


def sync_client(
    base_url: str | None = None, *, timeout: float = 180, retries: int = 2, key: str | None = None
) -> "openai.OpenAI":
    """`key` takes the place of the environment's."""
    import openai

    arguments = _arguments(base_url, timeout, retries, key)
    return (openai.AzureOpenAI if "api_version" in arguments else openai.OpenAI)(**arguments)


def _arguments(
    base_url: str | None, timeout: float, retries: int, own_key: str | None = None
) -> dict[str, Any]:
    import openai

    url = server_url(base_url)
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    arguments: dict[str, Any] = {}
    if is_azure(url):
        key = os.environ.get("AZURE_OPENAI_API_KEY", "").strip() or key
        version = os.environ.get("OPENAI_API_VERSION")
        if not urlsplit(url).path:
            url += "/openai" if version else "/openai/v1"
        if version and not url.endswith("/v1"):
            arguments["api_version"] = version
    key = (own_key or "").strip() or key
    if not key and url == OPENAI_URL:
        raise ModelError("there is no key: set OPENAI_API_KEY, or name a server with --base-url")
    if not (key.isascii() and key.isprintable()):
        raise ModelError("the API key holds a character that no key has: copy it again")
    return arguments | {
        "base_url": url,
        # A server of one's own needs no key, but the client insists on one.
        "api_key": key or "none",
        "timeout": openai.Timeout(timeout, connect=min(timeout, 10)),
        "max_retries": retries,
    }

"""HTTP to the service, patient with restarts and full queues."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from purify.pipelines.core.errors import ServiceError, SettingsError
from purify.pipelines.core.home import running_service

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

_PASSING = (429, 502, 503, 504, 507)
_PATIENCE_SECONDS = 90


class Passing(ServiceError):
    """A fault that may be gone at the next try."""

    retry_after = 0.0


def refusal(message: str, status: int | None, retry_after: float | None = None) -> ServiceError:
    if status not in _PASSING:
        return ServiceError(message, status)
    busy = Passing(message, status)
    busy.retry_after = retry_after or 0.0
    return busy


class Connection:
    def __init__(self, url: str | None, api_key: str | None) -> None:
        import httpx

        url = url or os.environ.get("PURIFY_URL")
        api_key = api_key or os.environ.get("PURIFY_API_KEY")
        local = {} if url and api_key else running_service()
        self.url = (url or local.get("url") or "http://127.0.0.1:8080").rstrip("/")
        # The key in the home folder is for that service alone.
        own = self.url.replace("//localhost", "//127.0.0.1") == local.get("url")
        self.api_key: str = api_key or (local.get("api_key", "") if own else "")
        if not self.url.startswith(("http://", "https://")):
            raise SettingsError(
                f"the service's URL must start with http:// or https://: {self.url}"
            )
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise SettingsError("the API key holds characters that no key has")
        try:
            self.http = httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self.api_key.strip()}"} if self.api_key else {},
                timeout=httpx.Timeout(600, connect=10),
            )
        except httpx.InvalidURL as error:
            raise SettingsError(f"{self.url} is not a valid URL: {error}") from None
        self._has_answered = False

    def request(self, method: str, path: str, **options: Any) -> "httpx.Response":
        return self.patiently(lambda: self.check(self.http.request(method, path, **options)))

    def request_once(self, method: str, path: str, **options: Any) -> "httpx.Response":
        """For a request that would do its work twice, if it were sent again after a lost answer."""
        import httpx

        def send() -> httpx.Response:
            try:
                return self.check(self.http.request(method, path, **options))
            except (httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError):
                raise ServiceError(
                    f"no answer came from {self.url}: see `purify jobs` before you ask again"
                ) from None

        return self.patiently(send)

    def json(self, method: str, path: str, *, once: bool = False, **options: Any) -> Any:
        try:
            return (self.request_once if once else self.request)(method, path, **options).json()
        except ValueError:
            raise ServiceError(f"{self.url} does not answer as a Purify service does") from None

    def patiently(self, call: Callable[[], T]) -> T:
        """Call again while the fault may pass. An address that never answered fails at once."""
        import httpx

        deadline, wait = None, 0.1
        while True:
            try:
                return call()
            except Passing as busy:
                error, pause = ServiceError(str(busy), busy.status), max(wait, busy.retry_after)
            except httpx.TransportError as cause:
                error, pause = self.unreachable(cause), wait
                if not self._has_answered and isinstance(cause, httpx.ConnectError):
                    raise error from None
            deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
            if time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            wait = min(wait * 2, 2)

    def check(self, response: "httpx.Response") -> "httpx.Response":
        self._has_answered = True
        if response.is_success:
            return response
        response.read()
        try:
            detail = str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            detail = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        if response.status_code == 401 and not self.api_key:
            detail = f"{self.url} needs an API key: set PURIFY_API_KEY"
        seconds = response.headers.get("retry-after", "")
        raise refusal(detail, response.status_code, float(seconds) if seconds.isdecimal() else None)

    def unreachable(self, cause: Exception) -> ServiceError:
        return ServiceError(
            f"cannot reach the service at {self.url} ({cause or type(cause).__name__}): "
            "start it with `purify up`, or set PURIFY_URL"
        )

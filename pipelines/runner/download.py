"""Reads a file from a web server, and goes on from where it was when the server fails."""

import random
import time
import zlib
from collections.abc import Generator, Iterator

import httpx

from purify.pipelines.streams.feed import Unreadable

_CONNECT_SECONDS, _SILENT_SECONDS = 30, 300
_PATIENCE_SECONDS, _LONGEST_WAIT = 120, 5
"""For a server that gives nothing new. Common Crawl may answer 503 dozens of times in a row."""
_PASSING = (408, 429, 500, 502, 503, 504)
_TRIES_TO_CONNECT = 3
"""Until a server has answered, the likelier cause is a mistyped address."""


class _Busy(Exception):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(_status(response))
        asked = response.headers.get("retry-after", "")
        self.seconds = int(asked) if asked.isdecimal() else 0


class Download:
    def __init__(self, url: str) -> None:
        self._url = url
        self._size = self._checksum = 0
        self._version: str | None = None
        self._has_answered = False

    def chunks(self) -> Generator[bytes, None, None]:
        """Raises Unreadable. The address is sent as it is given, or its signature would not fit."""
        timeout = httpx.Timeout(_SILENT_SECONDS, connect=_CONNECT_SECONDS)
        # Ranges count the bytes as they are stored.
        headers = {"accept-encoding": "identity"}
        with httpx.Client(timeout=timeout, headers=headers, follow_redirects=True) as client:
            tries, since = 0, time.monotonic()
            while True:
                try:
                    for chunk in self._rest(client):
                        self._size += len(chunk)
                        self._checksum = zlib.crc32(chunk, self._checksum)
                        yield chunk
                        tries = 0
                    return
                except (httpx.TransportError, _Busy) as error:
                    tries, since = tries + 1, since if tries else time.monotonic()
                    wait = min(0.1 * 2**tries, _LONGEST_WAIT) * random.uniform(0.5, 1)
                    wait = max(wait, error.seconds if isinstance(error, _Busy) else 0)
                    if time.monotonic() + wait > since + _PATIENCE_SECONDS or (
                        tries >= _TRIES_TO_CONNECT and not self._has_answered
                    ):
                        raise Unreadable(f"{_cause(error)} (tried {tries} times)") from None
                    time.sleep(wait)

    def _rest(self, client: httpx.Client) -> Iterator[bytes]:
        resuming = {"range": f"bytes={self._size}-", "if-range": self._version or ""}
        headers = resuming if self._size and self._version else {}
        with client.stream("GET", self._url, headers=headers) as response:
            self._has_answered = True
            if response.status_code in _PASSING:
                raise _Busy(response)
            if not response.is_success:
                raise Unreadable(_status(response))
            version = _version_of(response)
            if response.status_code != httpx.codes.PARTIAL_CONTENT:
                self._version = version
                yield from self._after_the_start(response.iter_bytes())
                return
            start = response.headers.get("content-range", "").partition("-")[0]
            if start != f"bytes {self._size}" or version not in (None, self._version):
                raise Unreadable("it changed on the server while it was read")
            yield from response.iter_bytes()

    def _after_the_start(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """A server that cannot resume sends it all again. The start must be what was read."""
        left, checksum, rest = self._size, 0, b""
        while left and (chunk := next(chunks, b"")):
            checksum, rest = zlib.crc32(chunk[:left], checksum), chunk[left:]
            left = max(left - len(chunk), 0)
        if left or checksum != self._checksum:
            raise Unreadable("it changed on the server while it was read")
        if rest:
            yield rest
        yield from chunks


def _version_of(response: httpx.Response) -> str | None:
    """None if a range of this reply cannot be asked for safely."""
    headers = response.headers
    if headers.get("content-encoding", "identity") != "identity":
        return None
    tag: str = headers.get("etag", "")
    return tag if tag.startswith('"') else headers.get("last-modified")


def _status(response: httpx.Response) -> str:
    return f"the server answered {response.status_code} {response.reason_phrase}".rstrip()


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the server stopped answering"
    return str(error) or "the connection was lost"

"""What every request passes through: a bound on its body, safe headers, and a line in the log."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

MOST_BODY_BYTES = 1 << 20
"""For a body that is read into memory. A route that streams its own calls `lift_body_limit`."""


def lift_body_limit(scope: Scope) -> None:
    scope["purify.streams"] = True


class Envelope:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, received, status = time.monotonic(), 0, 500

        async def bounded_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BODY_BYTES and not scope.get("purify.streams"):
                raise HTTPException(413, f"a request's body may hold {MOST_BODY_BYTES:,} bytes")
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
                headers.setdefault("Referrer-Policy", "same-origin")
                headers.setdefault(
                    "Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"
                )
            await send(message)

        try:
            await self._app(scope, bounded_receive, send_with_headers)
        finally:
            if scope["method"] != "GET" or status >= 400 or "token" in scope.get("path_params", ()):
                _log(scope, status, time.monotonic() - started)


def _log(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern, since a path may hold a token and a query a user's words.
    fields = {
        "method": scope["method"],
        "route": getattr(scope.get("route"), "path", None),
        "status": status,
        "seconds": round(seconds, 3),
    }
    ids = {
        name: value for name, value in scope.get("path_params", {}).items() if name.endswith("_id")
    }
    log.info("request", extra={"fields": fields | (ids if status < 400 else {})})

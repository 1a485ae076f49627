"""Responses that are made while they are sent."""

import asyncio
import re
from collections.abc import Generator, Iterable, Mapping
from contextlib import ExitStack
from typing import BinaryIO
from urllib.parse import quote

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send


class Stream(StreamingResponse):
    """However the request ends, its generator and its `file` are closed at once.

    Starlette cancels the sending when a client hangs up. That leaves the generator open, and the
    last chunk in a cycle of frames, until the garbage collector comes by.
    """

    media_type = "application/octet-stream"

    def __init__(
        self,
        content: Iterable[bytes],
        status_code: int = 200,
        headers: Mapping[str, str] | None = None,
        *,
        file: BinaryIO | None = None,
    ) -> None:
        super().__init__((), status_code, headers)
        self._chunks = iter(content)
        self._open = ExitStack()
        for each in (file, content if isinstance(content, Generator) else None):
            if each is not None:
                self._open.callback(each.close)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        hung_up = asyncio.ensure_future(self.listen_for_disconnect(receive))
        self._open.callback(hung_up.cancel)
        with self._open:
            # What goes wrong before the first chunk can still be answered with its reason.
            chunk = await run_in_threadpool(next, self._chunks, None)
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            while not hung_up.done():
                more = chunk is not None
                await send({"type": "http.response.body", "body": chunk or b"", "more_body": more})
                if not more:
                    break
                chunk = await run_in_threadpool(next, self._chunks, None)


class JsonLines(Stream):
    media_type = "application/x-ndjson"


def attachment(content: Iterable[bytes], name: str) -> Stream:
    return Stream(content, headers={"Content-Disposition": content_disposition(name)})


def content_disposition(filename: str) -> str:
    plain = re.sub(r"[^\w .()+,-]", "_", filename, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(filename, safe='')}"

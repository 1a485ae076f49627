"""Routes that issue download tokens, and serve the bytes for them."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import BinaryIO, TypeVar
from urllib.parse import parse_qsl
from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, model_validator

from purify.workers.api.callers import Reader, TheService
from purify.workers.api.streaming import Stream, content_disposition
from purify.workers.files import downloads
from purify.workers.files.downloads import Variant
from purify.workers.results.rebuilding import NotReady
from purify.workers.service import Service

router = APIRouter(prefix="/api/files", tags=["downloads"])

T = TypeVar("T")

_CHUNK = 1 << 20
_CHANGED = "the output has changed, as after a correction: download it again from its start"


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    variant: Variant | None = None
    """`purified` by default."""
    job_id: UUID | None = None
    """Whose output; by default that of the file's newest job."""
    expires_in: int = Field(default=3600, ge=1, le=7 * 24 * 3600)
    """In seconds."""
    single_use: bool = False
    wait: bool = True
    """Whether to wait while corrections are being applied, or else to be answered with 202."""

    @model_validator(mode="before")
    @classmethod
    def _from_form(cls, body: object) -> object:
        """`curl -d` sends its words as a form, whether they are one or are JSON."""
        if not isinstance(body, bytes):
            return body
        return json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode()))


class TokenView(BaseModel):
    token_id: UUID
    token: str
    url: str
    expires_at: datetime
    filename: str
    size: int
    sha256: str


@router.post(
    "/{file_id}/token",
    response_model=TokenView,
    responses={202: {"description": "Corrections are being applied: ask again."}},
)
async def issue_token(
    request: Request,
    service: TheService,
    caller: Reader,
    file_id: UUID,
    variant: Variant = "purified",
    body: TokenRequest | None = None,
) -> TokenView | Response:
    """Make a link to one variant of the file that needs no API key."""
    body = body or TokenRequest()

    def issue(revision: int | None) -> downloads.Issued:
        return downloads.issue(
            service,
            caller,
            file_id,
            body.variant or variant,
            job_id=body.job_id,
            seconds=body.expires_in,
            single_use=body.single_use,
            wait=False,
            revision=revision,
        )

    try:
        issued = await _when_ready(request, issue, wait=body.wait)
    except NotReady as pending:
        return JSONResponse({"detail": str(pending)}, 202, {"Retry-After": "1"})
    return TokenView(
        token_id=issued.id,
        token=issued.token,
        url=(service.settings.public_url or str(request.base_url)).rstrip("/") + issued.path,
        expires_at=issued.expires_at,
        filename=issued.file.name,
        size=issued.file.size,
        sha256=issued.file.sha256,
    )


@router.delete("/{file_id}/token/{token_id}", status_code=204)
def revoke_token(service: TheService, caller: Reader, file_id: UUID, token_id: UUID) -> None:
    downloads.revoke(service, caller, file_id, token_id)


@router.head("/download/{token}", include_in_schema=False)
@router.get("/download/{token}", response_class=Response)
async def download(request: Request, service: TheService, token: str) -> Response:
    """The bytes as corrected by now, with Range. The ETag is their SHA-256."""
    opened = await _when_ready(request, partial(downloads.look, service, token))
    return await run_in_threadpool(_serve, request, service, opened)


async def _when_ready(request: Request, ask: Callable[[int | None], T], *, wait: bool = True) -> T:
    """Waiting here, and not in a thread, leaves the threads to other requests."""
    revision = None
    while True:
        try:
            return await run_in_threadpool(ask, revision)
        except NotReady as pending:
            if not wait or await request.is_disconnected():
                raise
            revision = pending.revision
            await asyncio.sleep(pending.seconds)


def _serve(request: Request, service: Service, opened: downloads.Opened) -> Response:
    file = opened.file
    etag = f'"{file.sha256}"'
    expected = {tag.strip() for tag in request.headers.get("if-match", "*").split(",")}
    if not expected & {"*", etag}:
        return JSONResponse({"detail": _CHANGED}, 412)
    headers = {
        "ETag": etag,
        "Accept-Ranges": "bytes",
        "Content-Disposition": content_disposition(file.name),
    }
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    span = None
    if request.headers.get("if-range", etag) == etag:
        span = _span(request.headers.get("range", ""), file.size)
    # `curl -C -` and `wget -c` ask for a range without naming the version that they have. Answering
    # 200 is not safe either, since wget would append its tail to the old bytes.
    is_blind = etag not in expected and "if-range" not in request.headers
    if opened.has_changed and is_blind and span not in (None, range(file.size)):
        return JSONResponse({"detail": _CHANGED}, 412)
    if span is not None and not span:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
    if span:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{file.size}"
    wanted = span or range(file.size)
    headers["Content-Length"] = str(len(wanted))
    stream = None
    if request.method == "GET":
        downloads.spend(service, opened)
        stream = service.store.open(file.key)
    body = _chunks(stream, wanted) if stream else ()
    return Stream(body, 206 if span else 200, headers, file=stream)


def _span(header: str, size: int) -> range | None:
    """The bytes asked for. None means all: HTTP lets a server ignore a Range it does not take."""
    asked = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header.strip())
    if not asked or not any(asked.groups()):
        return None
    first, last = asked.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _chunks(stream: BinaryIO, span: range) -> Iterator[bytes]:
    stream.seek(span.start)
    for start in range(span.start, span.stop, _CHUNK):
        yield stream.read(min(_CHUNK, span.stop - start))

"""Routes that take work in."""

from typing import Annotated, Any
from uuid import UUID

import anyio
from fastapi import APIRouter, Header, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from purify.pipelines.options.model import OPTIONS
from purify.workers.api.callers import TheService, Writer
from purify.workers.api.envelope import lift_body_limit
from purify.workers.api.multipart import MOST_FORM_BYTES, UploadForm
from purify.workers.api.routes.batches import get_batch
from purify.workers.batches import submitting
from purify.workers.errors.refusals import TooLarge
from purify.workers.files import uploads
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs.views import BatchView
from purify.workers.judging import students

router = APIRouter(prefix="/api", tags=["uploads"])

_REPEATABLE = [each.name for each in OPTIONS if each.repeatable]
_BINARY = {"type": "string", "format": "binary"}


class _Fields(JobRequest):
    batch_id: UUID | None = None
    """From `POST /api/batches`."""
    path: str | None = None
    """The file's place in its batch's folder."""


def _body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": _BINARY, **_Fields.model_json_schema()["properties"]},
}


@router.post("/files/upload", openapi_extra=_body("multipart/form-data", _FORM))
async def upload(
    request: Request,
    service: TheService,
    caller: Writer,
    idempotency_key: Annotated[Text | None, Header(max_length=255)] = None,
) -> uploads.Accepted:
    """Store a file, and queue its purifying and indexing."""
    announced = int(request.headers.get("content-length", 0))
    await run_in_threadpool(uploads.admit, service, caller, announced - MOST_FORM_BYTES)
    lift_body_limit(request.scope)
    form = UploadForm(service, caller, request.headers.get("content-type", ""))
    try:
        async for chunk in request.stream():
            if chunk:
                await run_in_threadpool(form.write, chunk)
        incoming, sent = form.finish()
        try:
            repeated = {name: [v for n, v in sent if n == name] for name in _REPEATABLE}
            fields = _Fields.model_validate(dict(sent) | repeated)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        return await run_in_threadpool(
            incoming.accept,
            JobRequest(**fields.model_dump(exclude={"batch_id", "path"})),
            batch_id=fields.batch_id,
            path=fields.path,
            idempotency_key=idempotency_key,
        )
    finally:
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(form.close)


class NewBatch(JobRequest):
    name: Text = Field(default="", max_length=1000)
    files: int | None = Field(default=None, ge=1, le=10**9)
    """How many files will be uploaded. The batch then tells how many are `missing`."""
    source: Text | None = Field(default=None, max_length=1000)
    """An `s3://` prefix or glob to purify, with the other fields as the settings of its jobs."""
    sync: bool = False
    """Remove from the destination the outputs that Purify wrote for inputs that are gone."""


@router.post("/batches")
def create_batch(service: TheService, caller: Writer, body: NewBatch) -> BatchView:
    """Submit an S3 prefix, or open a batch to upload files into."""
    if body.source:
        request = JobRequest(**body.model_dump(exclude={"name", "files", "source", "sync"}))
        batch_id = submitting.submit(
            service, caller, body.name or body.source, body.source, request, sync=body.sync
        )
    elif unused := body.model_fields_set - {"name", "files", "source"}:
        cause = {"loc": ["body", min(unused)], "msg": "without a source, send it with each upload"}
        raise RequestValidationError([cause])
    else:
        batch_id = submitting.create(service, caller, body.name, body.files)
    return get_batch(service, caller, batch_id)


class StoredStudent(BaseModel):
    student: str


@router.post("/students", openapi_extra=_body("application/octet-stream", _BINARY))
async def add_student(request: Request, service: TheService, caller: Writer) -> StoredStudent:
    """Store a file made by `purify train`, to name as the `student` of uploads."""
    lift_body_limit(request.scope)
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > students.MOST_BYTES:
            raise TooLarge(f"a student may hold at most {students.MOST_BYTES:,} bytes")
    return StoredStudent(
        student=await run_in_threadpool(students.add, service, caller, bytes(content))
    )

"""The upload page, and what its settings do to a sample."""

from collections.abc import Sequence
from contextlib import ExitStack
from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from sqlalchemy import select
from starlette.datastructures import UploadFile

from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.pipelines.pieces.sampling import FileStart
from purify.pipelines.streams.names import HIDDEN_NAME
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.envelope import lift_body_limit
from purify.workers.api.routes import uploads
from purify.workers.batches import creating
from purify.workers.errors.refusals import Refusal, TooLarge
from purify.workers.files.uploads import Accepted
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import estimates, lifecycle
from purify.workers.judging import students
from purify.workers.results.stats import spread
from purify.workers.service import Service
from purify.workers.storage.names import safe_filename
from purify.workers.web import facts, folding
from purify.workers.web.rendering import page
from purify.workers.web.sessions import Reader, Writer

router = APIRouter()

_MOST_SAMPLE_BYTES = 100 << 20
_SAMPLED_FILES = 20


class NewBatch(BaseModel):
    name: Text = Field(max_length=1000)
    files: int = Field(ge=1, le=10**9)
    settings: JobRequest = JobRequest()


class Plan(BaseModel):
    settings: JobRequest
    sizes: list[NonNegativeInt]
    """Of the whole files whose starts are sent."""
    total_size: NonNegativeInt


@router.get("/upload")
def upload_page(
    service: TheService, caller: Reader, batch: UUID | None = None, student: Text | None = None
) -> Response:
    """With `batch`, the files are added to it."""
    with service.transaction() as session:
        own_students = students.listed(session, caller.owner)
        joined = owned(session, Batch, caller, batch) if batch else None
        usual = facts.usual_job(session, batch) if batch else None
    request = JobRequest.model_validate(usual.request) if usual else None
    if any(each.student == student for each in own_students):
        request = JobRequest(judge="local", student=student)
    return page(
        "upload.html",
        students=own_students,
        batch=joined,
        request=request,
        caller=caller,
        settings=service.settings,
        hidden_name=HIDDEN_NAME.pattern,
        most_sample_bytes=_MOST_SAMPLE_BYTES - (1 << 20),
    )


@router.post("/upload")
async def upload(request: Request, service: TheService, caller: Writer) -> Accepted:
    return await uploads.upload(request, service, caller)


@router.post("/batches")
def create_batch(service: TheService, caller: Writer, body: NewBatch) -> dict[str, str]:
    """Settings that every file would be refused for are refused once, before any is sent."""
    lifecycle.check_budget(service, caller, body.settings.resolved(service.settings).budget)
    return {"batch_id": str(creating.create(service, caller, body.name, body.files))}


@router.post("/sample")
async def try_sample(request: Request, service: TheService, caller: Writer) -> Response:
    if not 0 < int(request.headers.get("content-length", 0)) <= _MOST_SAMPLE_BYTES:
        raise TooLarge(f"a sample may hold at most {_MOST_SAMPLE_BYTES:,} bytes")
    lift_body_limit(request.scope)
    async with request.form(max_files=50, max_fields=1) as form:
        try:
            plan = Plan.model_validate_json(str(form.get("plan")))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        sent = [each for each in form.getlist("file") if isinstance(each, UploadFile)]
        if not sent or len(sent) != len(plan.sizes):
            raise Refusal("choose a file to try")
        starts = [
            FileStart(safe_filename(f.filename or ""), f.file, f.size or 0, size)
            for f, size in zip(sent, plan.sizes, strict=True)
        ]
        sample = await run_in_threadpool(
            estimates.from_sample, service, caller, starts, plan.total_size, plan.settings
        )
    return _shown(service, sample)


@router.post("/files/{file_id}/sample")
def try_file(service: TheService, caller: Writer, file_id: UUID, body: JobRequest) -> Response:
    with service.transaction() as session:
        file = owned(session, File, caller, file_id)
    return _try_stored(service, caller, [file], body)


@router.post("/batches/{batch_id}/sample")
def try_batch(service: TheService, caller: Writer, batch_id: UUID, body: JobRequest) -> Response:
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
        files = session.scalars(select(File).filter_by(batch_id=batch_id).order_by(File.path)).all()
    return _try_stored(service, caller, files, body)


def _try_stored(
    service: Service, caller: Caller, files: Sequence[File], request: JobRequest
) -> Response:
    if not (some := spread([file for file in files if file.sha256], _SAMPLED_FILES)):
        raise Refusal("no file has arrived that could be tried")
    with ExitStack() as stack:
        starts = [
            FileStart(f.filename, stack.enter_context(service.store.open(f.key)), f.size, f.size)
            for f in some
        ]
        total = sum(file.size for file in files)
        return _shown(service, estimates.from_sample(service, caller, starts, total, request))


def _shown(service: Service, sample: estimates.Sample) -> Response:
    tried = [(each, list(folding.fold(folding.lines_tried(each)))) for each in sample.tried]
    return page("sample.html", sample=sample, tried=tried, llm=service.settings.llm)

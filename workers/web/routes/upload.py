"""The upload page, and what its settings do to a sample."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from starlette.datastructures import UploadFile

from purify.db.batches import latest_jobs
from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.pipelines.sampling.pricing import sample_to_price
from purify.pipelines.sampling.starts import FileStart, Wanted, sample_starts, wanted_of
from purify.pipelines.streams.filters import FileFilter
from purify.pipelines.streams.names import HIDDEN_NAME
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.envelope import lift_body_limit
from purify.workers.api.routes import uploads
from purify.workers.batches import submitting
from purify.workers.errors.refusals import Refusal, TooLarge
from purify.workers.files.uploads import Accepted
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import estimates, lifecycle
from purify.workers.judging import students
from purify.workers.service import Service
from purify.workers.storage.names import safe_filename
from purify.workers.storage.originals import Original
from purify.workers.web import facts, folding
from purify.workers.web.rendering import page
from purify.workers.web.sessions import Reader, Writer

router = APIRouter()

_MOST_SAMPLE_BYTES = 100 << 20


class NewBatch(BaseModel):
    name: Text = Field(max_length=1000)
    files: int = Field(ge=1, le=10**9)
    settings: JobRequest = JobRequest()


class Sent(BaseModel):
    size: NonNegativeInt
    """Of the whole file."""
    chance: float = Field(ge=1e-15, le=1)


class Listing(BaseModel):
    settings: JobRequest
    paths: list[Annotated[str, Field(max_length=1000)]] = Field(max_length=500)


class Plan(BaseModel):
    settings: JobRequest
    files: list[Sent]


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
    return {"batch_id": str(submitting.create(service, caller, body.name, body.files))}


@router.post("/sample/files")
def choose_sample(_caller: Writer, sizes: list[NonNegativeInt]) -> list[Wanted]:
    """Which of the files that are to be uploaded the sample needs."""
    return wanted_of(sizes)


@router.post("/upload/left-out")
def left_out(caller: Writer, body: Listing) -> list[bool]:
    """For each file of a chosen folder, whether `purify upload` would skip it."""
    options = body.settings.options
    files = FileFilter(options.include, options.exclude)
    return [not files.takes(path) for path in body.paths]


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
        if not sent or len(sent) != len(plan.files):
            raise Refusal("choose a file to try")
        starts = [
            FileStart(safe_filename(f.filename or ""), f.file, f.size or 0, each.size, each.chance)
            for f, each in zip(sent, plan.files, strict=True)
        ]
        read = partial(sample_starts, starts)
        return await run_in_threadpool(_tried, service, caller, read, plan.settings)


@router.post("/files/{file_id}/sample")
def try_file(service: TheService, caller: Writer, file_id: UUID, body: JobRequest) -> Response:
    with service.transaction() as session:
        job = lifecycle.latest(session, owned(session, File, caller, file_id).id)
    return _try_stored(service, caller, [job] if job else [], body)


@router.post("/batches/{batch_id}/sample")
def try_batch(service: TheService, caller: Writer, batch_id: UUID, body: JobRequest) -> Response:
    with service.transaction() as session:
        owned(session, Batch, caller, batch_id)
        jobs = sorted(session.scalars(latest_jobs(batch_id)), key=lambda job: job.file.path)
    return _try_stored(service, caller, jobs, body)


def _try_stored(
    service: Service, caller: Caller, jobs: Sequence[Job], request: JobRequest
) -> Response:
    if not jobs:
        raise Refusal("no file has arrived that could be tried")
    read = partial(sample_to_price, [Original(service.store, job) for job in jobs])
    return _tried(service, caller, read, request)


def _tried(service: Service, caller: Caller, read: estimates.Read, request: JobRequest) -> Response:
    sample = estimates.from_sample(service, caller, read, request)
    tried = [
        (each, list(folding.fold(folding.lines_tried(each, request.student))))
        for each in sample.tried
    ]
    return page("sample.html", sample=sample, tried=tried, llm=service.settings.llm)

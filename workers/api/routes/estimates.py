"""The route that prices an upload."""

from dataclasses import asdict
from functools import partial
from typing import Self

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError, model_validator

from purify.db.keys import Caller
from purify.pipelines.core.document import Document
from purify.pipelines.sampling.files import Reading, Sample
from purify.pipelines.sampling.pricing import sample_to_price
from purify.workers.api.callers import TheService, Writer
from purify.workers.api.envelope import lift_body_limit
from purify.workers.batches.listing import list_source
from purify.workers.errors.refusals import TooLarge
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import estimates, lifecycle
from purify.workers.jobs.views import Cost, View
from purify.workers.service import Service

router = APIRouter(prefix="/api", tags=["uploads"])

_MOST_BYTES = 100 << 20
_PROBLEMS_SHOWN = 10


class Texts(BaseModel):
    texts: list[str]
    scale: float = Field(default=1, ge=1, le=1e15)
    """How many like these there are in all."""


class Priced(JobRequest):
    source: Text | None = Field(default=None, max_length=1000)
    """An `s3://` prefix or glob, as it would be submitted."""
    sample: list[Texts] | None = None
    """Or else a sample of what would be uploaded."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.source is None) == (self.sample is None):
            raise ValueError("give either a source or a sample to price")
        return self


class EstimateView(View):
    files: int
    """How many files would be cleaned."""
    documents: int
    size: int
    """Of their text, in bytes."""
    cost: Cost
    seconds: float
    """How long the model would take."""
    model: str | None
    budget: float | None
    unchanged: int
    """Files that would be skipped, as their outputs in the destination are up to date."""
    stale: int
    """Outputs whose inputs were not listed."""
    problems: list[str]


_SCHEMA = Priced.model_json_schema()["properties"] | {
    "sample": {"type": "array", "items": Texts.model_json_schema()}
}
_BODY = {"content": {"application/json": {"schema": {"type": "object", "properties": _SCHEMA}}}}


@router.post("/estimates", openapi_extra={"requestBody": _BODY})
async def estimate(request: Request, service: TheService, caller: Writer) -> EstimateView:
    """What an upload would cost, from a sample. No model is asked, and nothing is stored."""
    # The body is read here, so that only a caller with a key can send a large one.
    if int(request.headers.get("content-length", _MOST_BYTES + 1)) > _MOST_BYTES:
        raise TooLarge(f"a sample may hold at most {_MOST_BYTES:,} bytes, and needs its length")
    lift_body_limit(request.scope)
    try:
        body = Priced.model_validate_json(await request.body())
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return await run_in_threadpool(_estimate, service, caller, body)


def _estimate(service: Service, caller: Caller, body: Priced) -> EstimateView:
    request = JobRequest(**body.model_dump(exclude={"source", "sample"})).resolved(service.settings)
    request = lifecycle.with_destination(service, caller.owner, request)
    files, unchanged, stale = 1, 0, 0
    if body.source is not None:
        listing = list_source(service, caller.owner, body.source, request)
        files, unchanged, stale = len(listing.targets), len(listing.unchanged), len(listing.stale)
        sources = [target.sources[0] for target in listing.targets]
        sample = estimates.sampled(service, partial(sample_to_price, sources), request)
    else:
        given = [(list(map(Document, each.texts)), 1 / each.scale) for each in body.sample or ()]
        sample = Sample({0: Reading(given)}, {0: 1})
    found = estimates.priced(service, caller, sample, request)
    return EstimateView(
        files=files,
        documents=found.documents,
        size=found.size,
        cost=Cost(**asdict(found.cost)),
        seconds=found.cost.seconds(service.settings.llm),
        model=service.settings.llm.model if request.calls_model else None,
        budget=service.settings.cap(request.budget),
        unchanged=unchanged,
        stale=stale,
        problems=[failure.message for failure in sample.failures[:_PROBLEMS_SHOWN]],
    )

"""Routes that check a run against an LLM."""

from typing import Self
from uuid import UUID

from fastapi import APIRouter
from pydantic import model_validator

from purify.workers.api.callers import Reader, TheService, Writer
from purify.workers.api.routes.jobs import Resume
from purify.workers.teaching import checking
from purify.workers.teaching.checking import CheckRequest, CheckView
from purify.workers.teaching.studies import CHECKS

router = APIRouter(prefix="/api/checks", tags=["checks"])


class NewCheck(CheckRequest):
    job_id: UUID | None = None
    batch_id: UUID | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.job_id is None) == (self.batch_id is None):
            raise ValueError("give either a job_id or a batch_id to check")
        return self


@router.post("")
def check(service: TheService, caller: Writer, body: NewCheck) -> CheckView:
    """Have the LLM judge a sample of a job or a batch, and say how far the run agrees with it."""
    source_id = body.batch_id or body.job_id
    assert source_id
    request = CheckRequest(**body.model_dump(exclude={"job_id", "batch_id"}))
    check_id = checking.start(service, caller, source_id, bool(body.batch_id), request)
    return checking.get(service, caller, check_id)


@router.get("/{check_id}")
def get_check(service: TheService, caller: Reader, check_id: UUID) -> CheckView:
    return checking.get(service, caller, check_id)


@router.post("/{check_id}/cancel")
def cancel_check(service: TheService, caller: Writer, check_id: UUID) -> CheckView:
    CHECKS.cancel(service, caller, check_id)
    return checking.get(service, caller, check_id)


@router.post("/{check_id}/resume")
def resume_check(
    service: TheService, caller: Writer, check_id: UUID, body: Resume | None = None
) -> CheckView:
    """Go on after a pause, under a new budget if one is given."""
    CHECKS.resume(service, caller, check_id, body.budget if body else None)
    return checking.get(service, caller, check_id)

"""Routes that check a run against an LLM."""

from uuid import UUID

from fastapi import APIRouter

from purify.workers.api.callers import Reader, TheService, Writer
from purify.workers.api.routes.jobs import Resume
from purify.workers.teaching import checking
from purify.workers.teaching.checking import CheckRequest, CheckView
from purify.workers.teaching.studies import CHECKS, Source

router = APIRouter(prefix="/api/checks", tags=["checks"])


class NewCheck(CheckRequest, Source):
    pass


@router.post("")
def check(service: TheService, caller: Writer, body: NewCheck) -> CheckView:
    """Have the LLM judge a sample of a job or a batch, and say how far the run agrees with it."""
    request = CheckRequest(**body.model_dump(exclude=set(Source.model_fields)))
    check_id = checking.start(service, caller, *body.source, request)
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

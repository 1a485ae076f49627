"""The buttons of the check on a job's or a batch's page."""

from uuid import UUID

from fastapi import APIRouter

from purify.workers.api.callers import TheService
from purify.workers.api.routes.jobs import Resume
from purify.workers.teaching import checking
from purify.workers.teaching.checking import CheckRequest
from purify.workers.web.routes.jobs import Next
from purify.workers.web.sessions import Writer

router = APIRouter()


@router.post("/jobs/{job_id}/check")
def check_job(service: TheService, caller: Writer, job_id: UUID, body: CheckRequest) -> Next:
    checking.start(service, caller, job_id, False, body)
    return {}


@router.post("/batches/{batch_id}/check")
def check_batch(service: TheService, caller: Writer, batch_id: UUID, body: CheckRequest) -> Next:
    checking.start(service, caller, batch_id, True, body)
    return {}


@router.post("/checks/{check_id}/cancel")
def cancel(service: TheService, caller: Writer, check_id: UUID) -> Next:
    checking.cancel(service, caller, check_id)
    return {}


@router.post("/checks/{check_id}/resume")
def resume(service: TheService, caller: Writer, check_id: UUID, body: Resume) -> Next:
    checking.resume(service, caller, check_id, body.budget)
    return {}

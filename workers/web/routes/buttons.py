"""The buttons that only start, steer or delete something."""

from collections.abc import Callable
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Path

from purify.db.keys import Caller
from purify.workers.api.callers import TheService
from purify.workers.api.routes.jobs import Resume
from purify.workers.batches import steering
from purify.workers.files import retention
from purify.workers.jobs import lifecycle
from purify.workers.service import Service
from purify.workers.teaching import checking
from purify.workers.teaching.checking import CheckRequest
from purify.workers.teaching.studies import CHECKS, TEACHINGS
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


def _id_in(path: str) -> Any:
    return Path(alias=path[path.index("{") + 1 : path.index("}")])


def _button(path: str, act: Callable[[Service, Caller, UUID], None], **then: str) -> None:
    @router.post(path)
    def press(service: TheService, caller: Writer, some_id: Annotated[UUID, _id_in(path)]) -> Next:
        act(service, caller, some_id)
        return then


def _resume(path: str, act: Callable[[Service, Caller, UUID, float | None], None]) -> None:
    @router.post(path)
    def press(
        service: TheService, caller: Writer, some_id: Annotated[UUID, _id_in(path)], body: Resume
    ) -> Next:
        act(service, caller, some_id, body.budget)
        return {}


_button("/jobs/{job_id}/cancel", lifecycle.cancel)
_button("/jobs/{job_id}/retry", lifecycle.retry)
_resume("/jobs/{job_id}/resume", lifecycle.resume)
_button("/files/{file_id}/delete", retention.delete_file, go="/jobs")
_button("/batches/{batch_id}/stop-waiting", steering.stop_waiting)
_button("/batches/{batch_id}/cancel", steering.cancel)
_button("/batches/{batch_id}/retry", steering.retry)
_resume("/batches/{batch_id}/resume", steering.resume)
_button("/batches/{batch_id}/delete", steering.delete_batch, go="/jobs")
_button("/teachings/{teaching_id}/cancel", TEACHINGS.cancel)
_resume("/teachings/{teaching_id}/resume", TEACHINGS.resume)
_button("/checks/{check_id}/cancel", CHECKS.cancel)
_resume("/checks/{check_id}/resume", CHECKS.resume)

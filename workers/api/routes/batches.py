"""Routes that read and steer a batch as a whole."""

from collections.abc import Iterator, Sequence
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from purify.db.models.files import Batch
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.api.callers import Reader, TheService, Writer
from purify.workers.api.routes.files import Inherit
from purify.workers.api.routes.jobs import Resume
from purify.workers.api.streaming import JsonLines, Stream, attachment
from purify.workers.batches import exports, steering
from purify.workers.job_request import JobRequest
from purify.workers.jobs.views import BatchView, batch_view, job_views
from purify.workers.service import Service

router = APIRouter(prefix="/api/batches/{batch_id}", tags=["batches"])

Earlier = Annotated[
    bool, Query(description="Where a rerun failed or was cancelled, take the job before it.")
]

_VIEWS_AT_ONCE = 500


@router.get("")
def get_batch(service: TheService, caller: Reader, batch_id: UUID) -> BatchView:
    with service.transaction() as session:
        return batch_view(session, owned(session, Batch, caller, batch_id))


@router.get("/jobs", response_class=JsonLines)
def batch_jobs(
    service: TheService, caller: Reader, batch_id: UUID, earlier: Earlier = False
) -> JsonLines:
    """A line for the newest job of each file, by path. No two have the same `output_path`."""
    _, named = exports.contents(service, caller, batch_id, earlier=earlier)
    return JsonLines(_lines(service, list(named.items())))


def _lines(service: Service, named: Sequence[tuple[str, Job]]) -> Iterator[bytes]:
    for start in range(0, len(named), _VIEWS_AT_ONCE):
        names, jobs = zip(*named[start : start + _VIEWS_AT_ONCE], strict=True)
        with service.transaction() as session:
            views = job_views(session, jobs)
        for view, name in zip(views, names, strict=True):
            view.output_path = name
        yield "".join(view.model_dump_json(ensure_ascii=True) + "\n" for view in views).encode()


@router.post("/jobs")
def purify_batch_again(
    service: TheService,
    caller: Writer,
    batch_id: UUID,
    body: JobRequest | None = None,
    inherit: Inherit = True,
) -> BatchView:
    """Purify every file again, under one new budget."""
    steering.purify_again(service, caller, batch_id, body or JobRequest(), inherit=inherit)
    return get_batch(service, caller, batch_id)


@router.post("/cancel")
def cancel_batch(service: TheService, caller: Writer, batch_id: UUID) -> BatchView:
    steering.cancel(service, caller, batch_id)
    return get_batch(service, caller, batch_id)


@router.post("/retry")
def retry_batch(service: TheService, caller: Writer, batch_id: UUID) -> BatchView:
    """Run again only what failed or was cancelled."""
    steering.retry(service, caller, batch_id)
    return get_batch(service, caller, batch_id)


@router.post("/resume")
def resume_batch(
    service: TheService, caller: Writer, batch_id: UUID, body: Resume | None = None
) -> BatchView:
    """Go on after a pause, under a new budget if one is given."""
    steering.resume(service, caller, batch_id, body.budget if body else None)
    return get_batch(service, caller, batch_id)


@router.get("/zip", response_class=Stream)
def batch_zip(
    service: TheService, caller: Reader, batch_id: UUID, earlier: Earlier = False
) -> Stream:
    """The outputs, as corrected. If any is lacking, `INCOMPLETE.txt` in it says which."""
    return attachment(*exports.zipped(service, caller, batch_id, earlier=earlier))


@router.get("/labels", response_class=JsonLines)
def batch_labels(service: TheService, caller: Reader, batch_id: UUID) -> JsonLines:
    """The labels of the files that are done, for `purify train`."""
    return JsonLines(exports.labels(service, caller, batch_id)[0])


@router.delete("", status_code=204)
def delete_batch(service: TheService, caller: Writer, batch_id: UUID) -> None:
    """Delete the batch, and each of its files with all that came from it."""
    steering.delete_batch(service, caller, batch_id)

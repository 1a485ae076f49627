"""The page of files that came as one corpus."""

from collections.abc import Sequence
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Form, Response
from sqlalchemy import func, select

from purify.db.batches import latest_jobs
from purify.db.models.corrections import Correction
from purify.db.models.files import Batch, File
from purify.db.models.jobs import UNFINISHED, Job, Status
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.streaming import attachment
from purify.workers.batches import exports, steering
from purify.workers.job_request import JobRequest, Text
from purify.workers.jobs import forecasts, lifecycle
from purify.workers.jobs.views import batch_view, job_views
from purify.workers.judging import students
from purify.workers.results import stats
from purify.workers.teaching import checking
from purify.workers.web import facts, sessions
from purify.workers.web.queue import Queue
from purify.workers.web.rendering import page
from purify.workers.web.routes.jobs import PAGE, WORST, Next
from purify.workers.web.sessions import Reader, Writer

router = APIRouter(prefix="/batches/{batch_id}")

_SUMMED_JOBS = 100
_MODEL_FAILED = (Job.status == "failed", Job.error_kind == "model")


@router.get("")
def batch_page(
    service: TheService,
    caller: Reader,
    batch_id: UUID,
    status: Status | Literal[""] = "",
    name: Text = "",
    after: Text = "",
) -> Response:
    with service.transaction() as session:
        batch = batch_view(session, owned(session, Batch, caller, batch_id))
        jobs = latest_jobs(batch_id)
        wanted = (File.path > after, File.path.icontains(name.strip(), autoescape=True))
        listed = jobs.join(File).where(facts.with_status(status), *wanted).order_by(File.path)
        found = session.scalars(listed.limit(PAGE + 1)).all()
        shown = found[:PAGE]
        views = job_views(session, shown)
        paused = session.scalar(latest_jobs(batch_id, Job.status == "paused").limit(1))
        forecast = forecasts.forecast(session, paused) if paused else None
        summed: Sequence[Job] = []
        if batch.status not in UNFINISHED:
            # Ids are random, so the first by id are a random sample.
            done = latest_jobs(batch_id, Job.status == "done").order_by(Job.id)
            summed = session.scalars(done.limit(_SUMMED_JOBS)).all()
        worst = Queue(session, batch_id, is_batch=True).first(WORST) if summed else []
        usual = facts.usual_job(session, batch_id)
        last = session.scalar(jobs.order_by(Job.finished_at.desc().nulls_last()).limit(1))
        corrected = select(func.count(Correction.line)).join(File).where(File.batch_id == batch_id)
        values = {
            "students": students.listed(session, caller.owner),
            "check": checking.newest(session, caller, batch_id),
            "has_labels": facts.has_labels(session, jobs),
            "is_rerun": facts.is_rerun(session, jobs),
            "is_waiting": facts.is_waiting(session, jobs),
            "corrected": session.scalar(corrected),
            "blames_model": bool(session.scalar(jobs.where(*_MODEL_FAILED).limit(1))),
        }
    return page(
        "batch.html",
        caller=caller,
        batch=batch,
        views=views,
        status=status,
        name=name,
        following=shown[-1].file.path if len(found) > PAGE else None,
        paused=paused,
        forecast=forecast,
        worst=worst,
        request=usual and facts.request_of(usual),
        model=usual and usual.model,
        settings=service.settings,
        most_budget=lifecycle.most_budget(service, caller),
        is_settling=last and facts.is_settling(last),
        summed=len(summed),
        stats=stats.summed(service, summed) if summed else None,
        **values,
    )


@router.post("/again")
def again(service: TheService, caller: Writer, batch_id: UUID, body: JobRequest) -> Next:
    """Only what was changed in the form is applied, so a file keeps the settings of its own."""
    with service.transaction() as session:
        usual = facts.usual_job(session, owned(session, Batch, caller, batch_id).id)
    before = JobRequest.model_validate(usual.request if usual else {}).model_dump()
    asked = body.resolved(service.settings).model_dump()
    changes = JobRequest(**{name: value for name, value in asked.items() if value != before[name]})
    steering.purify_again(service, caller, batch_id, changes, inherit=True)
    return {"go": f"/batches/{batch_id}"}


@router.get("/zip")
@router.get("/labels")
def check_export(service: TheService, caller: Reader, batch_id: UUID) -> Next:
    """Refuses whatever the forms would be refused for, while the page can still say so."""
    exports.labels(service, caller, batch_id)
    return {}


@router.post("/zip")
def download(
    service: TheService, batch_id: UUID, secret: Annotated[str, Form()] = "", earlier: bool = False
) -> Response:
    caller = sessions.reader(service, secret)
    return attachment(*exports.zipped(service, caller, batch_id, earlier=earlier))


@router.post("/labels")
def labels(service: TheService, batch_id: UUID, secret: Annotated[str, Form()] = "") -> Response:
    return attachment(*exports.labels(service, sessions.reader(service, secret), batch_id))

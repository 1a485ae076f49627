"""The pages that teach a student, show how it did, and list the students."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, Response

from purify.db.keys import Caller
from purify.db.models.jobs import Job
from purify.workers.access import owned
from purify.workers.api.callers import TheService
from purify.workers.api.routes import students as api
from purify.workers.api.routes.students import NewTeaching, Rename, StudentId
from purify.workers.batches import steering
from purify.workers.errors.refusals import Conflict, NotFound
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.judging import students
from purify.workers.scheduler.wakeups import live_workers
from purify.workers.service import Service
from purify.workers.teaching import teachings
from purify.workers.web import sessions
from purify.workers.web.rendering import page
from purify.workers.web.routes.jobs import PAGE, Next
from purify.workers.web.sessions import Reader, Writer

router = APIRouter()


@router.get("/jobs/{job_id}/teach")
def teach_from_job(service: TheService, caller: Writer, job_id: UUID) -> Response:
    return _form(service, caller, job_id, is_batch=False)


@router.get("/batches/{batch_id}/teach")
def teach_from_batch(service: TheService, caller: Writer, batch_id: UUID) -> Response:
    return _form(service, caller, batch_id, is_batch=True)


def _form(service: Service, caller: Caller, source_id: UUID, *, is_batch: bool) -> Response:
    with service.transaction() as session:
        name = teachings.source_name(session, caller, source_id, is_batch)
        newest = teachings.done_jobs(source_id, is_batch).order_by(Job.created_at.desc())
        job = session.scalar(newest.limit(1))
        base = teachings.student_of(session, source_id, is_batch)
        own = students.listed(session, caller.owner)
        return page(
            "teach.html",
            name=name,
            source_id=source_id,
            is_batch=is_batch,
            is_stored=job and job.is_stored,
            corrected=teachings.has_corrections(session, source_id, is_batch),
            criteria=job and not job.request.get("student") and teachings.criteria_of(session, job),
            base=next((each for each in own if each.student == base), None),
            llm=service.settings.llm,
            cap=service.settings.cap(),
            sample=teachings.SAMPLE,
            largest_sample=teachings.LARGEST_SAMPLE,
        )


@router.post("/teachings")
def teach(service: TheService, caller: Writer, body: NewTeaching) -> Next:
    return {"go": f"/teachings/{api.teach(service, caller, body).teaching_id}"}


@router.get("/teachings/{teaching_id}")
def teaching_page(service: TheService, caller: Reader, teaching_id: UUID) -> Response:
    teaching = teachings.get(service, caller, teaching_id)
    return page(
        "teaching.html",
        caller=caller,
        teaching=teaching,
        settings=service.settings,
        no_worker=teaching.status == "queued" and not live_workers(service.redis, "purify"),
    )


@router.post("/teachings/{teaching_id}/again")
def again(service: TheService, caller: Writer, teaching_id: UUID) -> Next:
    teaching = teachings.get(service, caller, teaching_id)
    if not teaching.student:
        raise Conflict("this teaching has no student")
    request = JobRequest(student=teaching.student)
    if teaching.batch_id:
        steering.purify_again(service, caller, teaching.batch_id, request, inherit=True)
        return {"go": f"/batches/{teaching.batch_id}"}
    assert teaching.job_id
    with service.transaction() as session:
        file_id = owned(session, Job, caller, teaching.job_id).file_id
    job_id = lifecycle.purify_again(service, caller, file_id, request, inherit=True)
    return {"go": f"/jobs/{job_id}"}


@router.get("/students")
def students_page(service: TheService, caller: Reader) -> Response:
    with service.transaction() as session:
        return page(
            "students.html",
            caller=caller,
            students=students.listed(session, caller.owner),
            origins=teachings.origins(session, caller.owner),
            teachings=teachings.newest(session, caller.owner, PAGE),
        )


@router.post("/students/{student}/rename")
def rename(service: TheService, caller: Writer, student: StudentId, body: Rename) -> Next:
    students.rename(service, caller, student, body.name)
    return {"go": "/students"}


@router.post("/students/{student}/delete")
def delete(service: TheService, caller: Writer, student: StudentId) -> Next:
    students.delete(service, caller, student)
    return {"go": "/students"}


@router.get("/students/{student}/file")
def check_download(service: TheService, caller: Reader, student: StudentId) -> Next:
    """Refuses whatever the form would be refused for, while the page can still say so."""
    with service.transaction() as session:
        if not students.hold(session, caller.owner, student):
            raise NotFound("this student has been deleted")
    return {}


@router.post("/students/{student}/file")
def download(
    service: TheService, student: StudentId, secret: Annotated[str, Form()] = ""
) -> Response:
    return api.download_student(service, sessions.reader(service, secret), student)

"""Routes that teach students, and keep them."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path
from pydantic import BaseModel, ConfigDict

from purify.workers.api.callers import Reader, TheService, Writer
from purify.workers.api.routes.jobs import Resume
from purify.workers.api.streaming import Stream, attachment
from purify.workers.judging import students
from purify.workers.judging.students import Name, StudentView
from purify.workers.storage.names import safe_filename
from purify.workers.teaching import teachings
from purify.workers.teaching.studies import TEACHINGS, Source
from purify.workers.teaching.teachings import TeachingRequest, TeachingView

router = APIRouter(prefix="/api", tags=["students"])

StudentId = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]


class NewTeaching(TeachingRequest, Source):
    pass


class StudentList(BaseModel):
    students: list[StudentView]


class Rename(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name


@router.post("/teachings")
def teach(service: TheService, caller: Writer, body: NewTeaching) -> TeachingView:
    """Teach a student from a job or a batch: from its corrections, from criteria, or both."""
    request = TeachingRequest(**body.model_dump(exclude=set(Source.model_fields)))
    teaching_id = teachings.start(service, caller, *body.source, request)
    return teachings.get(service, caller, teaching_id)


@router.get("/teachings/{teaching_id}")
def get_teaching(service: TheService, caller: Reader, teaching_id: UUID) -> TeachingView:
    return teachings.get(service, caller, teaching_id)


@router.post("/teachings/{teaching_id}/cancel")
def cancel_teaching(service: TheService, caller: Writer, teaching_id: UUID) -> TeachingView:
    TEACHINGS.cancel(service, caller, teaching_id)
    return teachings.get(service, caller, teaching_id)


@router.post("/teachings/{teaching_id}/resume")
def resume_teaching(
    service: TheService, caller: Writer, teaching_id: UUID, body: Resume | None = None
) -> TeachingView:
    """Go on after a pause, under a new budget if one is given."""
    TEACHINGS.resume(service, caller, teaching_id, body.budget if body else None)
    return teachings.get(service, caller, teaching_id)


@router.get("/students")
def list_students(service: TheService, caller: Reader) -> StudentList:
    """Your students, newest first."""
    with service.transaction() as session:
        return StudentList(students=students.listed(session, caller.owner))


@router.get("/students/{student}", response_class=Stream)
def download_student(service: TheService, caller: Reader, student: StudentId) -> Stream:
    """The student's file, for `purify clean --student`."""
    content, view = students.read(service, caller, student)
    return attachment([content], safe_filename(f"{view.name or student[:12]}.npz"))


@router.patch("/students/{student}")
def rename_student(
    service: TheService, caller: Writer, student: StudentId, body: Rename
) -> StudentView:
    return students.rename(service, caller, student, body.name)


@router.delete("/students/{student}", status_code=204)
def delete_student(service: TheService, caller: Writer, student: StudentId) -> None:
    """Refused while an unfinished job uses it."""
    students.delete(service, caller, student)

"""Students, brought or taught. Each owner has a row, and the file is stored once by its hash."""

import hashlib
import unicodedata
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.db.models.files import Student
from purify.db.models.jobs import Job
from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import PurifyError
from purify.workers.errors.refusals import Conflict, NotFound, Refusal
from purify.workers.service import Service
from purify.workers.storage import layout

MOST_BYTES = 64 << 20
_LONGEST_NAME = 100
_FILE_LOCKS, _NAME_LOCKS = 21, 22


def _without_controls(name: str) -> str:
    if any(unicodedata.category(each) == "Cc" for each in name):
        raise ValueError("it holds a control character")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=_LONGEST_NAME),
    AfterValidator(_without_controls),
]


class StudentView(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    student: str
    """Its id, which is the SHA-256 of its file."""
    name: str | None
    criteria: str | None
    created_at: datetime


def add(service: Service, caller: Caller, content: bytes) -> str:
    from purify.pipelines.judges.builtin.student.file import from_bytes

    try:
        criteria = from_bytes(content).criteria
    except PurifyError as error:
        raise Refusal(str(error)) from None
    # Written first, so that the transaction does not wait for a large file.
    service.store.put(layout.student(_hash(content)), content)
    with service.transaction() as session:
        return register(service, session, caller.owner, content, criteria).sha256


def register(
    service: Service, session: Session, owner: str, content: bytes, criteria: str | None
) -> Student:
    """Gives it to `owner`. The lock keeps another owner from removing the file meanwhile."""
    sha256 = _hash(content)
    _lock(session, _FILE_LOCKS, sha256)
    if not service.store.exists(layout.student(sha256)):
        service.store.put(layout.student(sha256), content)
    student = session.get(Student, (owner, sha256)) or Student(owner=owner, sha256=sha256)
    student.criteria = criteria and storable(criteria)
    session.add(student)
    session.flush()
    return student


def name_like(session: Session, student: Student, wish: str) -> None:
    """A name that is taken gets a number."""
    taken = _other_names(session, student)
    numbered = (f"{wish[: _LONGEST_NAME - 8]} {number}" for number in count(2))
    name = wish[:_LONGEST_NAME]
    student.name = name if name not in taken else next(n for n in numbered if n not in taken)


def listed(session: Session, owner: str) -> list[StudentView]:
    """Newest first."""
    own = select(Student).where(Student.owner == owner)
    return list(map(view, session.scalars(own.order_by(Student.created_at.desc()))))


def view(student: Student) -> StudentView:
    return StudentView(
        student=student.sha256,
        name=student.name,
        criteria=student.criteria,
        created_at=student.created_at,
    )


def hold(session: Session, owner: str, sha256: str) -> Student | None:
    """It cannot be deleted before the commit, so a job may start to use it."""
    return session.get(Student, (owner, sha256), with_for_update={"read": True, "key_share": True})


def rename(service: Service, caller: Caller, sha256: str, name: str) -> StudentView:
    with service.transaction() as session:
        student = _owned(session, caller, sha256)
        if name in _other_names(session, student):
            raise Conflict(f"another student is named {name!r}")
        student.name = name
        return view(student)


def read(service: Service, caller: Caller, sha256: str) -> tuple[bytes, StudentView]:
    with service.transaction() as session:
        student = view(_owned(session, caller, sha256))
    return service.store.get(layout.student(sha256)), student


def delete(service: Service, caller: Caller, sha256: str) -> None:
    with service.transaction() as session:
        student = _owned(session, caller, sha256)
        session.delete(student)
        # This waits for whoever holds it, so a job that is being started is counted.
        session.flush()
        using = (Job.owner == caller.owner, Job.request["student"].as_string() == sha256)
        if jobs := session.scalar(select(func.count()).where(*using, Job.finished_at.is_(None))):
            raise Conflict(
                f"the student is in use (unfinished jobs: {jobs:,}). Wait for them, or cancel them"
            )
        if not session.scalar(select(exists().where(Student.sha256 == sha256))):
            service.store.delete(layout.student(sha256))


def fetch(service: Service, sha256: str, folder: Path) -> Path:
    """A copy on this machine's disk."""
    path = folder / sha256
    if not path.exists():
        with atomic_write(path) as file:
            file.write(service.store.get(layout.student(sha256)))
    return path


def _owned(session: Session, caller: Caller, sha256: str) -> Student:
    _lock(session, _FILE_LOCKS, sha256)
    if not (student := session.get(Student, (caller.owner, sha256))):
        raise NotFound(f"no such student: {sha256}")
    return student


def _other_names(session: Session, student: Student) -> set[str | None]:
    """The names of the owner's other students. They are locked until the commit."""
    _lock(session, _NAME_LOCKS, student.owner)
    others = (Student.owner == student.owner, Student.sha256 != student.sha256)
    return set(session.scalars(select(Student.name).where(*others)))


def _lock(session: Session, kind: int, key: str) -> None:
    session.execute(select(func.pg_advisory_xact_lock(kind, func.hashtext(key))))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

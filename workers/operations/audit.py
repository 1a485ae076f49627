"""Compares the store with what Postgres says is in it. It changes neither, and may run live."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import Select, select

from purify.db.models.files import File, Student, Trash
from purify.db.models.jobs import Job, Step
from purify.db.models.results import JudgedPart
from purify.workers.service import Service
from purify.workers.storage import layout

_PAGE = 500
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Problem:
    kind: Literal["missing", "damaged", "unreadable", "stuck", "orphan"]
    what: str
    detail: str


@dataclass(frozen=True)
class _Expected:
    key: str
    role: str
    size: int | None = None
    sha256: str | None = None


class Audit:
    def __init__(self, service: Service, *, checksums: bool = True) -> None:
        self._service = service
        self._checksums = checksums
        self.files = 0
        self.bytes = 0

    def problems(self) -> Iterator[Problem]:
        yield from self._check_table(File, _of_file)
        yield from self._check_table(Job, self._of_job)
        for sha256 in self._all(select(Student.sha256).distinct()):
            student = _Expected(layout.student(sha256), "a student", sha256=sha256)
            still_listed = select(Student.owner).where(Student.sha256 == sha256)
            if (problem := self._check(student)) and self._all(still_listed):
                yield problem
        yield from self._stuck_jobs()
        # An upload is stored just before its row is committed, so the suspects get a second look.
        suspects = list(self._unclaimed(self._service.store.keys()))
        for key in self._unclaimed(suspects):
            if self._service.store.exists(key):
                yield Problem("orphan", key, "no file or job owns it")
        for trash in self._all(select(Trash).where(Trash.error.is_not(None))):
            yield Problem("orphan", trash.folder, f"the store cannot remove it: {trash.error}")

    def _check_table(
        self, table: Any, expected: Callable[[Any], Iterator[_Expected]]
    ) -> Iterator[Problem]:
        for row in self._service.rows(select(table), table.id):
            found = {item: problem for item in expected(row) if (problem := self._check(item))}
            if found:
                # The row may have been deleted or changed since its page was read.
                for now in self._all(select(table).where(table.id == row.id)):
                    yield from (found[item] for item in expected(now) if item in found)

    def _of_job(self, job: Job) -> Iterator[_Expected]:
        for variant, stored in job.outputs.items():
            role = f"the {variant} output of job {job.id}"
            yield _Expected(stored["key"], role, stored["size"], stored["sha256"])
        for number in range(0 if job.outdated or not job.is_stored else job.parts_planned):
            yield _Expected(layout.part(job.id, number), f"part {number + 1} of job {job.id}")
        if job.finished_at is None:
            for key in self._all(select(JudgedPart.key).where(JudgedPart.job_id == job.id)):
                yield _Expected(key, f"a cleaned part of the unfinished job {job.id}")

    def _check(self, item: _Expected) -> Problem | None:
        self.files += 1
        try:
            with self._service.store.open(item.key) as file:
                size = file.seek(0, 2)
                self.bytes += size
                if item.size is not None and size != item.size:
                    detail = f"{item.role} has {size:,} bytes, not {item.size:,}"
                    return Problem("damaged", item.key, detail)
                if self._checksums and item.sha256:
                    file.seek(0)
                    digest = hashlib.sha256()
                    while block := file.read(_BLOCK):
                        digest.update(block)
                    if digest.hexdigest() != item.sha256:
                        return Problem("damaged", item.key, f"{item.role} has another checksum")
        except FileNotFoundError:
            return Problem("missing", item.key, item.role)
        except OSError as error:
            return Problem("unreadable", item.key, f"{item.role}: {error.strerror or error}")
        return None

    def _stuck_jobs(self) -> Iterator[Problem]:
        has_steps = select(Step.id).where(Step.job_id == Job.id).exists()
        live = (Job.finished_at.is_(None), Job.status != "paused")
        for job_id in self._all(select(Job.id).where(*live, ~has_steps)):
            yield Problem("stuck", f"job {job_id}", "unfinished, with no step left to take")
        for job_id in self._all(select(Job.id).where(Job.outdated)):
            yield Problem("stuck", f"job {job_id}", "of an earlier release: run `purify migrate`")

    def _unclaimed(self, keys: Iterable[str]) -> Iterator[str]:
        keys = iter(keys)
        while page := list(itertools.islice(keys, _PAGE)):
            names = {name for key in page for name in key.split("/")[1:2]}
            ids = [found for name in names if (found := _as_id(name))]
            students = select(Student.sha256).where(Student.sha256.in_(filter(str.isascii, names)))
            jobs = self._all(select(Job).where(Job.id.in_(ids)))
            claimed = {
                "tmp",  # Drafts are the sweeper's to remove.
                *map(layout.upload_folder, self._all(select(File.id).where(File.id.in_(ids)))),
                *(folder for job in jobs for folder in _folders_of(job)),
                *map(layout.student, self._all(students)),
                *self._all(select(Trash.folder)),
            }
            yield from (key for key in page if claimed.isdisjoint(_with_parents(key)))

    def _all(self, query: Select[Any]) -> list[Any]:
        with self._service.transaction() as session:
            return list(session.scalars(query))


def _folders_of(job: Job) -> Iterator[str]:
    """The folders that a job owns. Anything else under its folder is an orphan."""
    yield layout.job_folder(job.id) if job.outdated else layout.folder_of(layout.part(job.id, 0))
    yield layout.folder_of(layout.line_counts(job.id))
    yield from (stored["key"] for stored in job.outputs.values())
    if job.status != "done" or job.counts.get("failed"):
        yield layout.cleaned_folder(job.id)


def _with_parents(key: str) -> Iterator[str]:
    return itertools.accumulate(key.split("/"), "{}/{}".format)


def _of_file(file: File) -> Iterator[_Expected]:
    if file.sha256:
        yield _Expected(file.key, f"the original of file {file.id}", file.size, file.sha256)


def _as_id(name: str) -> UUID | None:
    try:
        return UUID(name)
    except ValueError:
        return None

"""Takes a file in, from any entry point. Once `accept` returns, it cannot be lost."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.workers.access import owned, require
from purify.workers.errors.refusals import Conflict, Refusal, TooLarge
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.service import Service
from purify.workers.storage import layout, trash
from purify.workers.storage.names import safe_filename, safe_path


@dataclass(frozen=True)
class Accepted:
    file_id: UUID
    filename: str
    job_id: UUID


def admit(service: Service, caller: Caller, size: int | None = None) -> None:
    """Refuse now what would be refused later, before its bytes are sent."""
    require(caller, "write")
    check_size(service, size or 0)
    with service.transaction() as session:
        lifecycle.check_backlog(service, session, caller.owner)


def check_size(service: Service, size: int, name: str = "an upload") -> None:
    if size > (limit := service.settings.max_upload_size):
        raise TooLarge(f"{name} may hold at most {limit:,} bytes (PURIFY_MAX_UPLOAD_SIZE)")


class Incoming:
    """One file on its way in. Closing it without `accept` leaves nothing behind."""

    def __init__(self, service: Service, caller: Caller, filename: str) -> None:
        require(caller, "write")
        self._service = service
        self._caller = caller
        self._id = uuid4()
        self._filename = safe_filename(filename)
        self._draft = service.store.draft(layout.original(self._id, self._filename))

    def write(self, data: bytes) -> None:
        check_size(self._service, self._draft.size + len(data))
        self._draft.write(data)

    def accept(
        self,
        request: JobRequest | None = None,
        *,
        batch_id: UUID | None = None,
        path: str | None = None,
        idempotency_key: str | None = None,
    ) -> Accepted:
        request = (request or JobRequest()).resolved(self._service.settings)
        request = lifecycle.with_destination(self._service, self._caller.owner, request)
        lifecycle.check_budget(self._service, self._caller, request.budget)
        file = File(
            id=self._id,
            owner=self._caller.owner,
            batch_id=batch_id,
            filename=self._filename,
            path=safe_path(path) if path else self._filename,
            key=self._draft.key,
            size=self._draft.size,
            sha256=self._draft.sha256,
            idempotency_key=idempotency_key,
        )
        folder = layout.upload_folder(self._id)
        with self._service.transaction() as session:
            batch = owned(session, Batch, self._caller, batch_id) if batch_id else None
            if batch and request.drop_repeated and not batch.announced:
                raise Refusal(
                    "drop_repeated counts over the whole batch: give `files` when you open it"
                )
            if earlier := _same_upload(session, file, request):
                return earlier
            # Listed as trash until its rows exist, so that a kill in between leaves no orphan.
            trash.add(session, [folder], 3600)
        self._draft.publish()
        try:
            with self._service.transaction() as session:
                if batch_id:
                    owned(session, Batch, self._caller, batch_id, keep=True)
                trash.take_back(session, folder)
                job = lifecycle.start(self._service, session, file, request, batch_id)
        except IntegrityError:
            # The same upload came twice at once.
            with self._service.transaction() as session:
                if earlier := _same_upload(session, file, request):
                    return earlier
            raise
        return Accepted(file.id, file.filename, job.id)

    def close(self) -> None:
        self._draft.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def _same_upload(session: Session, file: File, request: JobRequest) -> Accepted | None:
    """The upload that this one repeats, by its Idempotency-Key or by its place in a batch."""
    marks = []
    if file.idempotency_key:
        marks.append(("this Idempotency-Key", File.idempotency_key == file.idempotency_key))
    if file.batch_id:
        same_place = (File.batch_id == file.batch_id) & (File.path == file.path)
        marks.append((f"the path {file.path!r} of this batch", same_place))
    for what, same in marks:
        first = select(Job).join(File).where(File.owner == file.owner, same)
        if job := session.scalar(first.order_by(Job.created_at).limit(1)):
            was = (job.file.sha256, job.file.path, JobRequest.model_validate(job.request))
            if was != (file.sha256, file.path, request):
                raise Conflict(f"{what} was used for another file or other settings")
            return Accepted(job.file_id, job.file.filename, job.id)
    return None

"""Download tokens: each opens one variant of one file, for a while."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from purify.db import corrections
from purify.db.batches import earlier_job
from purify.db.keys import Caller, digest, new_secret
from purify.db.models.access import ApiKey, Token
from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.db.store import Stored
from purify.workers.access import owned, require
from purify.workers.errors.refusals import Conflict, NotFound
from purify.workers.jobs import lifecycle
from purify.workers.results import documents, rebuilding
from purify.workers.service import Service

Variant = Literal["purified", "original", "deletions"]

_NO_TOKEN = "the download token is unknown, expired, used or revoked"


@dataclass(frozen=True)
class Opened:
    file: Stored
    has_changed: bool
    """The link may have served other bytes than these."""
    single_use: UUID | None
    """The token's id, if a download spends it."""


@dataclass(frozen=True)
class Issued:
    id: UUID
    token: str
    expires_at: datetime
    file: Stored

    @property
    def path(self) -> str:
        return f"/api/files/download/{self.token}"


def issue(
    service: Service,
    caller: Caller,
    file_id: UUID,
    variant: Variant = "purified",
    *,
    job_id: UUID | None = None,
    seconds: int = 3600,
    single_use: bool = False,
    wait: bool = True,
    revision: int | None = None,
) -> Issued:
    """The output is that of `job_id`, or else of the file's newest job, as corrected by now.

    If a worker has still to apply corrections, this waits for it, or else raises NotReady.
    """
    require(caller, "read")

    def ask(revision: int | None) -> Issued:
        with service.transaction() as session:
            file = owned(session, File, caller, file_id, keep=True)
            job = None if variant == "original" else _done_job(session, caller, file, job_id)
            revision = file.revision if revision is None else revision
            if name := rebuilding.name_of(session, job, variant, revision) if job else variant:
                secret, now = new_secret("dl_"), session.scalars(select(func.now())).one()
                stored = _stored(file, job, name)
                token = Token(
                    id=uuid4(),
                    hash=digest(secret),
                    key_id=caller.key_id,
                    file_id=file.id,
                    job_id=job.id if job else None,
                    variant=variant,
                    sha256=stored.sha256,
                    single_use=single_use,
                    expires_at=now + timedelta(seconds=seconds),
                )
                session.add(token)
                return Issued(token.id, secret, token.expires_at, stored)
        assert job
        rebuilding.hurry(service, job, revision)

    return rebuilding.when_ready(ask) if wait else ask(revision)


def output(service: Service, job: Job, variant: Variant = "purified") -> Stored:
    """What a download from this finished job would hold now."""
    if variant == "original":
        return _stored(job.file, None, variant)

    def ask(revision: int | None) -> Stored:
        with service.transaction() as session:
            now = session.get(Job, job.id)
            if now is None:
                raise NotFound(f"{job.file.path} has just been deleted")
            revision = now.file.revision if revision is None else revision
            if name := rebuilding.name_of(session, now, variant, revision):
                return _stored(now.file, now, name)
        rebuilding.hurry(service, now, revision)

    return rebuilding.when_ready(ask)


def look(service: Service, secret: str, revision: int | None = None) -> Opened:
    """What the token opens, as corrected by now. Raises NotReady while that is being written."""
    with service.transaction() as session:
        token = session.scalar(
            select(Token)
            .join(ApiKey)
            .where(Token.hash == digest(secret), Token.expires_at > func.now())
            .where(ApiKey.revoked_at.is_(None))
        )
        if token is None or (file := session.get(File, token.file_id)) is None:
            raise NotFound(_NO_TOKEN)
        job = session.get(Job, token.job_id) if token.job_id else None
        revision = file.revision if revision is None else revision
        name = rebuilding.name_of(session, job, token.variant, revision) if job else token.variant
        if name:
            stored = _stored(file, job, name)
            has_changed = stored.sha256 != token.sha256
            if has_changed:
                # Mark the token for good: after an undo the bytes match again, but others were
                # served.
                session.execute(update(Token).where(Token.id == token.id).values(sha256=None))
            return Opened(stored, has_changed, token.id if token.single_use else None)
    assert job
    rebuilding.hurry(service, job, revision)


def spend(service: Service, opened: Opened) -> None:
    if opened.single_use:
        with service.transaction() as session:
            gone = delete(Token).where(Token.id == opened.single_use).returning(Token.id)
            if not session.scalar(gone):
                raise NotFound(_NO_TOKEN)


def redeem(service: Service, secret: str, *, use: bool = True) -> Stored:
    """Waits for what the token opens. With `use`, a single-use token is spent by this call."""
    opened = rebuilding.when_ready(lambda revision: look(service, secret, revision))
    if use:
        spend(service, opened)
    return opened.file


def revoke(service: Service, caller: Caller, file_id: UUID, token_id: UUID) -> None:
    with service.transaction() as session:
        owned(session, File, caller, file_id)
        gone = delete(Token).where(Token.id == token_id, Token.file_id == file_id)
        if not (key_id := session.scalar(gone.returning(Token.key_id))):
            raise NotFound(f"no such token: {token_id}")
        if key_id != caller.key_id:
            require(caller, "write")


def _done_job(session: Session, caller: Caller, file: File, job_id: UUID | None) -> Job:
    job = owned(session, Job, caller, job_id) if job_id else lifecycle.latest(session, file.id)
    if job is None or job.file_id != file.id:
        raise NotFound(f"the file has no such job: {job_id}")
    # A failed retry leaves the earlier output, which is served unless it needs corrections.
    if job.status != "done" and not (
        job.outputs and job.finished_at and not corrections.any_in(session, file.id)
    ):
        # Do not serve an older job's output unasked: it would pass for that of the new settings.
        reason = f" ({job.error})" if job.error else ""
        if earlier := session.scalar(
            select(earlier_job()).select_from(Job).where(Job.id == job.id)
        ):
            reason += f". The earlier output is that of job {earlier}: download it by that id"
        raise Conflict(f"{file.filename} has no output: its job {job.id} is {job.status}{reason}")
    return job


def _stored(file: File, job: Job | None, variant: str) -> Stored:
    if job is not None:
        documents.check_stored(job)
        if variant not in job.outputs:
            raise NotFound("the job has run again since this link was made: ask for a new one")
        return Stored(**job.outputs[variant])
    if file.sha256 is None:
        raise Conflict(f"{file.filename} has not been fetched from its source")
    return Stored(file.key, file.size, file.sha256, file.filename)

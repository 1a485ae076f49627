"""Keeps the list of what has been written to destinations, and from what."""

import importlib.metadata
from dataclasses import asdict
from functools import cache
from typing import Any, Literal

from sqlalchemy import ARRAY, Text, any_, case, literal, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.db.models.outputs import Change, WrittenOutput
from purify.pipelines.runner.checkpoint import key_of
from purify.pipelines.streams.names import output_name, unused_name
from purify.workers.destinations.outdated import drop_from_search
from purify.workers.job_request import JobRequest
from purify.workers.service import Service

_version = cache(importlib.metadata.version)
_NO_EFFECT = {"budget", "budget_group", "webhook_url", "webhook_secret"}


def recipe_of(
    service: Service, request: JobRequest, model: str | None, submission: dict[str, Any]
) -> str:
    """The same input gives the same output for as long as this stays the same."""
    return key_of(
        _version("purify"),
        request.model_dump(mode="json", exclude=_NO_EFFECT),
        model,
        asdict(service.settings.limits),
        request.drop_repeated and submission.get("corpus"),
    )


def recipe_of_job(service: Service, session: Session, job: Job) -> str:
    request = JobRequest.model_validate(job.request)
    return recipe_of(service, request, job.model, submission_of(session, job))


def submission_of(session: Session, job: Job) -> dict[str, Any]:
    return session.get_one(Batch, job.file.batch_id).submission if job.file.batch_id else {}


def free_url(session: Session, file: File, request: JobRequest) -> str:
    """`page.html` and `page.txt` of one batch must not be written to one place."""

    class Taken:
        def __contains__(self, url: object) -> bool:
            others = (File.batch_id == file.batch_id, File.id != file.id)
            same = select(Job.id).join(File).where(Job.output_url == url, *others)
            return bool(file.batch_id and session.scalar(select(same.exists())))

    name = output_name(file.path, request.corpus_options())
    return unused_name(f"{request.destination}{name}", Taken())


def note(
    service: Service,
    session: Session,
    job: Job,
    stamp: str | None,
    *,
    is_final: bool,
    input_stamp: str | None,
    input_digest: str | None = None,
) -> None:
    """Record that the job's output has this stamp. `is_final` is false if a retry might help."""
    was = session.get(WrittenOutput, (job.owner, job.output_url))
    values = {
        "stamp": stamp,
        "destination": job.request["destination"],
        "source": submission_of(session, job).get("source"),
        "input": job.input_name,
        "input_stamp": input_stamp,
        "input_size": job.file.size,
        "input_digest": input_digest,
        "recipe": recipe_of_job(service, session, job) if is_final else None,
        "documents": job.counts.get("documents", 0),
        "failed": job.counts.get("failed", 0),
        "job_id": job.id,
        "batch_id": job.file.batch_id,
        "change": _change(was, stamp, job),
        "listed": False,
    }
    row = insert(WrittenOutput).values(owner=job.owner, url=job.output_url, **values)
    session.execute(row.on_conflict_do_update(index_elements=["owner", "url"], set_=values))
    drop_from_search(session, job.owner, job.output_url)


def take_over(
    session: Session, batch: Batch, urls: list[str], change: Literal["unchanged", "stale"]
) -> None:
    """For outputs that the batch leaves as they are, and is to list."""
    table = WrittenOutput
    is_news = ~table.listed & (table.change != "stale") & literal(change == "unchanged")
    own = update(table).where(
        table.owner == batch.owner, table.url == any_(literal(urls, ARRAY(Text)))
    )
    session.execute(
        own.values(
            batch_id=batch.id,
            source=batch.submission.get("source"),
            change=case((is_news, table.change), else_=change),
            listed=False,
        ),
        execution_options={"synchronize_session": False},
    )


def is_overtaken(session: Session, job: Job) -> bool:
    """Whether a job that was started later has written this one's output."""
    same = (WrittenOutput.owner == job.owner, WrittenOutput.url == job.output_url)
    later = select(WrittenOutput.url).join(Job).where(*same, Job.created_at > job.created_at)
    return bool(session.scalar(later))


def _change(was: WrittenOutput | None, stamp: str | None, job: Job) -> Change:
    """How the output differs from before the batch began, over all of its retries and reruns."""
    before = was.stamp if was else None
    so_far: Change = "unchanged"
    if was and was.change != "stale" and (was.batch_id == job.file.batch_id or not was.listed):
        so_far = was.change
    if stamp == before:
        return so_far
    if not stamp:
        return "removed"
    return "changed" if before and so_far != "added" else "added"

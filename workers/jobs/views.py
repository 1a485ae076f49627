"""Files, jobs and batches as callers see them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from purify.db.batches import HAS_FAILURES, earlier_job, in_batch, latest_jobs
from purify.db.models.files import Batch, File
from purify.db.models.jobs import UNFINISHED, Job, Status, Step
from purify.db.models.results import DocumentResult, FailedDocument
from purify.db.spending import spent
from purify.pipelines.core.verdict import Usage
from purify.pipelines.pieces import output_name
from purify.pipelines.stats.counts import UNREAD
from purify.workers.destinations import manifests
from purify.workers.job_request import JobRequest

BatchStatus = Literal[Status, "incomplete"]

_FAILURES_SHOWN = 20


class View(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Counts(View):
    """Further counts, such as `skipped`, are there when they are not zero."""

    model_config = ConfigDict(extra="allow")

    documents: int = 0
    """Cleaned ones. Those that failed are counted apart."""
    failed: int = 0
    emptied: int = 0
    lines_in: int = 0
    lines_out: int = 0
    bytes_in: int = 0
    bytes_out: int = 0
    oversized: int = 0
    """Lines that were judged by their head and tail alone."""


class Cost(View):
    requests: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float | None
    """Null if the model's price is unknown."""


class FailureView(View):
    name: str
    row: int | None
    id: str | None
    reason: str


class TextView(View):
    name: str
    row: int | None
    id: str | None


class JobView(View):
    job_id: UUID
    file_id: UUID
    batch_id: UUID | None
    filename: str
    path: str
    output_path: str
    """Where its output belongs in its batch's folder."""
    output_url: str | None
    """Where in its destination the output is, once the job is done."""
    status: Status
    progress: float
    """From 0 to 1."""
    counts: Counts
    cost: Cost
    error: str | None
    failures: list[FailureView]
    """The first few. `/api/jobs/{job_id}/failures` has them all, each with its record."""
    unread: list[TextView]
    """The first few texts that Purify could not read."""
    sites: list[str]
    """The first few sites whose templates were learnt."""
    index: Literal["off", "waiting", "running", "done", "failed"]
    index_error: str | None
    judge: str
    model: str | None
    criteria: str | None
    understood: str | None
    """What the criteria were taken to mean, if they needed no model."""
    budget: float | None
    settings: dict[str, Any]
    """All that it was run with, by the names of an upload's fields, but the webhook's secret."""
    earlier_job_id: UUID | None
    """If it failed or was cancelled: the job before it whose output can still be fetched."""
    created_at: datetime
    finished_at: datetime | None


class FileView(View):
    file_id: UUID
    batch_id: UUID | None
    filename: str
    path: str
    size: int
    sha256: str | None
    created_at: datetime


class BatchView(View):
    batch_id: UUID
    name: str
    status: BatchStatus
    """`done` only when every file has come and is done. Otherwise it ends as `cancelled` if any
    file is, `failed` if all are, or else `incomplete`."""
    progress: float
    jobs: dict[Status, int]
    """How many of its files have each status, by the newest job of each."""
    files_with_failures: int
    """Files that failed, or in which a document did."""
    missing: int
    """Files that were announced, and have not come."""
    earlier: int
    """Files whose rerun failed or was cancelled, and which have an output from before."""
    counts: Counts
    """Of what its outputs hold, or will. A cancelled or failed file adds only to `failed`."""
    cost: Cost
    """Of every run of its files."""
    manifest: str | None
    """With a destination: the address of the list of what was written, once it has ended."""
    changes: dict[str, int]
    """How many lines of that list have each status, such as `added` or `unchanged`."""
    error: str | None
    """Why that list could not be written."""
    created_at: datetime


def file_view(file: File) -> FileView:
    return FileView(
        file_id=file.id,
        batch_id=file.batch_id,
        filename=file.filename,
        path=file.path,
        size=file.size,
        sha256=file.sha256,
        created_at=file.created_at,
    )


def failure_view(failed: FailedDocument) -> FailureView:
    return FailureView(
        name=failed.name, row=failed.row or None, id=failed.document_id, reason=failed.reason
    )


def job_views(session: Session, jobs: Sequence[Job]) -> list[JobView]:
    ids = [job.id for job in jobs]
    costs = spent(session, ids)
    indexing = select(Step.job_id).where(Step.job_id.in_(ids), Step.kind == "index", ~Step.held)
    being_indexed = set(session.scalars(indexing))
    earlier = dict(session.execute(select(Job.id, earlier_job()).where(Job.id.in_(ids))).all())
    return [
        _job_view(
            session, job, costs.get(job.id, Usage()), job.id in being_indexed, earlier.get(job.id)
        )
        for job in jobs
    ]


def _job_view(
    session: Session, job: Job, cost: Usage, being_indexed: bool, earlier: UUID | None
) -> JobView:
    request = JobRequest.model_validate(job.request)
    failures: list[FailureView] = []
    if job.counts.get("failed"):
        table = FailedDocument
        first = (
            select(table)
            .options(defer(table.record))
            .where(table.job_id == job.id)
            .order_by(table.part, table.piece, table.row)
            .limit(_FAILURES_SHOWN)
        )
        failures = list(map(failure_view, session.scalars(first)))
    return JobView(
        job_id=job.id,
        file_id=job.file_id,
        batch_id=job.batch_id,
        filename=job.file.filename,
        path=job.file.path,
        output_path=output_name(job.file.path, request.corpus_options()),
        output_url=job.output_url,
        status=job.status,
        progress=1 if job.status == "done" else round(min(job.progress, 0.99), 4),
        counts=Counts(**job.counts),
        cost=Cost(**asdict(cost)),
        error=job.error,
        failures=failures,
        sites=job.sites,
        unread=_unread(session, job) if job.counts.get(UNREAD) else [],
        index=_index_state(job, request, being_indexed),
        index_error=job.index_error,
        judge=str(request.judge),
        model=job.model,
        criteria=request.criteria,
        understood=plain.meaning if (plain := request.options.plain_criteria) else None,
        budget=job.budget,
        settings=request.model_dump(mode="json", exclude={"webhook_secret"}),
        earlier_job_id=earlier,
        created_at=job.created_at,
        finished_at=job.finished_at,
    )


def _unread(session: Session, job: Job) -> list[TextView]:
    table = DocumentResult
    first = (
        select(table.name, table.row, table.document_id)
        .where(table.job_id == job.id, table.unread.is_(True))
        .order_by(table.part, table.piece, table.row)
        .limit(_FAILURES_SHOWN)
    )
    return [TextView(name=name, row=row or None, id=id) for name, row, id in session.execute(first)]


def _index_state(
    job: Job, request: JobRequest, being_indexed: bool
) -> Literal["off", "waiting", "running", "done", "failed"]:
    if not request.index or job.status in ("failed", "cancelled"):
        return "off"
    if job.status != "done":
        return "waiting"
    if being_indexed:
        return "running"
    return "failed" if job.index_error else "done"


def batch_view(session: Session, batch: Batch) -> BatchView:
    columns = (Job.status, Job.progress, Job.counts, File.size, HAS_FAILURES.label("has_failures"))
    newest = latest_jobs(batch.id).with_only_columns(*columns, earlier_job().label("earlier"))
    jobs = session.execute(newest.join_from(Job, File)).all()
    missing = max((batch.announced or 0) - len(jobs), 0)
    statuses: Counter[Status] = Counter(job.status for job in jobs)
    counts: Counter[str] = Counter()
    for job in jobs:
        has_no_output = job.status in ("failed", "cancelled")
        counts.update({"failed": job.counts.get("failed", 0)} if has_no_output else job.counts)
    # A file that failed or was cancelled is no progress towards the outputs.
    live = [job for job in jobs if job.status not in ("failed", "cancelled")]
    done = sum((job.size + 1) * (job.progress if job.status in UNFINISHED else 1) for job in live)
    progress = done / sum(job.size + 1 for job in live) if live else bool(jobs)
    costs = spent(session, select(Job.id).where(in_batch(batch.id)))
    status, manifest = _batch_status(statuses, missing), manifests.of_batch(session, batch.id)
    if status in UNFINISHED:
        manifest = None  # The manifest is from an earlier run.
    elif manifest and manifest.status != "done":
        status = "incomplete" if manifest.finished_at else "running"
    elif manifest and not jobs:
        status, progress = "done", 1  # No file had changed, so none needed a job.
    elif manifest and status == "failed" and set(manifest.counts) != {"failed"}:
        status = "incomplete"  # The files that had not changed count as done.
    return BatchView(
        manifest=manifest.output_url if manifest and manifest.status == "done" else None,
        changes=manifest.counts if manifest else {},
        error=manifest.error if manifest else None,
        batch_id=batch.id,
        name=batch.name,
        status=status,
        progress=round(min(progress, 1), 4),
        jobs=dict(statuses),
        files_with_failures=sum(bool(job.has_failures) for job in jobs),
        missing=missing,
        earlier=sum(bool(job.earlier) for job in jobs),
        counts=Counts(**counts),
        cost=Cost(**asdict(sum(costs.values(), Usage()))),
        created_at=batch.created_at,
    )


def _batch_status(statuses: Counter[Status], missing: int) -> BatchStatus:
    """Clients wait while it is `queued` or `running`, so a batch without files is neither."""
    if not statuses:
        return "incomplete"
    if statuses["queued"] == statuses.total():
        return "queued"
    if statuses["queued"]:
        return "running"
    in_order: tuple[Status, ...] = ("running", "paused", "cancelled")
    for status in in_order:
        if statuses[status]:
            return status
    return "incomplete" if missing or len(statuses) > 1 else next(iter(statuses))

"""Ends a batch that has a destination: removes what `sync` asks for, and lists what was done."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
from sqlalchemy import func, select, update

from purify.db.batches import HAS_FAILURES, latest_jobs
from purify.db.models.files import Batch
from purify.db.models.jobs import Job
from purify.db.models.outputs import WrittenOutput
from purify.db.models.results import FailedDocument
from purify.pipelines.core.outcome import Failure
from purify.pipelines.runner import remote
from purify.pipelines.runner.changes import is_gone, remove_if_ours
from purify.pipelines.runner.output import Output
from purify.workers.destinations.outdated import drop_from_search
from purify.workers.scheduler.leases import Lease


def run(lease: Lease) -> str:
    batch_id, url = lease.job.batch_id, lease.job.output_url
    assert batch_id
    assert url
    with lease.service.transaction() as session:
        submission = session.get_one(Batch, batch_id).submission
        troubled = latest_jobs(batch_id, HAS_FAILURES | (Job.status == "cancelled"))
        jobs = sorted(session.scalars(troubled), key=lambda job: job.file.path)
    # Whoever cancels a batch wants no more done to its destination.
    sync = submission.get("sync") and all(job.status != "cancelled" for job in jobs)
    for row in _rows(lease, WrittenOutput.change == "stale"):
        _settle(lease, row, sync=bool(sync))

    undone = {job.output_url: job for job in jobs if job.status != "done"}
    changes: Counter[str] = Counter()
    with closing(Output(url)) as manifest:
        for line in _lines(lease, undone):
            changes[line["status"]] += 1
            manifest.stream.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        _list_failures(lease, jobs, url.removesuffix("jsonl") + "failed.jsonl")
        with lease.advance():
            pass  # A later manifest may have taken its place.
        manifest.commit()
    with lease.finish() as (session, job):
        session.execute(update(WrittenOutput).filter_by(batch_id=batch_id).values(listed=True))
        job.status, job.error, job.finished_at = "done", None, func.now()
        job.counts = dict(changes)
    return ", ".join(f"{count} {change}" for change, count in changes.items())


def _rows(lease: Lease, *conditions: Any) -> Iterator[WrittenOutput]:
    own = select(WrittenOutput).where(WrittenOutput.batch_id == lease.job.batch_id, *conditions)
    return lease.service.rows(own, WrittenOutput.url)


def _settle(lease: Lease, row: WrittenOutput, *, sync: bool) -> None:
    """Its input was not in the listing, which may have been filtered."""
    lease.check()
    same = (WrittenOutput.owner == row.owner, WrittenOutput.url == row.url)
    same_row = update(WrittenOutput).where(*same, WrittenOutput.batch_id == row.batch_id)
    if not is_gone(row.input):
        change = same_row.values(batch_id=None, change="unchanged")
    elif not (sync and _is_still_stale(lease, row)):
        return
    elif row.stamp and remove_if_ours(row.url, row.stamp):
        change = same_row.values(change="removed", stamp=None, recipe=None, job_id=None)
    else:
        change = same_row.values(job_id=None)  # An edited output stays, but its input is not found.
    with lease.advance() as (session, _):
        session.execute(change)
        drop_from_search(session, row.owner, row.url)


def _is_still_stale(lease: Lease, row: WrittenOutput) -> bool:
    """Another input may have been written to its address since, with the same bytes."""
    with lease.advance() as (session, _):
        now = session.get(WrittenOutput, (row.owner, row.url))
        return now is not None and (now.batch_id, now.change) == (row.batch_id, "stale")


def _lines(lease: Lease, undone: dict[str | None, Job]) -> Iterator[dict[str, Any]]:
    for row in _rows(lease):
        if row.url not in undone:
            counts = {"documents": row.documents, "failed": row.failed}
            yield {"status": row.change, "input": row.input, "output": row.url, **counts}
    for url, job in undone.items():
        yield {"status": job.status, "input": job.input_name, "output": url, "error": job.error}


def _list_failures(lease: Lease, jobs: list[Job], url: str) -> None:
    """As `purify clean` lists them."""
    with closing(Output(url)) as output:
        for job in jobs:
            if job.status == "failed" and not job.counts.get("failed"):
                reason = (job.error or "").removeprefix(f"{job.input_name}: ")
                output.stream.write(Failure(name=job.input_name, reason=reason).to_json_line())
            elif job.status != "cancelled":
                output.stream.writelines(each.to_json_line() for each in _failures(lease, job))
        if output.stream.tell():
            output.commit()
        else:
            remote.remove(url)  # A retry has left no failures.


def _failures(lease: Lease, job: Job) -> Iterator[Failure]:
    table = FailedDocument
    own = select(table).where(table.job_id == job.id)
    for row in lease.service.rows(own, table.part, table.piece, table.row):
        record = row.record.decode(errors="surrogatepass") if row.record else None
        yield Failure(
            name=row.name, row=row.row or None, id=row.document_id, reason=row.reason, record=record
        )

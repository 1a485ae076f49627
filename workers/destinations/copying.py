"""Copies a stored job's output to its destination."""

import shutil
from collections.abc import Mapping
from contextlib import closing

from sqlalchemy import select

from purify.db.models.jobs import Job
from purify.db.models.outputs import WrittenOutput
from purify.db.store import Stored
from purify.pipelines.runner.output import Output, output_stamp
from purify.workers.destinations import written
from purify.workers.scheduler.leases import Lease


def copy_out(lease: Lease, stored: Stored, counts: Mapping[str, int]) -> None:
    service, url = lease.service, lease.job.output_url
    assert url
    with service.store.open(stored.key) as stream, closing(Output(url)) as output:
        shutil.copyfileobj(stream, output.stream, 1 << 20)
        with lease.advance():
            pass  # A worker that has lost its lease must not write.
        output.commit()
    stamp = output_stamp(url)
    with lease.advance() as (session, job):
        job.counts, file = dict(counts), job.file
        input_stamp = file.source_stamp or file.sha256
        written.note(service, session, job, stamp, is_final=True, input_stamp=input_stamp)


def is_current(lease: Lease) -> bool:
    """Whether no later run or submission has replaced or removed the job's output."""
    job = lease.job
    with lease.service.transaction() as session:
        if not (row := session.get(WrittenOutput, (job.owner, job.output_url))):
            return True
        written = session.scalar(select(Job.created_at).where(Job.id == row.job_id))
        return written is not None and written <= job.created_at

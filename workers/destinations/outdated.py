"""Jobs whose input, in a bucket, has since been cleaned anew or was removed by a sync."""

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session, aliased

from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.db.models.outputs import WrittenOutput
from purify.db.models.passages import PassageSource
from purify.workers.scheduler.leases import lock_file


def is_outdated() -> ColumnElement[bool]:
    """For a query of jobs."""
    writer, file = aliased(Job), aliased(File)
    is_own = exists().where(
        writer.id == WrittenOutput.job_id,
        (writer.file_id == Job.file_id) | (writer.created_at < Job.created_at),
    )
    outdated = exists().where(
        WrittenOutput.owner == Job.owner,
        WrittenOutput.url == Job.output_url,
        ~is_own.correlate_except(writer),
        file.id == Job.file_id,
        file.source_url.is_not(None),
    )
    return outdated.correlate(Job)


def drop_from_search(session: Session, owner: str, url: str | None) -> None:
    """The outdated jobs of one output. They stay in the service, with their corrections."""
    jobs = select(Job.id, Job.file_id).where(Job.owner == owner, Job.output_url == url)
    for job_id, file_id in session.execute(jobs.where(is_outdated()).order_by(Job.file_id)).all():
        lock_file(session, file_id)
        session.execute(delete(PassageSource).where(PassageSource.job_id == job_id))

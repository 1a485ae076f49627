"""Opens a batch: for uploads, or for an S3 prefix or glob whose bytes the workers fetch."""

from collections import Counter
from itertools import islice
from uuid import UUID, uuid4

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.pipelines.runner.sources import Source
from purify.workers.batches.listing import list_source
from purify.workers.destinations import manifests, written
from purify.workers.errors.refusals import Conflict
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.service import Service
from purify.workers.storage import layout
from purify.workers.storage.names import safe_filename, safe_path

_STARTED_AT_ONCE = 1000


def create(service: Service, caller: Caller, name: str, files: int | None = None) -> UUID:
    """A batch whose files are uploaded one by one."""
    with service.transaction() as session:
        batch = Batch(id=uuid4(), owner=caller.owner, name=storable(name), announced=files)
        session.add(batch)
    return batch.id


def submit(
    service: Service, caller: Caller, name: str, source: str, request: JobRequest, *, sync: bool
) -> UUID:
    """A job for each object of `source`, unless its output in the destination is up to date."""
    request = lifecycle.with_destination(service, caller.owner, request.resolved(service.settings))
    lifecycle.check_budget(service, caller, request.budget)
    listing = list_source(service, caller.owner, source, request, sync=sync)
    paths = [safe_path(target.sources[0].relative) for target in listing.targets]
    if twice := [path for path, count in Counter(paths).items() if count > 1]:
        raise Conflict(f"two objects under {source} would both be named {twice[0]!r}")
    with service.transaction() as session:
        lifecycle.check_backlog(service, session, caller.owner, len(paths))
        batch = Batch(owner=caller.owner, name=storable(name), submission=listing.submission)
        session.add(batch)
        session.flush()
        named = zip(paths, listing.targets, strict=True)
        files = ((_file(batch, path, target.sources[0]), target.path) for path, target in named)
        while some := list(islice(files, _STARTED_AT_ONCE)):
            lifecycle.start_each(service, session, some, request, batch.id)
        written.take_over(session, batch, listing.unchanged, "unchanged")
        written.take_over(session, batch, listing.stale, "stale")
        if request.destination and not paths:
            manifests.start(session, caller.owner, batch.id, request.destination)
    return batch.id


def _file(batch: Batch, path: str, source: Source) -> File:
    file_id, filename = uuid4(), safe_filename(path)
    return File(
        id=file_id,
        owner=batch.owner,
        batch_id=batch.id,
        filename=filename,
        path=path,
        key=layout.original(file_id, filename),
        size=source.size,
        source_url=source.path,
        source_stamp=source.stamp,
    )

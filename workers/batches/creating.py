"""A corpus of many files: uploaded one by one, or named by its S3 prefix."""

from uuid import UUID, uuid4

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.pipelines.streams.filesystems import filesystem_of
from purify.pipelines.streams.filters import FileFilter
from purify.pipelines.streams.names import is_hidden
from purify.workers.errors.refusals import Conflict, Forbidden, NotFound, Refusal
from purify.workers.files.uploads import check_size
from purify.workers.job_request import JobRequest
from purify.workers.jobs import lifecycle
from purify.workers.service import Service
from purify.workers.storage import layout
from purify.workers.storage.names import safe_filename, safe_path


def create(service: Service, caller: Caller, name: str, files: int | None = None) -> UUID:
    with service.transaction() as session:
        batch = Batch(id=uuid4(), owner=caller.owner, name=storable(name), announced=files)
        session.add(batch)
    return batch.id


def submit(service: Service, caller: Caller, name: str, source: str, request: JobRequest) -> UUID:
    """One job for each object under `source`. The workers fetch the bytes."""
    request = request.resolved(service.settings)
    lifecycle.check_budget(service, caller, request.budget)
    options = request.options
    objects = _list(service, source, FileFilter(options.include, options.exclude))
    with service.transaction() as session:
        lifecycle.check_backlog(service, session, caller.owner, len(objects))
        batch = Batch(id=uuid4(), owner=caller.owner, name=storable(name))
        session.add(batch)
        session.flush()
        for path, (url, size) in objects.items():
            file_id, filename = uuid4(), safe_filename(path)
            file = File(
                id=file_id,
                owner=caller.owner,
                batch_id=batch.id,
                filename=filename,
                path=path,
                key=layout.original(file_id, filename),
                size=size,
                source_url=url,
            )
            lifecycle.start(service, session, file, request, batch.id)
    return batch.id


def _list(service: Service, source: str, files: FileFilter) -> dict[str, tuple[str, int]]:
    """The URL and size of each object, by its path in the batch."""
    source = source.rstrip("/")
    if not source.startswith("s3://"):
        raise Refusal("a source must look like s3://BUCKET/PREFIX")
    safe_path(source.removeprefix("s3://"))
    if not any(_within(source, allowed) for allowed in service.settings.allowed_sources):
        raise Forbidden(f"{source} is not among the operator's PURIFY_ALLOWED_SOURCES")
    store = service.settings.storage_url
    if _within(source, store) or _within(store, source):
        raise Forbidden(f"{source} overlaps the service's own store")
    filesystem, root = filesystem_of(source)
    try:
        found = filesystem.find(root, detail=True)
    except Exception as error:  # Botocore's errors share no base with OSError.
        raise Refusal(f"{source} cannot be listed: {error}") from None
    objects: dict[str, tuple[str, int]] = {}
    for key, details in sorted(found.items()):
        if key.endswith("/") or details["type"] != "file" or is_hidden(key[len(root) :]):
            continue
        if key != root and not files.takes(key.removeprefix(root + "/")):
            continue
        check_size(service, details["size"])
        path = safe_filename(key) if key == root else safe_path(key.removeprefix(root + "/"))
        if path in objects:
            raise Conflict(f"two objects under {source} would both be named {path!r}")
        objects[path] = (f"s3://{key}", details["size"])
    if not objects:
        raise NotFound(f"no files under {source}")
    return objects


def _within(url: str, prefix: str) -> bool:
    return (url.rstrip("/") + "/").startswith(prefix.rstrip("/") + "/")

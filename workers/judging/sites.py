"""Gives a job's pieces what the command would learn of their sites, from its file and its batch."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from datetime import timedelta
from functools import lru_cache
from uuid import UUID

from sqlalchemy import func, null, select

from purify.db.engine import storable
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.db.models.outputs import WrittenOutput
from purify.pipelines.judges.builtin.sites.grouping import LEAST_PAGES
from purify.pipelines.judges.rules import NoJudge
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import Piece, split
from purify.pipelines.pieces.sites import Folders, with_sites
from purify.pipelines.runner.engines import Engine
from purify.pipelines.runner.pool import Pool
from purify.pipelines.runner.sites import Observing, observer_on
from purify.pipelines.runner.sources import Source
from purify.pipelines.stats.stats import Stats
from purify.pipelines.streams.names import may_be_page
from purify.workers.judging.quarantine import SUSPECT_CRASHES
from purify.workers.scheduler.leases import Lease
from purify.workers.service import Service

_NAMED_SITES = 20
_PATIENCE = timedelta(seconds=15)
"""For the next file of a batch that is still being uploaded."""


def wait_for_batch(lease: Lease) -> float:
    """Seconds until the other pages of its folder may have come, or 0 if it need not wait."""
    if not _has_folder(lease):
        return 0
    with lease.service.transaction() as session:
        batch = session.get_one(Batch, lease.job.file.batch_id)
        if (announced := batch.announced or 0) < LEAST_PAGES:
            return 0
        is_coming = func.max(File.created_at) > func.now() - _PATIENCE
        query = select(func.count(), is_coming).where(File.batch_id == batch.id)
        files, coming = session.execute(query).one()
    return min(1 + (announced - files) / 20, 300) if coming and files < announced else 0


def in_sites(lease: Lease, pieces: Iterable[Piece]) -> Generator[Piece, None, None]:
    if not _learns(lease):
        yield from pieces
        return
    # If a page may have killed the worker, it is read in a process of its own.
    is_suspect = lease.step.crashes >= SUSPECT_CRASHES
    with closing(Pool(NoJudge(), 1, None) if is_suspect else Engine(NoJudge())) as engine:
        settings = JudgeSettings(judge="local", kind=lease.request.options.kind)
        observer = observer_on(
            engine, Observing(settings=settings, options=lease.options), lease.check
        )
        pieces = with_sites(pieces, lease.options, observer)
        if _has_folder(lease):
            file = lease.job.file
            with lease.service.transaction() as session:
                ours = select(func.count(), func.max(File.created_at))
                state = tuple(session.execute(ours.where(File.batch_id == file.batch_id)).one())
            folders, numbers = _folders(lease.service, file.batch_id, lease.options, state)
            pieces = folders.with_site(
                numbers.get(file.source_url or file.path, -1), pieces, observer
            )
        yield from pieces


def _learns(lease: Lease) -> bool:
    return lease.request.options.learns_sites(lease.request.judge)


def _has_folder(lease: Lease) -> bool:
    file = lease.job.file
    return _learns(lease) and file.batch_id is not None and may_be_page(file.path, file.size)


@lru_cache(maxsize=4)
def _folders(
    service: Service, batch_id: UUID, options: CorpusOptions, _state: object
) -> tuple[Folders, dict[str, int]]:
    """The batch's folders, and each file's index.

    `_state` is the cache key for its set of files.
    """
    own = select(func.coalesce(File.source_url, File.path), File.size, File.key, File.sha256)
    # What a submission skipped as unchanged is still part of the site.
    skipped = select(WrittenOutput.input, WrittenOutput.input_size, null(), null()).where(
        WrittenOutput.batch_id == batch_id,
        WrittenOutput.change != "stale",
        WrittenOutput.recipe.is_not(None),
        WrittenOutput.source.is_not(None),
    )
    with service.transaction() as session:
        rows = [*session.execute(skipped), *session.execute(own.where(File.batch_id == batch_id))]
    files = sorted({row[0]: row for row in rows}.values(), key=lambda row: row[0])

    def read(number: int) -> Iterator[Piece]:
        name, size, key, sha256 = files[number]
        if sha256 is None:
            yield from Source(name, name, name, size).pieces(options)
            return
        with suppress(FileNotFoundError), service.store.open(key) as stream:
            yield from split(stream, name, options)

    folders = Folders([(name, size) for name, size, *_ in files], read)
    return folders, {name: number for number, (name, *_) in enumerate(files)}


def note(job: Job, stats: Stats) -> None:
    """Adds the sites of a part to those that its job names."""
    job.sites = sorted({*job.sites, *map(storable, stats.sites)})[:_NAMED_SITES]

"""Cuts a file into parts, which start to run while the rest is still being cut."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from purify.pipelines.core.errors import InputError
from purify.pipelines.pieces import Piece, split
from purify.pipelines.streams.filesystems import filesystem_of
from purify.workers.files.uploads import check_size
from purify.workers.jobs import lifecycle
from purify.workers.judging import sites
from purify.workers.scheduler import steps
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, pieces

_LOCAL_PART_BYTES = 1 << 20
_BULK_PART_BYTES, _TAIL_BYTES = 4 << 20, 24 << 20
_LLM_PART_BYTES = 1 << 17
_MOST_PIECES = 500
_PARTS_A_COMMIT = 8


def run(lease: Lease) -> str:
    service, file, job_id = lease.service, lease.job.file, lease.job.id
    if delay := sites.wait_for_batch(lease):
        with lease.put_back(delay):
            return "waiting for the other pages of its batch"
    if file.sha256 is None:
        _fetch(lease)
    new: dict[int, int] = {}
    total, start = lease.job.parts_planned, 0
    with (
        service.store.open(file.key) as stream,
        closing(sites.in_sites(lease, split(stream, lease.job.input_name, lease.options))) as cut,
    ):
        # The pieces are the same every time, so an earlier try's parts stand, whatever their size.
        stored = sum(pieces.count(service.store, layout.part(job_id, n)) for n in range(total))
        for piece in islice(cut, stored):
            start = piece.position
        position = start
        for part in _gather(cut, lease):
            if len(new) == _PARTS_A_COMMIT:
                _commit(lease, _shares(new, position - start, file.size), total, planned=False)
                new, start = {}, position
            packed = pieces.pack(piece.to_bytes() for piece in part)
            service.store.put(layout.part(job_id, total), packed)
            new[total] = sum(len(piece.payload) + 1 for piece in part)
            total, position = total + 1, part[-1].position
    _commit(lease, _shares(new, position - start, file.size), total, planned=True)
    return f"{total} parts"


def _part_bytes(lease: Lease, position: int) -> int:
    """Large parts cost the queue less, but are slow to index, and at the end leave workers idle."""
    if lease.request.calls_model:
        return _LLM_PART_BYTES
    is_bulk = lease.job.file.size - position >= _TAIL_BYTES and not lease.request.index
    return _BULK_PART_BYTES if is_bulk else _LOCAL_PART_BYTES


def _shares(sizes: dict[int, int], read: int, file_size: int) -> dict[int, dict[str, Any]]:
    """Divide the bytes that were read among these parts, by their sizes, for the progress bar.

    Readers run ahead of the part that they return, so its own position would be too high.
    """
    each_byte = read / max(file_size, 1) / max(sum(sizes.values()), 1)
    return {number: {"share": size * each_byte} for number, size in sizes.items()}


def _gather(cut: Iterable[Piece], lease: Lease) -> Iterator[list[Piece]]:
    part: list[Piece] = []
    held = 0
    for piece in cut:
        part.append(piece)
        held += len(piece.payload)
        if held >= _part_bytes(lease, piece.position) or len(part) == _MOST_PIECES:
            yield part
            part, held = [], 0
    if part:
        yield part


def _commit(lease: Lease, new: dict[int, dict[str, Any]], total: int, *, planned: bool) -> None:
    with lease.finish() if planned else lease.advance() as (session, job):
        job.parts_planned, job.planned = total, planned
        if job.status != "paused":
            job.status, job.error = "running", None
        steps.add_held(session, job, "part", new)
        lifecycle.start_parts(lease.service, session, job)
        lifecycle.merge_if_ready(session, job)


def _fetch(lease: Lease) -> None:
    """Copy a submitted object into the store, so that it cannot change under the job."""
    file = lease.job.file
    assert file.source_url
    filesystem, path = filesystem_of(file.source_url)
    with lease.service.store.draft(file.key) as draft:
        try:
            with filesystem.open(path, "rb", block_size=8 << 20) as source:
                check_size(lease.service, source.size)
                shutil.copyfileobj(source, draft, 1 << 20)
        except (FileNotFoundError, PermissionError) as error:
            raise InputError(f"{file.source_url}: {type(error).__name__}: {error}") from None
        stored = draft.publish()
    with lease.advance() as (_, job):
        job.file.size = file.size = stored.size
        job.file.sha256 = stored.sha256

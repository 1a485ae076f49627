"""Joins a job's cleaned pieces into its two outputs: the purified file and the deletions."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import BinaryIO, cast

import orjson
from sqlalchemy.orm import Session

from purify.db.engine import storable
from purify.db.store import Stored
from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.pieces import Assembler, CleanedPiece, output_name
from purify.pipelines.stats.stats import Stats
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, trash
from purify.workers.storage.names import labelled


@dataclass
class Written:
    stats: Stats = field(default_factory=Stats)
    first_failure: Failure | None = None
    outputs: dict[str, Stored] = field(default_factory=dict)
    """By variant. There are none if every document failed."""


def summed_up(piece: CleanedPiece, stats: Stats) -> CleanedPiece:
    """Adds its documents to `stats`, and does ahead what `write` would do for each of its records.

    A job's parts run side by side, and its merge runs alone.
    """
    stats.totals.update(piece.counts)
    if piece.is_section:
        return piece  # A text that spans sections is counted by the merge, which sees all of it.
    stats.add(piece.failures)
    stats.merge(own := Stats.of(piece.outcomes))
    if not piece.is_records:
        return piece
    deletions = b"".join(map(_line, piece.outcomes)).decode()
    header = piece.header | {"stats": own.to_json(), "deletions": deletions}
    return replace(piece, header=header, outcomes=[])


def write(
    lease: Lease,
    cleaned: Iterable[CleanedPiece],
    on_text: Callable[[Outcome | Failure], None] = lambda _result: None,
) -> Written:
    """`on_text` is told of each text that spans sections, once its last section is in.

    What is written is listed as trash until `keep` is called, so a kill leaves nothing behind.
    """
    store, file, options, folder = (
        lease.service.store,
        lease.job.file,
        lease.options,
        _folder(lease),
    )
    with lease.advance() as (session, _):
        trash.add(session, [folder], lease=lease.step.lease)
    written = Written()
    with ExitStack() as stack:
        purified = stack.enter_context(store.draft(f"{folder}/purified"))
        deletions = stack.enter_context(store.draft(f"{folder}/deletions"))
        assembler = Assembler(cast(BinaryIO, purified), file.path, options)
        stack.callback(assembler.discard)

        def record(complete: list[Outcome | Failure]) -> None:
            written.stats.add(complete)
            deletions.write(b"".join(_line(each) for each in complete if isinstance(each, Outcome)))
            failures = (each for each in complete if isinstance(each, Failure))
            written.first_failure = written.first_failure or next(failures, None)

        for piece in cleaned:
            if "stats" in piece.header:
                written.stats.merge(Stats.from_json(piece.header["stats"]))
                deletions.write(piece.header["deletions"].encode())
            record(complete := assembler.add(piece))
            written.stats.totals.update(piece.counts)
            if piece.is_section and complete:
                on_text(complete[0])
        record(assembler.close())
        written.stats.totals.update(assembler.counts)
        if written.stats.job_counts()["documents"] or not written.first_failure:
            name = output_name(file.filename, options)
            written.outputs = {
                "purified": purified.publish(labelled(name, "purified")),
                "deletions": deletions.publish(f"{PurePosixPath(name).stem}_deletions.jsonl"),
            }
    return written


def keep(session: Session, lease: Lease) -> None:
    """In the commit that lists what `write` made among the job's outputs."""
    trash.take_back(session, _folder(lease))


def _folder(lease: Lease) -> str:
    return layout.output_folder(lease.job.id, lease.step.lease)


def _line(outcome: Outcome) -> bytes:
    line = {
        "name": storable(outcome.name),
        "row": outcome.row,
        "id": outcome.id and storable(outcome.id),
        "deleted": outcome.deletions,
    }
    return orjson.dumps(line, default=tuple, option=orjson.OPT_APPEND_NEWLINE)

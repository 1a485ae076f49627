"""Joins a job's cleaned pieces into its two outputs: the purified file and the deletions."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple, cast

import orjson
from sqlalchemy.orm import Session

from purify.db.engine import storable
from purify.db.store import Stored
from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.formats.piece import pack, unpack
from purify.pipelines.pieces import Assembler, CleanedPiece, output_name
from purify.pipelines.stats.stats import Stats
from purify.workers.scheduler.leases import Lease
from purify.workers.storage import layout, trash
from purify.workers.storage.names import labelled


@dataclass
class Written:
    stats: Stats
    first_failure: Failure | None = None
    outputs: dict[str, Stored] = field(default_factory=dict)
    """By variant. There are none if every document failed."""


class PartPiece(NamedTuple):
    """A cleaned piece, as the step that judged it leaves it for the merge."""

    number: int
    """Its place in its part."""
    cleaned: CleanedPiece
    deletions: bytes
    """Its lines of the list of deletions. Parts run side by side, and the merge runs alone."""

    @classmethod
    def of(cls, number: int, cleaned: CleanedPiece) -> "PartPiece":
        whole = [] if cleaned.seams else cleaned.outcomes
        return cls(number, cleaned, b"".join(map(_line, whole)))

    def to_bytes(self) -> bytes:
        return pack([self.number, len(self.deletions)], self.deletions + self.cleaned.to_bytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> "PartPiece":
        (number, size), data = unpack(data)
        return cls(number, next(CleanedPiece.all_in(data[size:])), data[:size])


def write(
    lease: Lease,
    pieces: Iterable[PartPiece],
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
    with ExitStack() as stack:
        purified = stack.enter_context(store.draft(f"{folder}/purified"))
        deletions = stack.enter_context(store.draft(f"{folder}/deletions"))
        assembler = Assembler(cast(BinaryIO, purified), lease.job.input_name, options)
        stack.callback(assembler.discard)
        written = Written(assembler.stats)
        for _, cleaned, lines in pieces:
            text = assembler.add(cleaned)
            deletions.write(_line(text) if isinstance(text, Outcome) else lines)
            if text:
                on_text(text)
            for failure in [text] if cleaned.seams else cleaned.failures:
                if isinstance(failure, Failure):
                    written.first_failure = written.first_failure or failure
        assembler.close()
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
    line: dict[str, object] = {
        "name": storable(outcome.name),
        "row": outcome.row,
        "id": outcome.id and storable(outcome.id),
        "deleted": outcome.deletions,
    }
    if outcome.cuts:
        line["cuts"] = outcome.cuts
    return orjson.dumps(line, default=tuple, option=orjson.OPT_APPEND_NEWLINE)

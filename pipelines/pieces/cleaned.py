"""A piece after cleaning. It can travel between machines."""

from dataclasses import astuple, dataclass, field
from functools import partial
from typing import Any

from purify.pipelines.core.lines import Deletion
from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.core.verdict import FREE, Usage
from purify.pipelines.formats.header import Header
from purify.pipelines.formats.piece import pack, unpack

_to_deletion = partial(tuple.__new__, Deletion)


@dataclass(frozen=True)
class CleanedPiece:
    header: Header
    data: bytes = b""
    """This piece's share of the output."""
    outcomes: list[Outcome] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """Of what is not a document, such as the skipped images of a crawl. See `COUNTS`."""
    unjudged: int = 0
    """How many of the failures were the judge's, and so may not recur."""

    @property
    def is_section(self) -> bool:
        return "section" in self.header

    @property
    def is_records(self) -> bool:
        """The assembler needs no outcomes of these, so they can be summed where they are made."""
        return not (self.is_section or self.header["whole"])

    @property
    def usage(self) -> Usage:
        results: list[Outcome | Failure] = [*self.outcomes, *self.failures]
        return sum((result.usage for result in results if result.usage is not FREE), FREE)

    def to_bytes(self) -> bytes:
        outcomes = [
            [
                *(o.name, o.row, o.id, o.deletions, o.lines_in, o.lines_out, o.bytes_in),
                *(o.bytes_out, o.emptied, o.dropped, o.oversized, o.doubt, _from_usage(o.usage)),
                *o.marks,
                *([o.reasons] if o.reasons else ()),
            ]
            for o in self.outcomes
        ]
        failures = [
            [f.name, f.row, f.id, f.reason, f.record, _from_usage(f.usage)] for f in self.failures
        ]
        return pack([self.header, outcomes, failures, self.counts, self.unjudged], self.data)

    @classmethod
    def from_bytes(cls, data: bytes) -> "CleanedPiece":
        (header, outcomes, failures, counts, unjudged), piece = unpack(data)
        return cls(
            header,
            piece,
            [_to_outcome(values) for values in outcomes],
            [
                Failure(name=name, row=row, id=id, reason=why, record=record, usage=_to_usage(paid))
                for name, row, id, why, record, paid in failures
            ],
            {"skipped": counts} if isinstance(counts, int) else counts,  # As 0.1.0 stored it.
            unjudged,
        )


def _to_outcome(values: list[Any]) -> Outcome:
    name, row, id, runs, lines_in, lines_out, bytes_in, bytes_out, emptied, *rest = values
    dropped, oversized, doubt, usage, *marks = rest
    reasons = (
        list(map(Deletion._make, marks.pop())) if marks and isinstance(marks[-1], list) else ()
    )
    return Outcome(
        name=name,
        row=row,
        id=id,
        deletions=list(map(_to_deletion, runs)),
        reasons=reasons,
        lines_in=lines_in,
        lines_out=lines_out,
        bytes_in=bytes_in,
        bytes_out=bytes_out,
        emptied=emptied,
        dropped=dropped,
        oversized=oversized,
        doubt=doubt,
        marks=tuple(marks),
        usage=_to_usage(usage),
    )


def _from_usage(usage: Usage) -> tuple[Any, ...] | None:
    return None if usage is FREE or usage == FREE else astuple(usage)


def _to_usage(values: list[Any] | None) -> Usage:
    return Usage(*values) if values else FREE

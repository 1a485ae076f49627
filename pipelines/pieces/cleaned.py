"""A piece after cleaning. It can travel between machines."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, fields
from typing import Any

from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.lines import Deletion
from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.core.seams import Seams
from purify.pipelines.core.verdict import Usage
from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.piece import pack, unpack
from purify.pipelines.formats.registry import load, writer_of
from purify.pipelines.stats.stats import Stats


@dataclass(frozen=True)
class CleanedPiece:
    header: CleanedHeader
    data: bytes
    """This piece's share of the output. It is compressed for transit if `travels_packed`."""
    outcomes: list[Outcome]
    """Sent between processes only for a section. For other pieces, `stats` has the totals."""
    failures: list[Failure]
    stats: Stats
    """Of all but a section's own text, which is counted when its last section is in."""
    unjudged: int = 0
    """How many of the failures were the judge's, and so may not recur."""
    seams: Seams | None = None
    """If it is a section."""
    opening_width: int = 0
    """How many bytes of `data` lie up to the end of a section's opening blank line."""
    stored: dict[int, Any] = field(default_factory=dict)
    """For `Piece.stored`, if that is wanted. It does not travel."""
    diffs: list[Any] = field(default_factory=list)
    """The place and the excerpt of each changed document, if a diff is wanted."""
    opening_breaks: str = ""
    """The page breaks among the `opening_width` bytes, in hexadecimal."""

    @property
    def documents(self) -> int:
        """How many end in this piece."""
        return int(self.header["last"]) if self.seams else self.stats.totals["documents_in"]

    def to_bytes(self) -> bytes:
        """Those of several pieces can be joined."""
        own = vars(self) | {
            "data": len(self.data),
            "stored": {},
            "outcomes": list(map(_to_json, self.outcomes)) if self.seams else [],
            "failures": list(map(_to_json, self.failures)),
            "stats": self.stats.to_json(),
        }
        return pack(own, self.data)

    @classmethod
    def all_in(cls, data: bytes) -> Iterator["CleanedPiece"]:
        while data:
            own, data = unpack(data)
            for outcome in own["outcomes"]:
                for name in ("deletions", "reasons"):
                    outcome[name] = list(map(Deletion._make, outcome[name]))
                # A job that an earlier release began has none.
                outcome["cuts"] = list(map(Cut._make, outcome.get("cuts", ())))
            size = own["data"]
            own |= {
                "data": data[:size],
                "outcomes": [Outcome(**_with_usage(each)) for each in own["outcomes"]],
                "failures": [Failure(**_with_usage(each)) for each in own["failures"]],
                "stats": Stats.from_json(own["stats"]),
                "seams": own["seams"] and Seams(*own["seams"]),
            }
            yield cls(**own)
            data = data[size:]


def is_compressed_by_format(header: CleanedHeader) -> bool:
    return header["native"] and load(header["to"]).compresses


def travels_packed(header: CleanedHeader) -> bool:
    """Whether a piece's data is compressed in transit, as it would else far outgrow the output."""
    return bool(header["compression"]) and not (
        writer_of(header) or is_compressed_by_format(header)
    )


def _to_json(result: Outcome | Failure) -> dict[str, Any]:
    own = {each.name: getattr(result, each.name) for each in fields(result)}
    return own | {"usage": astuple(result.usage)}


def _with_usage(own: dict[str, Any]) -> dict[str, Any]:
    return own | {"usage": Usage(*own["usage"])}

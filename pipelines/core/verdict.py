"""What a judge answers."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from purify.pipelines.core.cuts import Cut

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Usage:
    """What was paid for. A verdict that was already stored adds nothing."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = 0.0
    """None if the model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            None if self.dollars is None or other.dollars is None else self.dollars + other.dollars,
        )


FREE = Usage()


@dataclass(frozen=True)
class Verdict:
    deleted: Mapping[int, str] = field(default_factory=dict)
    """Line numbers, from 1, each with who decided: local, llm, rule, repeated or user."""
    pinned: frozenset[int] = frozenset()
    """Lines that stay whatever else is said, even blank ones."""
    doubt: float = 0.0
    """From 0 to 1: a page's expected share of lost content, or a document's doubtful share."""
    oversized: int = 0
    """How many lines were judged by their head and tail alone."""
    usage: Usage = FREE
    scores: "NDArray[np.float32] | None" = field(default=None, compare=False, repr=False)
    """Each line's chance of being junk, from a judge that has one."""
    kind: str | None = None
    """Whether the text was taken as a `page` or a `document`, if the judge asked."""
    reasons: Mapping[int, str] = field(default_factory=dict)
    """Why the built-in judge deleted these lines of a document."""
    overruled: frozenset[int] = frozenset()
    """The lines on which a student's lessons overruled the built-in judge."""
    site: str | None = None
    """The site whose template was used."""
    unread: bool = False
    """Purify could not read the text, as with a page that a script writes."""
    cuts: Sequence[Cut] = ()
    """What is to go from inside lines, with `--cut` or `--trim`."""


def shown_doubt(doubt: float) -> float:
    """To three places, and the same once it has been stored as a 32-bit number."""
    return round(float(array("f", [doubt])[0]), 3) if doubt else 0.0


@dataclass(frozen=True)
class NoVerdict:
    """The judge gave up on one document. The others are not affected."""

    reason: str
    usage: Usage = FREE

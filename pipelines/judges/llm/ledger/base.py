"""What the processes of a run share: verdicts, the budget and the rate limits."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.ledger.notes import Note

Grant = Literal["granted", "later", "never"]

CATCH_UP_SECONDS = 0.25
"""A late request may be made up for by this much, so that a busy machine uses the whole limit."""


@dataclass(frozen=True)
class Reservation:
    """Money set aside for one request."""

    id: str
    most: float
    likely: float
    """What is charged if the reservation expires, as when its process died after sending."""
    seconds: float


@dataclass(frozen=True)
class Bill:
    usage: Usage
    reservation: str | None = None
    """The reservation that this ends."""
    unseen: float = 0.0
    """What a request that got no answer may have cost. It counts against the budget alone."""


class VerdictCache(Protocol):
    def recall(self, keys: Collection[str]) -> dict[str, Note]: ...

    def claim(self, keys: Collection[str]) -> Collection[str]:
        """Of these windows, those that no other live run is asking about. They become ours."""

    def release(self, keys: Collection[str]) -> None: ...


class Budget(Protocol):
    def reserve(self, reservation: Reservation, budget: float) -> Grant:
        """Set the money aside, in place of any reservation with the same id."""


class RateLimiter(Protocol):
    def turn(self, limit: str, seconds: float) -> float:
        """Book the next `seconds` of a rate limit, and say how long it is until they begin."""


class Ledger(ABC):
    """A run's or job's cache, budget and rate limiter.

    All methods block, and must be thread-safe.
    """

    cache: VerdictCache
    budget: Budget
    limiter: RateLimiter
    remote: bool
    """Whether a call takes longer than handing it to a thread does."""
    waits: bool
    """Whether to wait for a provider's batch, or else to raise NotYet."""

    @abstractmethod
    def record(self, notes: Mapping[str, Note], bills: Sequence[Bill]) -> None:
        """Cache the notes and charge the bills, both or neither, so that nothing counts twice."""

    @abstractmethod
    def close(self) -> None: ...


def grant(reservation: Reservation, budget: float, *, spent: float, reserved: float) -> Grant:
    if spent + reservation.most > budget:
        return "never"
    return "later" if spent + reserved + reservation.most > budget else "granted"


def next_turn(free_at: float, now: float) -> float:
    """When the next request may go. A time over an hour away means that the clock was set back."""
    return free_at if now - CATCH_UP_SECONDS < free_at < now + 3600 else now

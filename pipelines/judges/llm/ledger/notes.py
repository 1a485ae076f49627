"""What the ledger keeps under a key. These names are stored, and do not change."""

from typing import TypedDict


class BatchPlace(TypedDict):
    """Where a window's answer will be in a provider's batch."""

    file: str
    rows: int
    at: float
    row: str
    size: tuple[int, int, int, int]
    """The request's Size."""
    hold: str | None
    """The id of the request's reservation."""
    first: int
    """The number that the request gave to the window's first line."""
    part: tuple[float, float]
    """The window's share of the request's cost lies between these two fractions."""


class Note(TypedDict, total=False):
    """Mostly what is known of a window."""

    delete: list[int]
    """The verdict: positions among the window's lines, from 1."""
    lines: list[int]
    """Under the key of a whole document: the numbers of its deleted lines. `delete` is empty."""
    clipped: int
    """How many lines its halves judged by their head and tail."""
    failed: str
    """Why it has no verdict. This is never stored."""
    halved: bool
    alone: bool
    """It may not share a request."""
    thinks_long: bool
    """The model's thinking about it was cut off, so its next reply may be longer."""
    rounds: int
    """How many provider batches have brought no verdict on it."""
    batch: BatchPlace
    id: str
    """Under the key of an input file: the provider batch that was made from it."""
    deferred: bool
    """Under the key of an input file: no batch was made from it, as the queue was full."""
    ratio: float
    """Under the key of a model: its count of tokens, divided by ours."""

"""The kinds of work that a worker keeps apart, so that none can take the threads of another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lane:
    name: str
    queue: str
    slots: int
    """How many of its steps one worker runs at once."""
    waits: bool
    """Whether its steps wait on someone else's server, which may hang."""


COMPUTE = Lane("compute", "purify", 16, waits=False)
MODEL = Lane("model", "purify", 32, waits=True)
SHARD = Lane("shard", "purify", 8, waits=False)
"""A whole file takes minutes, and so must not hold a slot of those that take a second."""
WEBHOOK = Lane("webhook", "purify", 8, waits=True)
TEACH = Lane("teach", "purify", 2, waits=True)
INDEX = Lane("index", "index", 8, waits=False)
LANES = {lane.name: lane for lane in (COMPUTE, MODEL, SHARD, WEBHOOK, TEACH, INDEX)}

THREADS = {"purify": sum(lane.slots for lane in LANES.values() if lane != INDEX), "index": 1}
"""Of a worker, for each queue that it takes."""

"""Limits the steps that a worker runs at once in each lane.

A suspect, which is a step that may have killed a worker, runs alone in its lane.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from purify.workers.scheduler.lanes import Lane

_SUSPECT_PATIENCE_SECONDS = 2


class Slots:
    """A step that is refused gives its thread back, so a hung server cannot use the threads up.

    There is one suspect at a time, so that a death is blamed on the right one. It closes only its
    own lane, since waiting for the others could mean waiting for a model.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._taken: Counter[Lane] = Counter()
        self._closed: Lane | None = None

    @contextmanager
    def take(self, lane: Lane, *, alone: bool = False) -> Iterator[bool]:
        """Yields whether the step may run."""
        with self._changed:
            if admitted := self._empty(lane) if alone else self._has_room(lane):
                self._taken[lane] += 1
        try:
            yield admitted
        finally:
            if admitted:
                with self._changed:
                    self._taken[lane] -= 1
                    self._closed = None if alone else self._closed
                    self._changed.notify_all()

    def _has_room(self, lane: Lane) -> bool:
        if not lane.waits:
            self._changed.wait_for(lambda: self._taken[lane] < lane.slots)
        return self._taken[lane] < lane.slots and self._closed != lane

    def _empty(self, lane: Lane) -> bool:
        if not self._changed.wait_for(lambda: self._closed is None, _SUSPECT_PATIENCE_SECONDS):
            return False
        self._closed = lane
        return self._changed.wait_for(lambda: not self._taken[lane])

"""How many requests are in flight: fewer when the server is overloaded, and more again after."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class ConcurrencyLimit:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = self._trouble_at = float(most)
        self._successes = 1
        self._inside = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self.short_queue = asyncio.Event()
        """Set while fewer requests wait than there are slots, so that more should be prepared."""
        self.short_queue.set()

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """First come, first served."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            turn.cancel()
            self._inside -= not turn.cancelled()
            self._admit()

    def overloaded(self) -> None:
        """Lower the limit by one for each refusal in a row, down to what the server accepted.

        A lone refusal lowers it less, since some servers refuse a few requests at any load.
        """
        if self._successes:
            self._trouble_at = min(self._limit, self._inside + 1)
            self._limit = self._trouble_at - 0.3
        else:
            self._limit = min(self._limit, self._inside) - 1
        self._limit, self._successes = max(self._limit, 1), 0

    def succeeded(self) -> None:
        """Raise the limit: quickly up to half of where the server last refused, and then slowly."""
        self._successes += 1
        careful = min(0.02 + self._successes / 1000, 0.5)
        step = 0.5 if self._limit < self._trouble_at / 2 else careful
        self._limit = min(self._limit + step, self._most)
        self._admit()

    def _admit(self) -> None:
        while self._queue and self._inside < self.limit:
            turn = self._queue.popleft()
            if not turn.done():
                self._inside += 1
                turn.set_result(None)
        if len(self._queue) < self._most:
            self.short_queue.set()
        else:
            self.short_queue.clear()

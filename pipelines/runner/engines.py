"""Where batches run: in this thread, or in threads that wait for a model. pool.py has a third."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from purify.pipelines.core.errors import Paused
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.judges.base import Judge
from purify.pipelines.options.corpus import MB

Step = TypeVar("Step")
T = TypeVar("T")
Result = TypeVar("Result")
_BATCH_STEPS = 256
LEAST_BATCH_BYTES = PIECE_BYTES // 16
"""What any batch counts as, since even one with nothing to judge holds memory."""
WAITING_BYTES = 48 * MB
"""Of finished batches that wait for a slow one before them."""


class Engine:
    """Runs each batch at once, in the caller's thread. It owns the judge."""

    max_inflight_bytes = 0
    """How much unfinished work keeps it busy."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge

    def submit(
        self, work: Callable[[list[T], Judge], list[Result]], batch: list[T]
    ) -> Future[list[Result]]:
        future: Future[list[Result]] = Future()
        future.set_result(work(batch, self.judge))
        return future

    def close(self) -> None:
        self.judge.close()


class AsyncEngine(Engine):
    """Each batch waits for the model in a thread of its own."""

    def __init__(self, judge: Judge, max_inflight_bytes: int) -> None:
        super().__init__(judge)
        self.max_inflight_bytes = max_inflight_bytes
        self._threads = ThreadPoolExecutor(max_inflight_bytes // LEAST_BATCH_BYTES + 1)

    def submit(
        self, work: Callable[[list[T], Judge], list[Result]], batch: list[T]
    ) -> Future[list[Result]]:
        """Returns once the batch is with the model, so that batches reach it in order."""
        from purify.pipelines.core.event_loop import while_waiting  # asyncio is slow to import.

        sent = threading.Event()

        def run() -> list[Result]:
            try:
                with while_waiting(sent.set):
                    return work(batch, self.judge)
            finally:
                sent.set()

        future = self._threads.submit(run)
        sent.wait()
        return future

    def close(self) -> None:
        with self._threads:
            super().close()


def in_order(
    steps: Iterable[tuple[Step, Piece | None]],
    engine: Engine,
    work: Callable[[list[Piece], Judge], list[bytes]],
    tick: Callable[[], None],
) -> Iterator[tuple[Step, bytes | None]]:
    """Each step with the result for its piece, if it has one. `tick` is called while waiting."""
    window: deque[tuple[list[tuple[Step, bool]], Future[list[bytes]], int]] = deque()

    def drain(max_inflight_bytes: int, capacity: int) -> Iterator[tuple[Step, bytes | None]]:
        while window:
            running = {future: size for _, future, size in window if not future.done()}
            if window[0][1] not in running:
                batch, future, _ = window.popleft()
                if isinstance(future.exception(), Paused):
                    wait(running)  # Calls under way are paid for, so their answers are kept.
                results = iter(future.result())
                yield from ((step, next(results) if has else None) for step, has in batch)
                continue
            for _, future, _ in window:
                error = None if future in running else future.exception()
                if error and not isinstance(error, Paused):
                    raise error
                if error:
                    max_inflight_bytes = 0
            held = sum(size for _, _, size in window)
            if sum(running.values()) < max_inflight_bytes and held < capacity:
                return
            wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            tick()

    for batch, size in batches(steps):
        if pieces := [piece for _, piece in batch if piece]:
            future = engine.submit(work, pieces)
        else:
            future = Future()
            future.set_result([])
        window.append(([(step, bool(piece)) for step, piece in batch], future, size))
        yield from drain(engine.max_inflight_bytes, engine.max_inflight_bytes + WAITING_BYTES)
    yield from drain(0, 0)


def batches(
    steps: Iterable[tuple[Step, Piece | None]],
) -> Iterator[tuple[list[tuple[Step, Piece | None]], int]]:
    batch, size = [], 0
    for step, piece in steps:
        batch.append((step, piece))
        size += len(piece.payload) if piece else 0
        if size >= PIECE_BYTES // 2 or len(batch) >= _BATCH_STEPS:
            yield batch, max(size, LEAST_BATCH_BYTES)
            batch, size = [], 0
    if batch:
        yield batch, size

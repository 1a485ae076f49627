"""Where batches run: here, in worker processes, or on an event loop that waits for a model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol, TypeVar

from purify.pipelines.core.errors import Paused
from purify.pipelines.core.event_loop import EventLoop, InlineLoop, run
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.judges.base import Judge
from purify.pipelines.options.corpus import MB
from purify.pipelines.runner.work import Task, Work

Step = TypeVar("Step")
_BATCH_STEPS = 256
_WAITING_BYTES = 48 * MB
"""Of finished batches that wait for a slow one before them."""


class Engine(Protocol):
    max_inflight_bytes: int
    """How many bytes of unfinished work keep it busy."""

    def submit(self, work: Work, task: Task, pieces: Sequence[Piece]) -> Future[list[bytes]]: ...

    def close(self) -> None: ...


class Inline:
    max_inflight_bytes = 0

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._loop = InlineLoop()

    def submit(self, work: Work, task: Task, pieces: Sequence[Piece]) -> Future[list[bytes]]:
        future: Future[list[bytes]] = Future()
        future.set_result(self._loop.run(work.do(task, pieces, self._judge)))
        return future

    def close(self) -> None:
        self._loop.close()
        run(self._judge.aclose())


class Waiting:
    """One loop for the whole run. Reading and writing are done beside it, and never stall it."""

    def __init__(self, judge: Judge, max_inflight_bytes: int) -> None:
        self.max_inflight_bytes = max_inflight_bytes
        self._judge = judge
        self._loop = EventLoop()
        self._parser = ThreadPoolExecutor(1)  # One, so that pieces reach the judge in order.

    def submit(self, work: Work, task: Task, pieces: Sequence[Piece]) -> Future[list[bytes]]:
        return self._loop.submit(work.do(task, pieces, self._judge, self._parser))

    def close(self) -> None:
        with self._parser:
            self._loop.close(self._judge.aclose)


def in_order(
    steps: Iterable[tuple[Step, Piece | None]],
    engine: Engine,
    work: Work,
    task: Task,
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
            future = engine.submit(work, task, pieces)
        else:
            future = Future()
            future.set_result([])
        window.append(([(step, bool(piece)) for step, piece in batch], future, size))
        yield from drain(engine.max_inflight_bytes, engine.max_inflight_bytes + _WAITING_BYTES)
    yield from drain(0, 0)


def batches(
    steps: Iterable[tuple[Step, Piece | None]],
) -> Iterator[tuple[list[tuple[Step, Piece | None]], int]]:
    batch, size = [], 0
    for step, piece in steps:
        batch.append((step, piece))
        size += len(piece.payload) if piece else 0
        if size >= PIECE_BYTES // 2 or len(batch) >= _BATCH_STEPS:
            # Even steps with nothing to judge hold memory, and must fill the window.
            yield batch, max(size, PIECE_BYTES // 16)
            batch, size = [], 0
    if batch:
        yield batch, size

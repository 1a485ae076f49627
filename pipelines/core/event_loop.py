"""Runs coroutines for code that blocks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor, Future
from contextlib import closing
from typing import Any, TypeVar

T = TypeVar("T")


class EventLoop:
    """A loop in a thread of its own, which any other thread can give work to."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="loop", daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Waits for the result. Ctrl-C cancels the work."""
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self, last: Callable[[], Coroutine[Any, Any, None]] | None = None) -> None:
        """Cancels what still runs, then awaits `last`, such as a judge's `aclose`."""
        try:
            self.run(self._wind_up(last))
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _wind_up(self, last: Callable[[], Coroutine[Any, Any, None]] | None) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            if task and not task.cancelling():
                task.cancel()
        await asyncio.gather(*filter(None, tasks), return_exceptions=True)
        if last:
            await last()
        await self._loop.shutdown_asyncgens()


class InlineLoop:
    """For many short coroutines that only compute, where a new loop each would add a twentieth."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return run(work) if _is_looping() else self._runner.get_loop().run_until_complete(work)

    def close(self) -> None:
        self._runner.close()


def run(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but also in a thread that already runs a loop, as a notebook's does."""
    if not _is_looping():
        results = []

        # `asyncio.run` would build the repr of a result, which takes seconds for a large one.
        async def keep() -> None:
            results.append(await work)

        asyncio.run(keep())
        return results.pop()
    with closing(EventLoop()) as loop:
        return loop.run(work)


async def compute(executor: Executor | None, function: Callable[[], T]) -> T:
    """In the executor, so that the loop's requests go on meanwhile; with none, right here."""
    if executor is None:
        return function()
    return await asyncio.get_running_loop().run_in_executor(executor, function)


def _is_looping() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

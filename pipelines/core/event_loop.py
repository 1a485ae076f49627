"""Runs coroutines for code that blocks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_POLL_SECONDS = 0.5
_poll: ContextVar[Callable[[], object]] = ContextVar("poll", default=lambda: None)


@contextmanager
def while_waiting(poll: Callable[[], object]) -> Iterator[None]:
    """Calls `poll` when this thread begins to wait for a model, and twice a second from then on.

    If it raises, the call to the model is cancelled, and stops spending.
    """
    outer = _poll.get()
    token = _poll.set(lambda: (outer(), poll()))
    try:
        yield
    finally:
        _poll.reset(token)


class EventLoop:
    """A loop that any thread can give work to. Its own thread starts with the first work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._closed = False

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Waits for the result. Ctrl-C cancels the work, and so does `close`."""
        with self._lock:
            if self._closed:
                work.close()
                raise CancelledError
            future = asyncio.run_coroutine_threadsafe(work, self._start()[0])
        done, poll = threading.Event(), _poll.get()
        future.add_done_callback(lambda _: done.set())
        try:
            poll()
            while not done.wait(_POLL_SECONDS):
                poll()
            return future.result()
        finally:
            future.cancel()

    def close(self, last: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Cancels what still runs, then awaits `last`."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            loop, thread = self._start()
        try:
            asyncio.run_coroutine_threadsafe(_wind_up(last), loop).result()
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def _start(self) -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
        if not self._running:
            loop = asyncio.new_event_loop()
            self._running = (
                loop,
                threading.Thread(target=loop.run_forever, name="loop", daemon=True),
            )
            self._running[1].start()
        return self._running


async def _wind_up(last: Callable[[], Coroutine[Any, Any, None]]) -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        if task and not task.cancelling():
            task.cancel()
    await asyncio.gather(*filter(None, tasks), return_exceptions=True)
    await last()
    await asyncio.get_running_loop().shutdown_asyncgens()

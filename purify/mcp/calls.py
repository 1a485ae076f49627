"""Runs calls so that each is answered before a client gives up, and stops when it is cancelled."""

import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

import anyio

from purify.pipelines.core.errors import PurifyError
from purify.workers.assistant.tools.base import ToolReply

_KEPT_SECONDS = 600
"""How long a result waits to be fetched."""

Tell = Callable[[float, None, str], Awaitable[None]]


class Task:
    """One call's work, in a thread. It goes on between the requests that wait for it."""

    def __init__(self, work: Callable[["Task"], ToolReply]) -> None:
        self.reply: Future[ToolReply] = Future()
        self.cancelled = threading.Event()
        self.progress, self.waiting = 0.0, 0
        self.ended_at = float("inf")
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def advance(self, progress: float) -> None:
        """Raises once the call has been cancelled."""
        if self.cancelled.is_set():
            raise PurifyError("the call was cancelled")
        self.progress = progress

    def _run(self, work: Callable[["Task"], ToolReply]) -> None:
        try:
            self.reply.set_result(work(self))
        except (PurifyError, OSError) as error:
            self.reply.set_result(ToolReply.failure(str(error)))
        except Exception as error:
            self.reply.set_exception(error)
        self.ended_at = time.monotonic()


class Calls:
    def __init__(self, wait: float) -> None:
        self._tasks: dict[str, Task] = {}
        self._wait = wait

    async def answer(self, key: str, work: Callable[[Task], ToolReply], tell: Tell) -> ToolReply:
        """A call with the `key` of one that is under way waits for that one."""
        old = time.monotonic() - _KEPT_SECONDS
        self._tasks = {name: each for name, each in self._tasks.items() if each.ended_at > old}
        task = self._tasks[key] = self._tasks.get(key) or Task(work)
        task.waiting += 1
        try:
            await self._watch(task, tell)
        except anyio.get_cancelled_exc_class():
            if task.waiting == 1:
                task.cancelled.set()
                self._tasks.pop(key, None)
            raise
        finally:
            task.waiting -= 1
        if task.reply.done():
            self._tasks.pop(key, None)
            return task.reply.result()
        remark = f"Still working ({task.progress:.0%})"
        advice = "It goes on. Make the same call again to wait for its result."
        return ToolReply(content=f"{remark}. {advice}", remark=remark)

    async def _watch(self, task: Task, tell: Tell) -> None:
        started, told = time.monotonic(), 0
        while not task.reply.done() and (waited := time.monotonic() - started) < self._wait:
            if int(waited) > told:
                # The protocol wants a number that rises each time, so it is the seconds.
                await tell(told := int(waited), None, f"{task.progress:.0%} done")
            await anyio.sleep(min(0.005 + waited / 20, 0.1))

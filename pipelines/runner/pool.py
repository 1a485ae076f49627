"""Worker processes that die with their parent, and whose own death costs one document.

`concurrent.futures` fails every task when one worker dies, and pebble's workers share a pipe that
a killed one can leave locked. Both also import the caller's main script again in each worker.
"""

import fcntl
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces.isolation import WorkerDied, isolate
from purify.pipelines.runner.engines import Engine
from purify.pipelines.runner.fork import Fork, can_fork
from purify.pipelines.runner.work import Work

Request = tuple[Work, list[Piece]]
_SMALL_BYTES = _PIPE_BYTES = 1 << 20
_IN_FLIGHT = 2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Child:
    """Takes a second batch while it works on one, so that it never waits for the parent."""

    def __init__(self) -> None:
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._killed = False
        self._start()

    def ask(self, request: Request, *, alone: bool) -> list[bytes]:
        """If the worker dies on a request that it had `alone`, no other is to blame."""
        with self._sending:
            if alone or self._process.poll() is not None:
                with self._receiving:
                    self._revive()
            with suppress(OSError):  # A dead worker is noticed when its reply is missing.
                pickle.dump(request, self._requests)
                self._requests.flush()
            # Taken before the next request is sent, so that replies are read in order.
            self._receiving.acquire()
            if alone:
                return self._receive()
        return self._receive()

    def kill(self) -> None:
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass

    def _start(self) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", "purify.pipelines.runner.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl-C is for the parent to handle.
        )
        assert process.stdin
        assert process.stdout
        self._requests, self._replies, self._greeted = process.stdin, process.stdout, False
        if sys.platform == "linux":
            for pipe in (self._requests, self._replies):
                with suppress(OSError):  # A user may have only so many large pipes.
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def _revive(self) -> None:
        if self._killed:
            raise CancelledError
        if self._process.poll() is not None:
            self.close()
            self._start()

    def _receive(self) -> list[bytes]:
        try:
            self._greeted = self._greeted or pickle.load(self._replies)
            reply: list[bytes] | Exception = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # Let it exit by itself, so that we report its own status.
            self._process.kill()
            status = self._process.wait()
            if not self._greeted and status >= 0:
                raise PurifyError("a worker process could not start: try --jobs 1") from None
            raise WorkerDied(_ending(status)) from None
        finally:
            self._receiving.release()
        if isinstance(reply, Exception):
            raise reply
        return reply


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "killed, perhaps for lack of memory"
    return str(signal.strsignal(-status)).lower() if status < 0 else f"exit status {status}"


class Pool(Engine):
    """Starts its worker processes only for a large input, or after a small one killed a fork."""

    def __init__(self, judge: Judge, jobs: int, size: int | None) -> None:
        super().__init__(judge)
        self._expected, self._seen = size or 0, 0
        # Compressed input may hold ten times its size.
        self._jobs = min(jobs, 2 + 10 * size // _SMALL_BYTES) if size else jobs
        self._fork: Fork | None = None
        self._children: list[_Child] = []
        self._free: queue.SimpleQueue[_Child] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(_IN_FLIGHT * self._jobs)

    def submit(self, work: Any, batch: list[Any]) -> Future[list[Any]]:
        """Takes only `Work` and pieces, which can be sent to a process."""
        self._seen += sum(len(piece.payload) for piece in batch)
        is_small = max(self._seen, self._expected) <= _SMALL_BYTES and not self._children
        if is_small and (self._fork or can_fork()):
            fork = self._fork = self._fork or Fork(self.judge)
            with suppress(WorkerDied):
                return super().submit(lambda pieces, _: fork.ask(work, pieces), batch)
        if not self._children:
            self._end_fork()
            self._children += (_Child() for _ in range(self._jobs))
            for child in self._children * _IN_FLIGHT:
                self._free.put(child)
            self.max_inflight_bytes = 3 * _IN_FLIGHT * self._jobs * PIECE_BYTES
        return self._threads.submit(self._run, work, batch)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.kill()
        self._threads.shutdown()
        for child in self._children:
            child.close()
        self._end_fork()
        super().close()

    def _end_fork(self) -> None:
        if self._fork:
            self._fork.close()
            self._fork = None

    def _run(self, work: Work, pieces: list[Piece]) -> list[bytes]:
        with suppress(WorkerDied):
            return self._ask((work, pieces), alone=False)
        results = isolate(
            pieces,
            lambda some: self._ask((work, some), alone=True),
            work.give_up,
            work.options,
            lambda error: not isinstance(error, WorkerDied),
        )
        return list(map(b"".join, results))

    def _ask(self, request: Request, *, alone: bool) -> list[bytes]:
        child = self._free.get()
        try:
            return child.ask(request, alone=alone)
        finally:
            self._free.put(child)

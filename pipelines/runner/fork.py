"""A copy of this process, to do a small input. It is ready at once, where a worker must load."""

import os
import pickle
import signal
import sys
from contextlib import suppress

from purify.pipelines.formats.piece import Piece
from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces.isolation import WorkerDied
from purify.pipelines.runner.work import Work
from purify.pipelines.runner.worker import serve


def can_fork() -> bool:
    """Only with a single thread, since a lock held by another would stay locked in the child."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


class Fork:
    def __init__(self, judge: Judge) -> None:
        requests, replies = os.pipe(), os.pipe()
        self._id = os.fork()
        if not self._id:
            try:
                os.setpgid(0, 0)  # Ctrl-C is for the parent to handle.
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.close(requests[1])
                os.close(replies[0])
                serve(os.fdopen(requests[0], "rb"), os.fdopen(replies[1], "wb"), judge)
            finally:
                os._exit(1)
        os.close(requests[0])
        os.close(replies[1])
        self._requests, self._replies = os.fdopen(requests[1], "wb"), os.fdopen(replies[0], "rb")
        self._replies.read(len(pickle.dumps(True)))  # Wait until the child says that it is ready.

    def ask(self, work: Work, pieces: list[Piece]) -> list[bytes]:
        try:
            pickle.dump((work, pieces), self._requests)
            self._requests.flush()
            reply: list[bytes] | Exception = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        with suppress(OSError):
            os.kill(self._id, signal.SIGKILL)
            os.waitpid(self._id, 0)
        with suppress(OSError), self._replies, self._requests:
            pass

"""A process of the pool. It reads batches from its parent and writes back their results."""

import gc
import os
import pickle
import sys
import threading
import time
from typing import IO

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.registry import make_judge


def main() -> None:
    gc.set_threshold(50_000)  # As in the command.
    serve(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))


def serve(requests: IO[bytes], replies: IO[bytes], judge: Judge | None = None) -> None:
    os.dup2(2, 1)  # A library that prints must not spoil a reply.
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    reply: object = True
    while True:
        try:
            pickle.dump(reply, replies)
            replies.flush()
            work, pieces = pickle.load(requests)
        except (EOFError, OSError, pickle.UnpicklingError):
            os._exit(0)
        try:
            judge = judge or make_judge(work.settings)
            reply = work(pieces, judge)
        except (PurifyError, OSError) as error:
            reply = error
        except MemoryError:
            os._exit(1)


def _die_with(parent: int) -> None:
    """A closed pipe is noticed only between batches, and one may be long."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    main()

"""The judges of one worker. An LLM job's parts share one, on one event loop."""

import atexit
import functools
import threading
from collections import Counter
from collections.abc import Coroutine, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from purify.db.store import Store
from purify.pipelines.core.document import Document
from purify.pipelines.core.event_loop import EventLoop, run
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.line_counts import HASH
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.judges.repeated import RepeatedJudge
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import CleanedPiece, Piece, clean_pieces, read_documents
from purify.pipelines.pieces.isolation import is_no_documents_fault, isolate
from purify.pipelines.stats.cost import Estimate
from purify.workers.errors.faults import is_transient
from purify.workers.judging import students
from purify.workers.scheduler.leases import Lease, LeaseLost
from purify.workers.storage import layout

T = TypeVar("T")
_MOST_PARSERS = 4
"""More than one, so that a huge page holds up no other job; few, as they share the interpreter."""
_making = threading.Lock()


class Judges:
    def __init__(self) -> None:
        self._loop = EventLoop()
        self._parsers = ThreadPoolExecutor(_MOST_PARSERS)
        self._students = TemporaryDirectory(prefix="purify-students-")
        self._open: dict[tuple[UUID, int], Judge] = {}
        self._users: Counter[tuple[UUID, int]] = Counter()
        self._bookkeeping = threading.Lock()
        self._computing = threading.Lock()

    def clean(self, lease: Lease, pieces: list[Piece]) -> list[list[CleanedPiece]]:
        """A piece comes back in shares if one of its documents raised, and so failed alone."""
        if not lease.request.calls_model:
            settings = self._settings(lease)
            judge = self._with_repeated(make_judge(settings), lease)
            # Threads would gain nothing here, and each would hold its own arrays. But nobody is
            # to wait for a caller's patterns, which may be slow.
            with nullcontext() if settings.keep or settings.drop else self._computing:
                return run(_clean(pieces, judge, lease.options))
        with self._shared(lease) as shared:
            judge = self._with_repeated(shared, lease)
            return self._await(_clean(pieces, judge, lease.options, self._parsers), lease)

    def estimate(self, lease: Lease, pieces: list[Piece]) -> Estimate:
        """What the model has still to be asked about these pieces."""
        from purify.workers.judging.ledger import job_ledger

        read = (each for piece in pieces for each in read_documents(piece, lease.options))
        documents = [each for each in read if isinstance(each, Document)]
        judge = make_judge(self._settings(lease), job_ledger(lease.service, lease.job))
        try:
            return self._with_repeated(judge, lease).estimate(documents) or Estimate()
        finally:
            run(judge.aclose())

    def close(self) -> None:
        with self._parsers:
            self._loop.close()
        self._students.cleanup()

    def _with_repeated(self, judge: Judge, lease: Lease) -> Judge:
        if not lease.request.drop_repeated:
            return judge
        return RepeatedJudge(judge, _repeated_lines(lease.service.store, lease.job.id))

    def _settings(self, lease: Lease) -> JudgeSettings:
        student = None
        if sha256 := lease.request.student:
            student = str(students.fetch(lease.service, sha256, Path(self._students.name)))
        return lease.request.judge_settings(
            lease.service.settings, student=student, model=lease.job.model
        )

    @contextmanager
    def _shared(self, lease: Lease) -> Iterator[Judge]:
        from purify.workers.judging.ledger import job_ledger

        key, settings = (lease.job.id, lease.job.run), self._settings(lease)
        with self._bookkeeping:
            if key not in self._open:
                self._open[key] = make_judge(settings, job_ledger(lease.service, lease.job))
            self._users[key] += 1
        try:
            yield self._open[key]
        finally:
            with self._bookkeeping:
                self._users[key] -= 1
                unused = None if self._users[key] else self._open.pop(key)
                self._users += Counter()  # Forgets the counts that are zero.
            if unused:
                self._loop.run(unused.aclose())

    def _await(self, work: Coroutine[Any, Any, T], lease: Lease) -> T:
        future = self._loop.submit(work)
        while not wait([future], timeout=0.5).done:
            if lease.lost.is_set():
                future.cancel()  # A cancelled job stops spending.
                raise LeaseLost
        return future.result()


async def _clean(
    pieces: list[Piece], judge: Judge, options: CorpusOptions, executor: Executor | None = None
) -> list[list[CleanedPiece]]:
    return await isolate(
        pieces,
        lambda some: clean_pieces(some, judge, options, executor=executor),
        lambda failed: failed,
        options,
        lambda error: is_no_documents_fault(error) or is_transient(error),
    )


@functools.lru_cache(maxsize=2)
def _repeated_lines(store: Store, job_id: UUID) -> NDArray[Any]:
    return np.frombuffer(store.get(layout.repeated_lines(job_id)), HASH)


@functools.cache
def _judges() -> Judges:
    made = Judges()
    atexit.register(made.close)
    return made


def judges() -> Judges:
    """Those of this process."""
    with _making:
        return _judges()

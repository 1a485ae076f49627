"""The judges of one worker. An LLM job's parts share one."""

import atexit
import functools
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from purify.db.store import Store
from purify.pipelines.core.document import Document
from purify.pipelines.core.event_loop import while_waiting
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.line_counts import HASH
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.judges.repeated import RepeatedJudge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import CleanedPiece, Piece, clean_pieces, read_documents
from purify.pipelines.pieces.isolation import is_no_documents_fault, isolate
from purify.pipelines.stats.cost import Estimate
from purify.workers.errors.faults import is_transient
from purify.workers.judging import students
from purify.workers.scheduler.leases import Lease, LeaseLost
from purify.workers.storage import layout

_making = threading.Lock()


class Judges:
    def __init__(self) -> None:
        self._students = TemporaryDirectory(prefix="purify-students-")
        self._open: dict[tuple[UUID, int], Judge] = {}
        self._users: Counter[tuple[UUID, int]] = Counter()
        self._bookkeeping = threading.Lock()
        self._computing = threading.Lock()

    def clean(self, lease: Lease, pieces: list[Piece]) -> list[list[CleanedPiece]]:
        """The results for each piece: several if it was split to isolate a failing document."""
        if not lease.request.calls_model:
            settings = self.settings(lease)
            judge = self.with_repeated(make_judge(settings), lease)
            # Parts take turns, since threads would gain nothing and use more memory. A caller's
            # patterns may be slow, so those run without the lock and hold nobody up.
            with nullcontext() if settings.keep or settings.drop else self._computing:
                return _clean(pieces, judge, lease)
        # A cancelled job stops spending.
        with self._shared(lease) as shared, while_waiting(lease.check):
            return _clean(pieces, self.with_repeated(shared, lease), lease)

    def estimate(self, lease: Lease, pieces: list[Piece]) -> Estimate:
        """What the model has still to be asked about these pieces."""
        from purify.workers.judging.ledger import job_ledger

        read = (each for piece in pieces for each in read_documents(piece, lease.options))
        documents = [each for each in read if isinstance(each, Document)]
        ledger = job_ledger(lease.service, lease.job)
        with closing(make_judge(self.settings(lease), ledger)) as judge:
            return self.with_repeated(judge, lease).estimate(documents) or Estimate()

    def rehearse(self, lease: Lease, pieces: list[Piece]) -> None:
        """Reads, prompts and writes as `clean` would, but asks no model. Errors are left to it."""
        with suppress(Exception):
            self.estimate(lease, pieces)
        _clean(pieces, make_judge(JudgeSettings(judge="rules")), lease)

    def close(self) -> None:
        for judge in list(self._open.values()):
            judge.close()
        self._students.cleanup()

    def with_repeated(self, judge: Judge, lease: Lease) -> Judge:
        if not lease.request.drop_repeated:
            return judge
        return RepeatedJudge(judge, _repeated_lines(lease.service.store, lease.job.id))

    def settings(self, lease: Lease) -> JudgeSettings:
        student = None
        if sha256 := lease.request.student:
            student = str(students.fetch(lease.service, sha256, Path(self._students.name)))
        return lease.request.judge_settings(
            lease.service.settings, student=student, model=lease.job.model
        )

    @contextmanager
    def _shared(self, lease: Lease) -> Iterator[Judge]:
        from purify.workers.judging.ledger import job_ledger

        key, settings = (lease.job.id, lease.job.run), self.settings(lease)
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
                unused.close()


def _clean(pieces: list[Piece], judge: Judge, lease: Lease) -> list[list[CleanedPiece]]:
    def stops(error: Exception) -> bool:
        return is_no_documents_fault(error) or is_transient(error) or isinstance(error, LeaseLost)

    options, store = lease.options, lease.job.is_stored
    clean = functools.partial(clean_pieces, judge=judge, options=options, store=store)
    return isolate(pieces, clean, lambda failed: failed, options, stops)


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

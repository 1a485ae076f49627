"""Reads the input as a run would, and says what judging it would cost."""

from collections.abc import Iterator

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.outcome import Failure
from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces import Piece, read_documents
from purify.pipelines.pieces.estimate import RunEstimate
from purify.pipelines.runner.delivery import Watcher
from purify.pipelines.runner.engines import batches
from purify.pipelines.runner.plan import Plan


def dry_run(plan: Plan, judge: Judge, watcher: Watcher) -> RunEstimate:
    estimate = RunEstimate()

    def steps() -> Iterator[tuple[int, Piece | None]]:
        for source in plan.sources:
            position = 0
            try:
                for piece in source.pieces(plan.options):
                    yield piece.position - position, piece
                    position = piece.position
            except InputError as error:
                estimate.failed += 1
                watcher.failure(str(error))
            yield 0, None

    watcher.stage("reading", plan.size)
    # In the run's own batches, since short documents share a request only within one.
    for batch, _ in batches(steps()):
        documents: list[Document] = []
        for size, piece in batch:
            watcher.advance(size)
            for each in read_documents(piece, plan.options) if piece else ():
                if isinstance(each, Failure):
                    estimate.failed += 1
                    watcher.failure(each.message)
                else:
                    documents.append(each)
        estimate.add(documents, judge)
    return estimate

"""What is done to a batch of pieces, in a worker process or in this one."""

from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from purify.pipelines.core.event_loop import compute
from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.piece import pack, unpack
from purify.pipelines.judges.base import Judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import CleanedPiece, CorpusOptions, Piece, clean_pieces
from purify.pipelines.pieces.cleaning import OpenPiece
from purify.pipelines.pieces.isolation import is_no_documents_fault, isolate
from purify.pipelines.stats.excerpt import excerpt
from purify.pipelines.stats.stats import Stats

Task = Literal["clean", "count"]


@dataclass(frozen=True)
class Finished:
    """A cleaned piece, with what the user asked to see of it."""

    cleaned: CleanedPiece
    seen: dict[str, Any] | None = None
    """The stats of the records that it has no outcomes for, and of the lines for a report."""
    diffs: list[Any] = field(default_factory=list)
    """The place and the excerpt of each changed document, if a diff is wanted."""

    @property
    def documents(self) -> int:
        """How many end in this piece."""
        piece = self.cleaned
        if piece.is_section and not piece.header["last"]:
            return 0
        counted: int = self.seen["totals"].get("documents_in", 0) if self.seen else 0
        return counted + len(piece.outcomes) + len(piece.failures)

    def to_bytes(self) -> bytes:
        """These can be joined, as they are for a piece that had to be done in halves."""
        cleaned = self.cleaned.to_bytes()
        return pack([self.seen, self.diffs, len(cleaned)], cleaned)

    @classmethod
    def all_in(cls, data: bytes) -> list["Finished"]:
        results = []
        while data:
            (seen, diffs, size), data = unpack(data)
            results.append(cls(CleanedPiece.from_bytes(data[:size]), seen, diffs))
            data = data[size:]
        return results


@dataclass(frozen=True, kw_only=True)
class Work:
    settings: JudgeSettings
    options: CorpusOptions
    report: bool = False
    diff: bool = False
    repeated: str | None = None
    """The file that lists the repeated lines."""

    async def do(
        self, task: Task, pieces: Sequence[Piece], judge: Judge, executor: Executor | None = None
    ) -> list[bytes]:
        """A result for each piece. A document that raises fails alone."""
        step = self._clean if task == "clean" else self._count
        return await self.isolating(task, pieces, lambda some: step(some, judge, executor))

    async def isolating(
        self,
        task: Task,
        pieces: Sequence[Piece],
        attempt: Callable[[list[Piece]], Awaitable[list[bytes]]],
        stops_run: Callable[[Exception], bool] = is_no_documents_fault,
    ) -> list[bytes]:
        def give_up(failed: CleanedPiece) -> bytes:
            # What cannot be counted is reported when it is cleaned.
            return Finished(failed).to_bytes() if task == "clean" else b""

        return list(map(b"".join, await isolate(pieces, attempt, give_up, self.options, stops_run)))

    async def _clean(
        self, pieces: Sequence[Piece], judge: Judge, executor: Executor | None
    ) -> list[bytes]:
        if self.repeated:
            from purify.pipelines.judges.repeated import RepeatedJudge, mapped_hashes

            judge = RepeatedJudge(judge, mapped_hashes(self.repeated))
        seen = [Stats() for _ in pieces]
        diffs: list[list[Any]] = [[] for _ in pieces]

        def observe(index: int, purified: Purified) -> None:
            if self.report:
                seen[index].see(purified)
            if self.diff and purified.deleted:
                diffs[index].append([purified.document.place, excerpt(purified)])

        cleaned = await clean_pieces(pieces, judge, self.options, observe, executor)
        return await compute(executor, lambda: list(map(self._finished, cleaned, seen, diffs)))

    def _finished(self, piece: CleanedPiece, seen: Stats, diffs: list[Any]) -> bytes:
        if piece.is_records:
            # Counted here, so that the one process that writes does nothing for each record.
            seen.add(piece.outcomes)
            piece = replace(piece, outcomes=[])
        stats = seen.to_json() if piece.is_records or self.report else None
        return Finished(piece, stats, diffs).to_bytes()

    async def _count(
        self, pieces: Sequence[Piece], judge: Judge, executor: Executor | None
    ) -> list[bytes]:
        """For each piece, the hashes of its lines, once a document."""
        from purify.pipelines.judges.repeated import distinct_hashes

        return [distinct_hashes(OpenPiece(piece, self.options).documents) for piece in pieces]

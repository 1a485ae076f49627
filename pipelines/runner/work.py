"""What is done to a batch of pieces, in a worker process or in this one."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from purify.pipelines.judges.base import Judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import CleanedPiece, CorpusOptions, Piece, clean_pieces
from purify.pipelines.pieces.cleaning import OpenPiece, read_documents
from purify.pipelines.pieces.isolation import isolate


@dataclass(frozen=True, kw_only=True)
class Work:
    """Cleaning. A document that raises fails alone."""

    settings: JudgeSettings
    options: CorpusOptions
    report: bool = False
    diff: bool = False
    repeated: str | None = None
    """The file that lists the repeated lines."""

    def __call__(self, pieces: Sequence[Piece], judge: Judge) -> list[bytes]:
        """A result for each piece."""
        if self.repeated:
            from purify.pipelines.judges.repeated import RepeatedJudge, mapped_hashes

            judge = RepeatedJudge(judge, mapped_hashes(self.repeated))
        clean = partial(
            clean_pieces, judge=judge, options=self.options, report=self.report, diff=self.diff
        )
        cleaned = isolate(pieces, clean, lambda failed: failed, self.options)
        return [b"".join(map(CleanedPiece.to_bytes, shares)) for shares in cleaned]

    def give_up(self, failed: CleanedPiece) -> bytes:
        """The result for a document that cannot be done."""
        return failed.to_bytes()


class Counting(Work):
    """The first pass of --drop-repeated: the hashes of a piece's lines, once a document."""

    def __call__(self, pieces: Sequence[Piece], judge: Judge) -> list[bytes]:
        from purify.pipelines.judges.repeated import distinct_hashes

        def count(some: list[Piece]) -> list[bytes]:
            return [distinct_hashes(OpenPiece(piece, self.options).documents) for piece in some]

        return list(map(b"".join, isolate(pieces, count, self.give_up, self.options)))

    def give_up(self, failed: CleanedPiece) -> bytes:
        return b""  # What cannot be counted is reported when it is cleaned.


class Parsing(Work):
    """A piece's documents and failures, pickled one after another."""

    def __call__(self, pieces: Sequence[Piece], judge: Judge) -> list[bytes]:
        def parse(some: list[Piece]) -> list[bytes]:
            return [pickle.dumps(read_documents(piece, self.options)) for piece in some]

        return list(map(b"".join, isolate(pieces, parse, self.give_up, self.options)))

    def give_up(self, failed: CleanedPiece) -> bytes:
        return pickle.dumps(failed.failures)

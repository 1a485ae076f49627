"""Takes bytes through split, clean and assemble, as three machines would."""

import asyncio
import io
from collections import Counter
from dataclasses import dataclass

from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.pieces import (
    Assembler,
    CleanedPiece,
    CorpusOptions,
    Piece,
    clean_piece,
    split,
)
from tests.support.marker_judge import MarkerJudge


@dataclass
class Trip:
    output: bytes | None
    outcomes: list
    failures: list
    pieces: int
    counts: dict

    @property
    def skipped(self):
        return self.counts.get("skipped", 0)


def trip(data, name, judge=None, **options):
    options = CorpusOptions.from_json(CorpusOptions(**options).to_json())
    pieces = [
        Piece.from_bytes(piece.to_bytes()) for piece in split(io.BytesIO(data), name, options)
    ]
    return assemble(clean(pieces, options, judge), name, options)


def clean(pieces, options, judge=None):
    async def each():
        return [await clean_piece(piece, judge or MarkerJudge(), options) for piece in pieces]

    return asyncio.run(each())


def assemble(cleaned, name, options):
    stream = io.BytesIO()
    assembler = Assembler(stream, name, options)
    results = [
        r for piece in cleaned for r in assembler.add(CleanedPiece.from_bytes(piece.to_bytes()))
    ]
    results += assembler.close()
    return Trip(
        None if assembler.failed or assembler.dropped else stream.getvalue(),
        [result for result in results if isinstance(result, Outcome)],
        [result for result in results if isinstance(result, Failure)],
        len(cleaned),
        sum((Counter(piece.counts) for piece in cleaned), assembler.counts),
    )

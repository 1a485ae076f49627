"""Takes bytes through split, clean and assemble, as three machines would."""

import io
from collections import Counter
from dataclasses import dataclass

from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.pieces import (
    Assembler,
    CleanedPiece,
    CorpusOptions,
    Piece,
    clean_pieces,
    split,
)
from purify.pipelines.stats.counts import COUNTS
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
    options = CorpusOptions(**options)
    pieces = [
        Piece.from_bytes(piece.to_bytes()) for piece in split(io.BytesIO(data), name, options)
    ]
    return assemble(clean(pieces, options, judge), name, options)


def clean(pieces, options, judge=None):
    return [clean_pieces([piece], judge or MarkerJudge(), options)[0] for piece in pieces]


def assemble(cleaned, name, options):
    stream, results = io.BytesIO(), []
    assembler = Assembler(stream, name, options)
    for piece in cleaned:
        text = assembler.add(*CleanedPiece.all_in(piece.to_bytes()))
        results += [text] if piece.seams else [*piece.outcomes, *piece.failures]
    assembler.close()
    return Trip(
        None if assembler.failed or assembler.dropped else stream.getvalue(),
        [result for result in results if isinstance(result, Outcome)],
        [result for result in results if isinstance(result, Failure)],
        len(cleaned),
        +Counter({c.name: assembler.stats.totals[c.name] for c in COUNTS if not c.applies}),
    )

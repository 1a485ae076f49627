"""The three steps that the command and the service share: split, clean each piece, assemble.

The steps may run on different machines. The output depends only on the input and the verdicts.
"""

from purify.pipelines.formats.piece import Piece
from purify.pipelines.options.corpus import CorpusOptions, Limits
from purify.pipelines.pieces.assembler import Assembler
from purify.pipelines.pieces.cleaned import CleanedPiece
from purify.pipelines.pieces.cleaning import (
    clean_pieces,
    fail_piece,
    halve,
    read_documents,
)
from purify.pipelines.pieces.splitting import split
from purify.pipelines.streams.names import output_name

__all__ = [
    "Assembler",
    "CleanedPiece",
    "CorpusOptions",
    "Limits",
    "Piece",
    "clean_pieces",
    "fail_piece",
    "halve",
    "output_name",
    "read_documents",
    "split",
]

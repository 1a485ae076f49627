"""Finds the document that cannot be cleaned, so that it fails alone and the rest are done."""

import logging
import os
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import TypeVar

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.formats.piece import Piece
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaned import CleanedPiece
from purify.pipelines.pieces.cleaning import fail_piece, halve

T = TypeVar("T")
Group = list[tuple[int, Piece]]
"""Pieces, or shares of them, each with the number of the piece that it came from."""


class WorkerDied(Exception):
    """The process that was given the work is gone."""


def is_no_documents_fault(error: Exception) -> bool:
    """Such an error stops the run, as every other document would meet it too."""
    return isinstance(error, PurifyError | OSError | CancelledError)


def isolate(
    pieces: Sequence[Piece],
    attempt: Callable[[list[Piece]], list[T]],
    give_up: Callable[[CleanedPiece], T],
    options: CorpusOptions,
    stops_run: Callable[[Exception], bool] = is_no_documents_fault,
) -> list[list[T]]:
    """For each piece, the result of `attempt`, or the results for its shares if it was split.

    What raises is tried again in halves. `give_up` gets the failure of a document that is left.
    """
    results: list[list[T]] = [[] for _ in pieces]
    waiting: list[Group] = [list(enumerate(pieces))]
    while waiting:
        group = waiting.pop()
        try:
            done = attempt([piece for _, piece in group])
        except Exception as error:
            if stops_run(error):
                raise
            if len(smaller := halves(group, options)) > 1:
                waiting += reversed(smaller)
                continue
            logging.getLogger(__name__).info("a document could not be cleaned", exc_info=True)
            done = [give_up(set_aside(piece, _reason(error), options)) for _, piece in group]
        for (number, _), result in zip(group, done, strict=True):
            results[number].append(result)
    return results


def halves(group: Group, options: CorpusOptions) -> list[Group]:
    """Two groups, or just this one if it is a single document."""
    if len(group) > 1:
        return [group[: len(group) // 2], group[len(group) // 2 :]]
    return [[(number, half)] for number, piece in group for half in halve(piece, options)]


def set_aside(piece: Piece, reason: str, options: CorpusOptions) -> CleanedPiece:
    """The fault may be the machine's, so a later run tries the document again."""
    return replace(fail_piece(piece, reason, options), unjudged=1)


def _reason(error: Exception) -> str:
    if isinstance(error, WorkerDied):
        return f"set aside: its worker died each time it was tried ({error})"
    if isinstance(error, MemoryError):
        return "cleaning it ran out of memory"
    # The error's own message may quote the document.
    place = traceback.extract_tb(error.__traceback__)[-1]
    name = os.path.basename(place.filename)
    return f"cleaning it raised {type(error).__name__} ({name}, line {place.lineno})"

"""Cleans pieces: reads their documents, asks the judge, and renders their share of the output."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice, starmap

from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.event_loop import compute
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.outcome import Failure, outcome_of
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.formats.header import Header, carried
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.registry import conversion_of, rows_of, writer_of
from purify.pipelines.formats.rows import Kept, Record, Rows
from purify.pipelines.judges.base import Judge
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaned import CleanedPiece
from purify.pipelines.pieces.sections import describe_seams
from purify.pipelines.streams.compression import compress
from purify.pipelines.streams.feed import Unreadable

Observer = Callable[[int, Purified], None]
"""Is shown each judged document, with the index of its piece."""


class OpenPiece:
    """A piece whose documents have been read, and wait for their verdicts."""

    def __init__(self, piece: Piece, options: CorpusOptions, refusal: str | None = None) -> None:
        self._options = options
        self.counts: Counter[str] = Counter()
        self._rows = rows = rows_of(piece, options)
        self.entries: dict[int, Record | Failure | None] = {}
        for index in _indexes(piece, rows):
            try:
                if refusal and not piece.header.get("refusal"):
                    if rows.is_document(index):
                        raise Unreadable(refusal)
                    self.entries[index] = None
                else:
                    self.entries[index] = rows.read(index)
            except (Unreadable, InputError) as error:
                reason = str(error).removeprefix(Document("", rows.name, rows.row(index)).place)
                self.entries[index] = self._failure(index, reason.removeprefix(": "))
        self.documents = [e.document for e in self.entries.values() if isinstance(e, Record)]

    def finish(self, results: Sequence[Purified | NoVerdict]) -> CleanedPiece:
        rows, answers = self._rows, iter(results)
        is_section = "section" in rows.header
        kept: list[tuple[int, Purified | None]] = []
        outcomes, failures = [], []
        unjudged = 0
        for index, entry in self.entries.items():
            if entry is None:
                kept.append((index, None))
                self.counts["skipped"] += rows.is_skipped(index)
            elif isinstance(entry, Failure):
                failures.append(entry)
            elif isinstance(result := next(answers), NoVerdict):
                failure = self._failure(index, result.reason)
                failures.append(replace(failure, id=entry.id, usage=result.usage))
                unjudged += 1
            else:
                outcomes.append(outcome_of(result, entry.id))
                if is_section or not self._options.drop_empty or result.has_text:
                    kept.append((index, result))
                else:
                    outcomes[-1].dropped = True
        header, data = self.render(kept)
        if rows.header.get("weak_guess") and header["last"] and not header["native"]:
            self.counts["guessed_encodings"] += 1
        return CleanedPiece(header, data, outcomes, failures, self.counts + rows.counts, unjudged)

    def render(self, kept: Kept) -> tuple[Header, bytes]:
        rows = self._rows
        header = carried(rows.header)
        cleaned = [(index, purified) for index, purified in kept if purified]
        header["records"] = len(cleaned)
        header["whole"] = "format" in rows.header and "row" not in rows.header
        if header["native"]:
            data, separator = rows.rewrite(kept), rows.separator
        else:
            conversion = conversion_of(header)
            records = conversion.records(rows, cleaned)
            data, separator = conversion.separator.join(records), conversion.separator
            header["records"] = len(records)
        header["separator"] = separator.hex()
        if "section" in rows.header:
            header["section"] = describe_seams(rows, cleaned[0][1] if cleaned else None)
        elif data and not writer_of(header):
            data = compress(data, header["compression"])
        return header, data

    def _failure(self, index: int, reason: str) -> Failure:
        rows = self._rows
        return Failure(name=rows.name, row=rows.row(index), reason=reason, record=rows.quote(index))


def read_documents(piece: Piece, options: CorpusOptions) -> list[Document | Failure]:
    entries = OpenPiece(piece, options).entries.values()
    return [entry.document if isinstance(entry, Record) else entry for entry in entries if entry]


async def clean_pieces(
    pieces: Sequence[Piece],
    judge: Judge,
    options: CorpusOptions,
    observe: Observer | None = None,
    executor: Executor | None = None,
) -> list[CleanedPiece]:
    """In one call to the judge, as tiny files are cheaper together.

    A loop that has other work gives an `executor`, in which the pieces are parsed and rendered.
    """
    opened = await compute(executor, lambda: [OpenPiece(piece, options) for piece in pieces])
    documents = [document for piece in opened for document in piece.documents]
    answers = iter(await purify(documents, judge, executor) if documents else [])

    def finish(index: int, piece: OpenPiece) -> CleanedPiece:
        results = list(islice(answers, len(piece.documents)))
        for result in results:
            if observe and isinstance(result, Purified):
                observe(index, result)
        return piece.finish(results)

    return await compute(executor, lambda: list(starmap(finish, enumerate(opened))))


async def clean_piece(piece: Piece, judge: Judge, options: CorpusOptions) -> CleanedPiece:
    return (await clean_pieces([piece], judge, options))[0]


def halve(piece: Piece, options: CorpusOptions) -> list[Piece]:
    """Two pieces with the content of this one, or just this one if it is a single document."""
    span = _indexes(piece, rows_of(piece, options))
    if len(span) < 2:
        return [piece]
    middle = span.start + len(span) // 2
    return [
        replace(piece, header=piece.header | {"only": [span.start, middle], "last": False}),
        replace(piece, header=piece.header | {"only": [middle, span.stop], "first": False}),
    ]


def fail_piece(piece: Piece, reason: str, options: CorpusOptions) -> CleanedPiece:
    """All its documents as failures. None is parsed, since parsing may be what goes wrong."""
    return OpenPiece(piece, options, refusal=reason).finish([])


def _indexes(piece: Piece, rows: Rows) -> range:
    return range(*piece.header.get("only", [len(rows)]))

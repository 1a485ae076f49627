"""Cleans pieces: reads their documents, asks the judge, and renders their share of the output."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, cast

from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.outcome import Failure, Outcome, outcome_of
from purify.pipelines.core.seams import Seams, seams_of
from purify.pipelines.core.site import Site
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.formats.header import CleanedHeader, Header, destination_of
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.registry import conversion_of, rows_of
from purify.pipelines.formats.rows import Kept, Record, Rows
from purify.pipelines.formats.text import TextRows
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.trimming.hint import holds_ads
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaned import CleanedPiece, travels_packed
from purify.pipelines.stats.excerpt import excerpt
from purify.pipelines.stats.stats import Stats
from purify.pipelines.streams.compression import compress
from purify.pipelines.streams.feed import Unreadable

Read = Callable[[Rows, int], Record | None]
_TITLE_CHARS = 100


class OpenPiece:
    """A piece whose documents have been read, and wait for their verdicts."""

    def __init__(self, piece: Piece, options: CorpusOptions, read: Read | None = None) -> None:
        """`read` takes the place of `Rows.read`."""
        self._options = options
        self._rows = rows = rows_of(piece, options)
        self.entries: dict[int, Record | Failure | None] = {}
        for index in _indexes(piece, rows):
            try:
                self.entries[index] = read(rows, index) if read else rows.read(index)
            except (Unreadable, InputError) as error:
                reason = str(error).removeprefix(Document("", rows.name, rows.row(index)).place)
                self.entries[index] = self._failure(index, reason.removeprefix(": "))
        for *site, indexes in piece.header.get("sites", ()):
            for index in indexes:
                if isinstance(entry := self.entries.get(index), Record):
                    self.entries[index] = entry._replace(
                        document=entry.document.in_site(Site(*site))
                    )
        self.documents = [e.document for e in self.entries.values() if isinstance(e, Record)]

    def finish(
        self, results: Sequence[Purified | NoVerdict], *, store: bool = False
    ) -> CleanedPiece:
        rows, answers, stats = self._rows, iter(results), Stats()
        stored: dict[int, Any] = {}
        is_section = "section" in rows.header
        kept: list[tuple[int, Purified | None]] = []
        outcomes, failures = [], []
        unjudged = 0
        for index, entry in self.entries.items():
            if entry is None:
                kept.append((index, None))
                rows.counts["skipped"] += rows.is_skipped(index)
            elif isinstance(entry, Failure):
                failures.append(entry)
            elif isinstance(result := next(answers), NoVerdict):
                failure = self._failure(index, result.reason)
                failures.append(replace(failure, id=entry.id, usage=result.usage))
                unjudged += 1
            else:
                outcomes.append(outcome_of(result, entry.id))
                outcomes[-1].holds_ads = holds_ads(result)
                if store:
                    _describe(outcomes[-1], result)
                    if rows.converts(entry.document) and index not in rows.stored:
                        stored[index] = entry.document.to_json()
                if is_section or not self._options.drop_empty or result.has_text:
                    kept.append((index, result))
                else:
                    outcomes[-1].dropped = True
        header, data = self._render(kept)
        stats.totals.update(+rows.counts)
        seams, width, breaks = self._seams(kept) if is_section else (None, 0, b"")
        if not is_section:
            stats.add([*outcomes, *failures])
        return CleanedPiece(
            header,
            data,
            outcomes,
            failures,
            stats,
            unjudged,
            seams,
            width,
            stored,
            opening_breaks=breaks.hex(),
        )

    def _render(self, kept: Kept) -> tuple[CleanedHeader, bytes]:
        rows = self._rows
        header = destination_of(rows.header)
        cleaned = [(index, purified) for index, purified in kept if purified]
        header["records"], header["writer"] = len(cleaned), rows.for_writer
        header["whole"] = "format" in rows.header and "row" not in rows.header
        if header["native"]:
            data, separator = rows.rewrite(kept), rows.separator
        else:
            conversion = conversion_of(header)
            records = conversion.records(rows, cleaned)
            data, separator = conversion.separator.join(records), conversion.separator
            header["records"] = len(records)
        header["separator"] = separator.hex()
        if data and "section" not in rows.header and travels_packed(header):
            data = compress(data, "zst")
        return header, data

    def _seams(self, kept: Kept) -> tuple[Seams, int, bytes]:
        """With the output's width through its opening blank line, and the page breaks there."""
        rows = self._rows
        if not (kept and (section := kept[0][1])):
            return Seams(rows.header["section"]["first_line"]), 0, b""
        assert isinstance(rows, TextRows)
        seams = seams_of(section)
        breaks = b"\f" * "".join(section.document.lines[: seams.opening_blank]).count("\f")
        if seams.opening_blank and rows.header["native"]:
            breaks = rows.codec.restore(breaks)
            return seams, len(breaks) + rows.width(seams.opening_blank), breaks
        return seams, len(breaks) + seams.opening_size, breaks

    def _failure(self, index: int, reason: str) -> Failure:
        rows = self._rows
        # A stored page has no source left to quote.
        record = None if index in rows.stored else rows.quote(index)
        return Failure(name=rows.name, row=rows.row(index), reason=reason, record=record)


def _describe(outcome: Outcome, purified: Purified) -> None:
    """Adds what a stored job finds a document by. With no title, its first words stand for one."""
    document = purified.document
    outcome.digest, outcome.url, title = document.digest, document.url, document.title
    if not title.strip():
        text = next(iter(purified.chunks() if purified.has_text else document.chunks()), "")
        title = text[:1000].lstrip().partition(document.line_end)[0]
    outcome.title = " ".join(title.split())[:_TITLE_CHARS]


def read_documents(piece: Piece, options: CorpusOptions) -> list[Document | Failure]:
    entries = OpenPiece(piece, options).entries.values()
    return [entry.document if isinstance(entry, Record) else entry for entry in entries if entry]


def clean_pieces(
    pieces: Sequence[Piece],
    judge: Judge,
    options: CorpusOptions,
    *,
    report: bool = False,
    diff: bool = False,
    store: bool = False,
) -> list[CleanedPiece]:
    """In one call to the judge, as tiny files are cheaper together.

    With `report` their stats have lines and samples, and with `diff` they have `diffs`.
    With `store` they have `stored`, and their outcomes have digests.
    """
    opened = [OpenPiece(piece, options) for piece in pieces]
    answers = iter(purify([document for piece in opened for document in piece.documents], judge))
    cleaned = []
    for piece in opened:
        results = list(islice(answers, len(piece.documents)))
        cleaned.append(done := piece.finish(results, store=store))
        for result in results if report or diff else ():
            if isinstance(result, Purified) and result.is_changed:
                if report:
                    done.stats.see(result)
                if diff:
                    done.diffs.append([result.document.place, excerpt(result)])
    return cleaned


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

    def refuse(rows: Rows, index: int) -> None:
        if rows.is_document(index):
            raise Unreadable(piece.header.get("refusal") or reason)

    return OpenPiece(piece, options, refuse).finish([])


def with_stored(piece: Piece, stored: dict[int, Any], options: CorpusOptions) -> Piece:
    """The piece with these documents in the place of their sources."""
    piece = replace(piece, stored={**piece.stored, **stored})
    own, payload = rows_of(piece, options).hollowed()
    return replace(piece, header=cast(Header, {**piece.header, **own}), payload=payload)


def _indexes(piece: Piece, rows: Rows) -> range:
    return range(*piece.header.get("only", [len(rows)]))

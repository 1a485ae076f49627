"""Joins cleaned pieces, in order, into the output."""

from collections import Counter
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING

from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.formats.base import Writer
from purify.pipelines.formats.header import Header
from purify.pipelines.formats.registry import conversion_of, writer_of
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.pieces.cleaned import CleanedPiece
from purify.pipelines.pieces.sections import Fold
from purify.pipelines.streams.compression import compress

if TYPE_CHECKING:
    from purify.pipelines.streams.archive import ArchiveWriter


class Assembler:
    """It only appends to `stream`, and leaves it open.

    Without `ranges`, the deletions of a large text are only counted, so memory stays flat.
    """

    def __init__(
        self, stream: IO[bytes], name: str, options: CorpusOptions, *, ranges: bool = True
    ) -> None:
        self.failed = False
        """The file is one document, which failed. No output must appear."""
        self.dropped = False
        """The file is one document, which is empty, and empty ones are not wanted."""
        self.counts: Counter[str] = Counter()
        """What its writers counted. See `COUNTS`."""
        self._stream = stream
        self._name = name
        self._ranges = ranges
        self._options = options
        self._writer: Writer | None = None
        self._archive: ArchiveWriter | None = None
        self._fold: Fold | None = None

    def add(self, cleaned: CleanedPiece) -> list[Outcome | Failure]:
        """The documents that are complete with this piece."""
        header = cleaned.header
        if "archive" in header and not self._archive:
            from purify.pipelines.streams.archive import ArchiveWriter

            self._archive = ArchiveWriter(self._stream, header)
        if cleaned.is_section:
            results, wanted = self._add_section(cleaned)
        else:
            results = [*cleaned.outcomes, *cleaned.failures]
            if cleaned.failures:
                results.sort(key=lambda result: result.row or 0)
            wanted = bool(header["records"] or not header["whole"])
            if self._archive and "member" not in header:
                return results
            if wanted or not header["native"]:
                self._writer_for(header).add(header, cleaned.data)
        if header["last"]:
            if self._archive:
                if self._writer:
                    self.counts.update(self._writer.close())
                    self._archive.add_member(header)
                self._writer = None
            elif not wanted and not self._options.joined and header["name"] == self._name:
                self.failed = isinstance(results[0], Failure)
                self.dropped = not self.failed
        return results

    def close(self) -> list[Outcome | Failure]:
        if self._writer:
            self.counts.update(self._writer.close())
        if self._archive:
            self._archive.close()
        self._writer = self._archive = None
        return []

    def discard(self) -> None:
        """Free what is held, when the output is given up. Harmless after `close`."""
        if self._fold:
            self._fold.close()
        for holder in (self._writer, self._archive):
            if holder:
                holder.discard()
        self._writer = self._archive = self._fold = None

    def _add_section(self, cleaned: CleanedPiece) -> tuple[list[Outcome | Failure], bool]:
        header = cleaned.header
        fold = self._fold = self._fold or Fold(header["name"], ranges=self._ranges)
        fold.add(cleaned)
        if not header["last"]:
            return [], True
        result = fold.result()
        if isinstance(result, Outcome):
            result.dropped = self._options.drop_empty and not fold.has_text
        wanted = isinstance(result, Outcome) and not result.dropped
        if wanted:
            writer = self._writer_for(header)
            for index, chunk in enumerate(fold.chunks()):
                writer.add(
                    header | {"records": int(not index)}, compress(chunk, header["compression"])
                )
        fold.close()
        self._fold = None
        return [result], wanted

    def _writer_for(self, header: Header) -> Writer:
        if not self._writer:
            stream = self._archive.new_member() if self._archive else self._stream
            self._writer = (writer_of(header) or _Concatenation)(stream, header, self._options)
        return self._writer


class _Concatenation:
    """For the formats whose pieces are the output's own bytes, already compressed."""

    def __init__(self, stream: IO[bytes], header: Header, options: CorpusOptions) -> None:
        self._stream = stream
        self._compression = header["compression"]
        self._conversion = conversion_of(header)
        self._has_records = self._has_bytes = False
        if self._conversion.opening:
            self._write(self._conversion.opening)

    def add(self, header: Header, data: bytes) -> None:
        if header["records"]:
            if self._has_records and header["separator"]:
                self._write(bytes.fromhex(header["separator"]))
            self._has_records = True
        self._has_bytes |= bool(data)
        self._stream.write(data)

    def close(self) -> Mapping[str, int]:
        if self._conversion.closing:
            self._write(self._conversion.closing)
        elif not self._has_bytes:
            self._write(b"")  # An empty gzip file is not a file of no bytes.
        return {}

    def discard(self) -> None:
        pass

    def _write(self, data: bytes) -> None:
        self._stream.write(compress(data, self._compression))

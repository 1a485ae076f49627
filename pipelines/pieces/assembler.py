"""Joins cleaned pieces, in order, into the output."""

from collections.abc import Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING

from purify.pipelines.core.outcome import Failure, Outcome
from purify.pipelines.core.seams import SectionJoiner
from purify.pipelines.formats.base import Writer
from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.registry import conversion_of, writer_of
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.pieces.cleaned import CleanedPiece, is_compressed_by_format, travels_packed
from purify.pipelines.stats.stats import Stats
from purify.pipelines.streams.compression import compression_of, decompress
from purify.pipelines.streams.feed import Feed
from purify.pipelines.streams.sink import Sink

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
        self.stats = Stats()
        """Of all that was added."""
        self._stream = stream
        self._name = name
        self._ranges = ranges
        self._options = options
        self._writer: Writer | None = None
        self._archive: ArchiveWriter | None = None
        self._text: tuple[SectionJoiner, IO[bytes]] | None = None
        """A large text's output is held back until its last section is in, as that may fail."""

    def add(self, cleaned: CleanedPiece) -> Outcome | Failure | None:
        """Returns what became of a large text, if this is its last section."""
        header, text = cleaned.header, None
        self.stats.merge(cleaned.stats)
        if "archive" in header and not self._archive:
            from purify.pipelines.streams.archive import ArchiveWriter

            kind, compression = header["archive"], header["archive_compression"]
            self._archive = ArchiveWriter(self._stream, kind, compression)
        if cleaned.seams:
            text = self._add_section(cleaned)
            wanted = isinstance(text, Outcome) and not text.dropped
        else:
            wanted = bool(header["records"] or not header["whole"])
            if self._archive and "member" not in header:
                return None
            if wanted or not header["native"]:
                self._writer_for(header).add(header, _unpacked(cleaned))
        if not header["last"]:
            return None
        if self._archive:
            if self._close_writer():
                is_compressed = bool(header["compression"])
                name, modified = header["member"], header["modified"]
                self._archive.add_member(name, modified, is_compressed=is_compressed)
        elif not wanted and not self._options.joined and header["name"] == self._name:
            self.failed = bool(cleaned.failures) or isinstance(text, Failure)
            self.dropped = not self.failed
        return text

    def close(self) -> None:
        self._close_writer()
        if self._archive:
            self._archive.close()
        self._archive = None

    def discard(self) -> None:
        """Free what is held, when the output is given up. Harmless after `close`."""
        if self._text:
            self._text[1].close()
        for holder in (self._writer, self._archive):
            if holder:
                holder.discard()
        self._writer = self._archive = self._text = None

    def _close_writer(self) -> bool:
        if not self._writer:
            return False
        self.stats.totals.update(self._writer.close())
        self._writer = None
        return True

    def _add_section(self, cleaned: CleanedPiece) -> Outcome | Failure | None:
        assert cleaned.seams
        header = cleaned.header
        joiner, held = self._text = self._text or (
            SectionJoiner(header["name"], ranges=self._ranges),
            SpooledTemporaryFile(8 * MB),  # noqa: SIM115
        )
        opening_goes = joiner.add((cleaned.failures or cleaned.outcomes)[0], cleaned.seams)
        if opening_goes:
            held.write(bytes.fromhex(cleaned.opening_breaks))
        held.write(cleaned.data[cleaned.opening_width :] if opening_goes else cleaned.data)
        if not header["last"]:
            return None
        if isinstance(text := joiner.result(), Outcome):
            text.dropped = self._options.drop_empty and not joiner.has_text
            if not text.dropped:
                writer = self._writer_for(header)
                held.seek(0)
                for index, chunk in enumerate(iter(lambda: held.read(4 * MB), b"")):
                    writer.add(header | {"records": int(not index)}, chunk)
        held.close()
        self._text = None
        self.stats.add([text])
        return text

    def _writer_for(self, header: CleanedHeader) -> Writer:
        if not self._writer:
            stream = self._archive.new_member() if self._archive else self._stream
            self._writer = (writer_of(header) or _Concatenation)(stream, header, self._options)
        return self._writer


def _unpacked(cleaned: CleanedPiece) -> bytes:
    if not (cleaned.data and travels_packed(cleaned.header)):
        return cleaned.data
    # A piece that an earlier release stored is in the output's own compression.
    return b"".join(decompress(Feed([cleaned.data]), compression_of(cleaned.data) or "zst"))


class _Concatenation:
    """For the formats whose pieces are the output's own bytes."""

    def __init__(self, stream: IO[bytes], header: CleanedHeader, options: CorpusOptions) -> None:
        self._sink = Sink(stream, header["compression"])
        self._records = stream if is_compressed_by_format(header) else self._sink
        self._conversion = conversion_of(header)
        self._has_records = self._has_bytes = False
        self._sink.write(self._conversion.opening)

    def add(self, header: CleanedHeader, data: bytes) -> None:
        if header["records"]:
            if self._has_records:
                self._sink.write(bytes.fromhex(header["separator"]))
            self._has_records = True
        self._has_bytes |= bool(data)
        self._records.write(data)

    def close(self) -> Mapping[str, int]:
        # Even with no record there must be a stream: a file of no bytes is no gzip file.
        if self._records is self._sink or not self._has_bytes:
            self._sink.write(self._conversion.closing)
            self._sink.finish()
        return {}

    def discard(self) -> None:
        self._sink.discard()

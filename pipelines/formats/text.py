"""Text and Markdown: one document a file, judged in sections if it is large."""

import io
from collections import deque
from collections.abc import Iterator

from purify.pipelines.core.cuts import by_line, bytes_without
from purify.pipelines.core.document import Document, Section, Survey
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.sections import WHOLE_BYTES, cut_sections
from purify.pipelines.formats.base import (
    Cleaned,
    Conversion,
    Cuts,
    Format,
    InputFile,
)
from purify.pipelines.formats.header import Header, SectionHeader
from purify.pipelines.formats.piece import PIECE_BYTES, Piece
from purify.pipelines.formats.rows import SURROGATE, Kept, Record, Rows, with_front_matter
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.encoding import Codec, Encoded
from purify.pipelines.streams.feed import Feed, Unreadable


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    source = Encoded(file.feed, options.encoding)
    feed = source.feed
    whole = WHOLE_BYTES
    if options.output_format not in (None, "text", "zip", "tar"):
        whole = options.limits.record_mb * MB  # It is to become one record.
    data = feed.read(whole + 1)
    if len(data) <= whole:
        header = source.describe(data)
        Codec(header).decode(data, 1, b"\n" if b"\n" in data else b"\r")
        yield header, data
    elif whole != WHOLE_BYTES:
        raise Unreadable(options.limits.record_refusal())
    else:
        for start in reversed(range(0, len(data), PIECE_BYTES)):
            feed.unread(data[start : start + PIECE_BYTES])
        yield from _sections(source, options)


def _sections(source: Encoded, options: CorpusOptions) -> Cuts:
    """The seams are found in the text, and the payloads cut from the bytes at the same lines."""
    from purify.pipelines.judges.builtin.judge import survey_text

    end = source.feed.line_end()
    held: deque[bytes] = deque()

    def texts() -> Iterator[str]:
        first_line = 1
        while data := _whole_lines(source.feed, end, first_line, options):
            held.append(data)
            yield Codec(source.describe(data)).decode(data, first_line, end)
            first_line += data.count(end)

    for text, section in cut_sections(texts(), end.decode(), survey_text):
        count = text.count(section.line_end) + (not text.endswith(section.line_end))
        data = _take_lines(held, count, end)
        place: Header = {"section": _header_of(section), "read_ahead": sum(map(len, held))}
        yield {**source.describe(data), **place}, data


def _whole_lines(feed: Feed, end: bytes, first_line: int, options: CorpusOptions) -> bytes:
    data, limit = feed.read(PIECE_BYTES), options.limits.line_mb * MB
    if not data or data.endswith(end):
        return data
    begun = len(data) - data.rfind(end) - 1
    rest = feed.read_through(end, limit - begun)
    if begun + len(rest) > limit:
        number = first_line + data.count(end)
        raise Unreadable(f"line {number} is {options.limits.line_refusal()}")
    return data + rest


def _take_lines(held: deque[bytes], count: int, end: bytes) -> bytes:
    taken = []
    while count > 0 and held:
        data = held.popleft()
        if (lines := data.count(end) + (not data.endswith(end))) > count:
            held.appendleft(data.split(end, count)[-1])
            data = data[: -len(held[0])]
        taken.append(data)
        count -= lines
    return b"".join(taken)


def _header_of(section: Section) -> SectionHeader:
    assert section.survey
    return {
        "first_line": section.first_line,
        "line_end": section.line_end,
        "before": list(section.before),
        "after": list(section.after),
        "fence": section.fence,
        "kind": section.survey.kind,
        "reasons": list(section.survey.reasons.items()),
        "doubtful": list(section.survey.doubtful),
    }


def _section_of(fields: SectionHeader) -> Section:
    survey = Survey(fields["kind"], dict(fields["reasons"]), tuple(fields["doubtful"]))
    before, after = tuple(fields["before"]), tuple(fields["after"])
    return Section(fields["first_line"], fields["line_end"], before, after, fields["fence"], survey)


class TextRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        self._data = piece.payload
        self.codec = self.open_codec()
        self._end = piece.header.get("section", {}).get("line_end")

    def __len__(self) -> int:
        return 1

    def read(self, index: int) -> Record:
        section = _section_of(self.header["section"]) if "section" in self.header else None
        return Record(Document(self.codec.decode(self._data), self.name, section=section))

    def quote(self, index: int) -> str | None:
        return None if "section" in self.header else self.codec.quote(self._data)

    def rewrite(self, kept: Kept) -> bytes:
        data = b"".join(
            keep_lines(self._data, purified, self.codec.encoding, self._end)
            for _, purified in kept
            if purified
        )
        return (self.codec.mark if self.header["first"] else b"") + self.codec.restore(data)

    def as_json(self, index: int, purified: Purified) -> bytes:
        return self.dump({"id": self.name, "text": purified.text}, purified)

    def width(self, number: int) -> int:
        """How many bytes of the output line `number` takes, less its page breaks."""
        return len(
            self.codec.restore(_lines(self._data, self._end)[number - 1].replace(b"\f", b""))
        )


def keep_lines(
    data: bytes, purified: Purified, encoding: str, line_end: str | None = None
) -> bytes:
    """The bytes are cut, because some codecs do not give back what they read."""
    lines, deleted = _lines(data, line_end), purified.deleted
    for number, cuts in by_line(purified.cuts).items():
        lines[number - 1] = bytes_without(lines[number - 1], encoding, cuts)
    numbered = enumerate(lines, 1)
    return b"".join([b"\f" * line.count(b"\f") if n in deleted else line for n, line in numbered])


def _lines(data: bytes, line_end: str | None) -> list[bytes]:
    if line_end == "\n" or b"\n" in data:
        return io.BytesIO(data).readlines()
    return data.splitlines(keepends=True)


def _texts(rows: Rows, cleaned: Cleaned) -> list[bytes]:
    texts = [with_front_matter(purified) for _, purified in cleaned]
    if rows.header["last"] or "section" not in rows.header:
        texts = [text.removesuffix("\n") + "\n" for text in texts if text]
    return [_encoded(rows, text) for text in texts]


def _encoded(rows: Rows, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        text, count = SURROGATE.subn("\ufffd", text)
        rows.counts["lone_surrogates"] += count
        return text.encode()


FORMAT = Format(cut=cut, rows=TextRows, conversion=Conversion(records=_texts, separator=b"\n"))

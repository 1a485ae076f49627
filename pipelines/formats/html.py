"""An HTML file: one page, whose visible text is written as UTF-8."""

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.base import Cuts, Format, InputFile
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.rows import Cut, Kept, Record, Rows, with_front_matter
from purify.pipelines.options.corpus import MB, CorpusOptions
from purify.pipelines.streams.feed import Unreadable


def cut(file: InputFile, options: CorpusOptions) -> Cuts:
    limit = options.limits.record_mb * MB
    data = file.feed.read(limit + 1)
    if len(data) > limit:
        raise Unreadable(options.limits.record_refusal())
    yield {}, data


class HtmlRows(Rows):
    def __init__(self, piece: Piece, options: CorpusOptions) -> None:
        super().__init__(piece, options)
        self._data = piece.payload

    def __len__(self) -> int:
        return 1

    def read(self, index: int) -> Record:
        return Record(self.document(index, self.page_source(self._data), html=True))

    def quote(self, index: int) -> str | None:
        return self._data.decode("utf-8", "backslashreplace")

    def rewrite(self, kept: Kept) -> bytes:
        return b"".join(
            with_front_matter(purified).encode("utf-8", "replace")
            for _, purified in kept
            if purified
        )

    def hollowed(self) -> Cut:
        return {}, b""

    def as_json(self, index: int, purified: Purified) -> bytes:
        return self.dump({"id": self.name, "text": purified.output}, purified)


FORMAT = Format(cut=cut, rows=HtmlRows)

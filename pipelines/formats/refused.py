"""Stands in for a record or an archive member that could not be cut out of its file."""

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.rows import Kept, Record, Rows
from purify.pipelines.streams.feed import Unreadable


class RefusedRows(Rows):
    """With no reason, it stands for nothing at all: an archive's end, or a hidden member."""

    def __len__(self) -> int:
        return 1

    def read(self, index: int) -> Record | None:
        if self.header["refusal"]:
            raise Unreadable(self.header["refusal"])
        return None

    def is_document(self, index: int) -> bool:
        return bool(self.header["refusal"])

    def is_skipped(self, index: int) -> bool:
        return "hidden" in self.header

    def quote(self, index: int) -> None:
        return None

    def rewrite(self, kept: Kept) -> bytes:
        return b""

    def as_json(self, index: int, purified: Purified) -> bytes:
        raise AssertionError("a refused record is never cleaned")

"""WET: the texts of a web archive, written back as WET."""

import base64
import hashlib
import re

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.base import (
    Format,
)
from purify.pipelines.formats.rows import Kept, Record, note, to_json
from purify.pipelines.formats.text import keep_lines
from purify.pipelines.formats.warc_records import (
    LENGTH,
    ArchiveRows,
    cut,
)
from purify.pipelines.streams.compression import compress

_DIGEST = re.compile(rb"^(warc-(?:block|payload)-digest:)[^\r\n]*", re.IGNORECASE | re.MULTILINE)
_NOTE = re.compile(
    rb"\r?\npurify-(?:deleted|doubt|kind|reasons|cuts|unread):[^\r\n]*", re.IGNORECASE
)


class WetRows(ArchiveRows):
    def is_document(self, index: int) -> bool:
        # A record of another type is copied, unless it was too large to be held.
        is_text = self.type_of(index) == "conversion"
        return is_text or self.is_too_large(index)

    def read(self, index: int) -> Record | None:
        if not self.is_document(index):
            return None
        text = self.block(index).decode(self.options.encoding or "utf-8", "replace")
        return Record(self.document(index, text), self.url(index))

    def rewrite(self, kept: Kept) -> bytes:
        """A stream a record, as the WARC standard advises, so that an index can point into it."""
        records = (self._less(i, purified) if purified else self.item(i) for i, purified in kept)
        return b"".join(compress(record, self.header["compression"]) for record in records)

    def _less(self, index: int, purified: Purified) -> bytes:
        item, (start, end) = self.item(index), self.frames[index]
        head, block = item[:start], item[start:end]
        if self.truncation(index):
            self.counts["truncated_pages"] += 1
        if purified.is_changed:
            block = keep_lines(block, purified, self.options.encoding or "utf-8")
            digest = b" sha1:" + base64.b32encode(
                hashlib.sha1(block, usedforsecurity=False).digest()
            )
            head = LENGTH.sub(lambda found: b"%b%d" % (found[1], len(block)), head)
            head = _DIGEST.sub(lambda found: found[1] + digest, head)
        if self.options.annotate:
            fields = _NOTE.sub(b"", head.rstrip(b"\r\n"))
            for name, value in note(purified).items():
                fields += b"\r\nPurify-%b: %b" % (name.capitalize().encode(), to_json(value))
            head = fields + b"\r\n\r\n"
        return head + block + item[end:]


FORMAT = Format(cut=cut, rows=WetRows, compresses=True)

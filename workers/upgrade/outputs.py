"""Reads what an old job wrote for each document: its kept lines, or their Markdown."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any, NamedTuple

from purify.db.models.results import DocumentResult
from purify.db.store import Store, Stored
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.lines import from_deletions, loops
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.formats.delimited.formulas import GUARD, is_formula
from purify.pipelines.formats.header import Header
from purify.pipelines.formats.registry import rows_of
from purify.pipelines.formats.rows import PAGE_FIELD
from purify.pipelines.pieces import CorpusOptions, Piece, split
from purify.pipelines.streams.compression import decompress
from purify.pipelines.streams.feed import Feed, Unreadable
from purify.workers.upgrade import markdown

_FRONT_MATTER = re.compile(r'\n---\n(?:\w+: ["\[].*\n)+---\n\n')
_NO_METADATA: dict[str, Any] = {
    "title": None,
    "authors": [],
    "date": None,
    "url": None,
    "site": None,
    "language": None,
    "description": None,
}
"""The fields of release 0.2. Its front matter left out the empty ones."""


class Output(NamedTuple):
    text: str
    metadata: Any = None


class Outputs:
    """Ask for every document, in order. The file is opened only once a text is `wanted`."""

    def __init__(self, store: Store, file: Stored, header: Header, options: CorpusOptions) -> None:
        """`header` is that of the job's first piece."""
        self._store, self._file, self._header, self._options = store, file, header, options
        self._is_joined = options.output_format == "text" and not header["native"]
        self._all = self._joined_lines() if self._is_joined else self._records()
        self._passed = 0
        self._ahead: list[Any] = []

    def take(self, result: DocumentResult, today: Document, *, wanted: bool) -> Any:
        """An `Output`, or None. `today` is the document as it is read now."""
        is_markdown = today.markup and self._options.markdown
        is_blank = result.emptied or not (result.lines_out if wanted else today.text.strip())
        if self._is_joined and not (is_blank and (is_markdown or self._options.drop_empty)):
            return self._from_joined(result, today)
        if is_blank:
            return Output("" if is_markdown else "\n" * result.lines_out)
        if not wanted:
            self._passed += 1
            return None
        passed, self._passed = self._passed, 0
        return next(islice(self._all, passed, None), None)

    def lines(self) -> Iterator[str]:
        """Every line that was written, of whichever document."""
        texts = self._all if self._is_joined else (output.text for output in self._all)
        for text in texts:
            yield from Document(text).lines
            if self._options.markdown:
                yield from (each.text for each in markdown.parse(text) if each.text)

    def _records(self) -> Iterator[Any]:
        """Those that are not blank."""
        header, given = self._header, self._options
        is_copy = header["native"] and "archive" not in header and header["format"] == header["to"]
        kept = given if is_copy else CorpusOptions(limits=given.limits, accepted=True)
        kept = replace(kept, html=False, annotate=False, metadata=False, output_format=None)
        if "archive" not in header:
            kept = replace(kept, input_format=header["to"])
        # A field that was named `html` is named `text` in the output, unless that name was taken.
        above, dot, _ = (given.wanted_fields[0] or "").rpartition(".")
        for field in dict.fromkeys([given.text_field, (f"{above}{dot}text",)]):
            options, found = replace(kept, text_field=field), False
            with suppress(InputError), self._store.open(self._file.key) as stream:
                for output in self._of_pieces(split(stream, self._file.name, options), options):
                    found = True
                    yield output
            if found:
                return

    def _of_pieces(self, pieces: Iterator[Piece], options: CorpusOptions) -> Iterator[Output]:
        held = ""
        for piece in pieces:
            rows = rows_of(piece, options)
            # Whatever its field is called, the text is no longer HTML.
            vars(rows)["document"] = lambda _, text, **__: Document(_decoded(text))
            for index in range(len(rows)):
                with suppress(Unreadable):
                    if not (record := rows.read(index)):
                        continue
                    text, page = held + record.document.text, None
                    held = text if "section" in piece.header and not piece.header["last"] else ""
                    if held:
                        continue
                    if "row" not in piece.header:
                        text, page = self._without_front_matter(text)
                    elif self._options.metadata:
                        fields = rows.as_json(index, Purified(record.document, Verdict(), {}))
                        page = json.loads(fields, strict=False).get(PAGE_FIELD)
                    if piece.header["format"] in ("csv", "tsv") and is_formula(text[1:]):
                        text = text.removeprefix(GUARD)
                    if text.strip():
                        with suppress(ValueError):
                            page = json.loads(page) if isinstance(page, str) else page
                        yield Output(text, page)

    def _joined_lines(self) -> Iterator[Any]:
        with self._store.open(self._file.key) as stream:
            feed = Feed(iter(lambda: stream.read(1 << 16), b""))
            if compression := self._header["compression"]:
                feed = Feed(decompress(feed, compression))
            while line := feed.read_through(b"\n", self._file.size << 20):
                yield line.decode()

    def _from_joined(self, result: DocumentResult, today: Document) -> Output:
        """The texts follow one another, with a blank line between."""
        is_markdown = today.markup and self._options.markdown
        most = 6 * result.lines_out + 200 if is_markdown else result.lines_out + 20
        self._ahead += islice(self._all, max(most - len(self._ahead), 0))
        text, page = "".join(self._ahead), None
        if today.markup and result.lines_out:
            text, page = self._without_front_matter(text)
        lines, count = loops.cut_lines(text, "\n"), result.lines_out
        now = (
            Purified(today, Verdict(), from_deletions(result.deleted)).output if is_markdown else ""
        )
        if now and today.line_count == result.lines_in and f"{text}\n".startswith(f"{now}\n"):
            count = now.count("\n")
        elif is_markdown:
            # Markdown has more lines than its text, so it ends where the text has the right size.
            written = markdown.parse(_FRONT_MATTER.split(text, 1)[0])
            sizes = accumulate(loops.utf8_size(each.text or "") for each in written)
            counts = accumulate(each.text is not None for each in written)
            ends = {
                each.end: abs(size - result.bytes_out) if own <= count else float("inf")
                for each, size, own in zip(written, sizes, counts, strict=True)
                if lines[each.end : each.end + 1] in ([], ["\n"])
            }
            count = min(reversed(ends), key=ends.__getitem__, default=0)
        self._ahead = lines[count + bool(count) :]
        return Output("".join(lines[:count]), page)

    def _without_front_matter(self, text: str) -> tuple[str, Any]:
        if not self._options.metadata:
            return text, None
        head, found, rest = text.partition("\n---\n\n")
        if found and head.startswith("---\n"):
            pairs = (line.partition(": ") for line in head.split("\n")[1:])
            with suppress(ValueError):
                return rest, _NO_METADATA | {key: json.loads(value) for key, _, value in pairs}
        return text, _NO_METADATA  # Not what today's reader finds.


def _decoded(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode(errors="surrogatepass")

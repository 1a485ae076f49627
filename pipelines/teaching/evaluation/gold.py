"""Reads documents whose right answer is known: by a reference text, or by line labels."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.json.lines import JsonlHeader
from purify.pipelines.pieces import CorpusOptions, split
from purify.pipelines.streams.encoding import Codec
from purify.pipelines.streams.feed import Unreadable
from purify.pipelines.teaching.evaluation.stored_markup import markup_from_json

_WHICH_READER = (
    '"junk" is taken to number the page\'s lines as Purify 0.1 did. Add "reader": 1 if that is'
    ' right, or "reader": 2 if it numbers the lines that this release shows'
)
_ONE_A_LINE = "it must be JSON Lines, with a whole object on each line and no array around them"


@dataclass(frozen=True)
class Gold:
    id: str
    group: str | None
    url: str | None
    document: Document
    reference: str
    junk: frozenset[int] | None
    corrected: frozenset[int] | None = None
    """The lines whose label a person changed."""


def read_gold(path: str, *, labelled: bool = False) -> Iterator[Gold]:
    """With `labelled`, every row must have line labels."""
    count = 0
    for row, record in read_records(path):
        place = f"{path}, row {row}"
        document, junk, reference = (
            to_document(record, path, row),
            record.get("junk"),
            record.get("reference"),
        )
        if junk is not None:
            junk = _line_numbers(junk, len(document.lines), place)
        elif labelled:
            raise InputError(
                f'{place}: it has no "junk", the list of the numbers of lines to delete'
            )
        if reference is None and junk is not None:
            reference = "".join(line for n, line in enumerate(document.lines, 1) if n not in junk)
        if not isinstance(reference, str):
            raise InputError(
                f'{place}: it needs a "reference" text, or a "junk" list of line numbers'
            )
        group, url = (
            None if record.get(key) is None else str(record[key]) for key in ("group", "url")
        )
        if (corrected := record.get("corrected")) is not None:
            corrected = _line_numbers(corrected, len(document.lines), place, "corrected")
        yield Gold(id_of(record, row), group, url, document, reference, junk, corrected)
        count += 1
    if not count:
        raise InputError(f"{path}: it has no rows")


def read_records(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row of a JSONL file, with its number."""
    try:
        with open(path, "rb") as stream:
            for piece in split(stream, path, CorpusOptions(input_format="jsonl")):
                row = piece.header.get("row", 1)
                if piece.header.get("refusal"):
                    raise InputError(f"{path}, row {row}: {piece.header['refusal']}")
                header = cast(JsonlHeader, piece.header)
                lines = piece.payload.split(header["line_end"].encode())
                for number, line in enumerate(lines, row):
                    if line.strip():
                        yield number, _parse(Codec(header), line, f"{path}, row {number}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def id_of(record: dict[str, Any], row: int) -> str:
    return f"row {row}" if record.get("id") is None else str(record["id"])


def to_document(record: dict[str, Any], path: str, row: int) -> Document:
    for field in ("text", "content"):
        if isinstance(record.get(field), str):
            document = Document(record[field], path, row)
            if record.get("markup") is None:
                return document
            try:
                markup = markup_from_json(record["markup"], len(document.lines))
            except (ValueError, TypeError, KeyError):
                raise InputError(
                    f'{document.place}: its "markup" does not fit its text: export the labels '
                    "again, or remove that field"
                ) from None
            return Document(document.text, path, row, markup)
    if isinstance(record.get("html"), str):
        from purify.pipelines.html import read_page

        page = read_page(record["html"], name=path, row=row)
        if record.get("junk") and record.get("reader") != 2:
            # The numbers may have been written down with the first release.
            first = read_page(record["html"], name=path, row=row, first_edition=True)
            if len(first.lines) != len(page.lines):
                if record.get("reader") != 1:
                    warnings.warn(f"{page.place}: {_WHICH_READER}", stacklevel=1)
                return first
        return page
    raise InputError(f'{path}, row {row}: it has no "text", "content" or "html"')


def _parse(codec: Codec, line: bytes, place: str) -> dict[str, Any]:
    try:
        record = json.loads(codec.decode(line).removeprefix("\ufeff"))
    except (ValueError, RecursionError, Unreadable) as error:
        is_indented = line.strip() in (b"[", b"{")
        reason = _ONE_A_LINE if is_indented else getattr(error, "msg", error)
        raise InputError(f"{place}: not valid JSON: {reason}") from None
    if not isinstance(record, dict):
        raise InputError(f"{place}: not a JSON object")
    return record


def _line_numbers(junk: Any, count: int, place: str, field: str = "junk") -> frozenset[int]:
    if not isinstance(junk, list) or any(type(number) is not int for number in junk):
        raise InputError(f'{place}: "{field}" must be a list of line numbers, such as [1, 2, 9]')
    for number in junk:
        if not 1 <= number <= count:
            raise InputError(
                f'{place}: "{field}" names line {number}, but the lines are 1 to {count}'
            )
    return frozenset(junk)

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

_ADD_TEXT = (
    'add "text", the lines that it numbers. `purify clean --judge rules` writes them, in the'
    " release that the labels were made with"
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
    text = next((record[n] for n in ("text", "content") if isinstance(record.get(n), str)), None)
    document = Document(text or "", path, row)
    if text is not None and record.get("markup") is not None:
        try:
            return Document(
                text, path, row, markup_from_json(record["markup"], len(document.lines))
            )
        except (ValueError, TypeError, KeyError):
            raise InputError(
                f'{document.place}: its "markup" does not fit its text: export the labels '
                "again, or remove that field"
            ) from None
    if isinstance(record.get("html"), str) and (text is None or "junk" in record):
        return _page(record, None if text is None else document.lines, path, row)
    if text is None:
        raise InputError(f'{path}, row {row}: it has no "text", "content" or "html"')
    return document


def _page(record: dict[str, Any], lines: list[str] | None, path: str, row: int) -> Document:
    """A release may read a page into other lines than the last, so labels carry their own."""
    from purify.pipelines.html import read_page
    from purify.pipelines.html.relining import relined, sources_of

    page = read_page(record["html"], name=path, row=row)
    if lines is not None:
        return relined(page, lines, sources_of(lines, page.lines))
    if record.get("junk") and "reader" in record:
        raise InputError(f'{page.place}: "junk" is from an earlier release: {_ADD_TEXT}')
    if record.get("junk"):
        taken = '"junk" is taken to number the lines that this release reads from "html"'
        warnings.warn(f"{path}: {taken}. To be safe, {_ADD_TEXT}", stacklevel=1)
    return page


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

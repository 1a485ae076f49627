"""Tells a file's format from its name and first bytes, and loads it."""

import importlib
import re

from purify.pipelines.formats.base import Conversion, Format, OpenWriter
from purify.pipelines.formats.header import CleanedHeader
from purify.pipelines.formats.json.wrapper import find_records
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.refused import RefusedRows
from purify.pipelines.formats.rows import Rows
from purify.pipelines.office.signatures import mail_format, office_format
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.formats import ARCHIVES, FORMATS, OFFICE_FORMATS
from purify.pipelines.streams.feed import Feed, Unreadable

_OFFICE_NAME = re.compile(r"\.(doc|xls[xmb]?|ppt|od[tsp]|rtf)$", re.IGNORECASE)
_OFFICE_START = re.compile(
    rb"\xd0\xcf\x11\xe0|\{\\rtf1|PK\x03\x04.{26}(\[Content_Types\]\.xml|mimetype|_rels/)", re.DOTALL
)
_OTHER_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|7z\xbc\xaf|Rar!\x1a|SQLite f.*\0"
)
_FIRST_KEY = r'\{\s*"[^"\n]*"\s*:'
_RECORDS = re.compile(_FIRST_KEY)
_ARRAY = re.compile(rf"\[\s*{_FIRST_KEY}")
_SPREAD = re.compile(r'\{[^\n]*[,{\[]\r?\n(?:\s+|(?="))["{]')
_PAGE = re.compile(r"(<\?xml[^>]*>\s*)?<(!doctype\s+html|html[\s>])", re.IGNORECASE)


def format_of(feed: Feed, name: str, named: str | None, options: CorpusOptions) -> str:
    """`named` is the format that the name says."""
    head = feed.peek(1 << 16)
    said = options.input_format or named
    if (named != "zip" or _OFFICE_START.match(head)) and (format := office_format(head)):
        return format
    if said in OFFICE_FORMATS and named not in ARCHIVES:
        return said
    if not said and (format := mail_format(head)) in ("eml", "mhtml"):
        return format
    if _OFFICE_START.match(head) or _OFFICE_NAME.search(name):
        raise Unreadable("an Office file of a kind that is not read: save it as DOCX, PPTX or CSV")
    if _OTHER_START.match(head):
        raise Unreadable("not text: it holds binary data")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or named == "zip":
        return "zip"
    if (head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]) or named == "tar":
        return "tar"
    if options.input_format:
        return options.input_format
    for format, listed in FORMATS.items():
        if listed.magic and head.startswith(listed.magic):
            return format
    if named not in (None, "json", "jsonl"):
        return named
    # Without its zeros and mark, the start of UTF-16 reads as ASCII too.
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")
    first_line = re.split("[\r\n]", start, maxsplit=1)[0].rstrip()

    def wraps_records() -> bool:
        return (
            find_records(Feed([start.encode("latin-1")]) if b"\0" in head else feed, options)
            is not None
        )

    if named:
        spread = first_line in ("{", "[", "[]") or _ARRAY.match(start) or _SPREAD.match(start)
        is_array = named == "json" and (start.startswith("[") or wraps_records())
        return "json" if spread or is_array else "jsonl"
    if re.match(r"WARC/\d\.\d+\r?\n", start):
        return "wet" if "\nWARC-Type: conversion" in start else "warc"
    if "." in name.rpartition("/")[2] and not name.rpartition(".")[2].isdigit():
        return "text"  # Source code, or another kind of text that has a suffix of its own.
    if mail_format(head):
        return "mbox"
    if _RECORDS.match(start):
        return "json" if first_line == "{" or wraps_records() else "jsonl"
    if _ARRAY.match(start):
        return "json"
    return "html" if _PAGE.match(start) else "text"


def load(name: str) -> Format:
    """On first use: Parquet's module alone takes longer than cleaning a small file."""
    format: Format = importlib.import_module(f"{__package__}.{FORMATS[name].module}").FORMAT
    return format


def rows_of(piece: Piece, options: CorpusOptions) -> Rows:
    rows = RefusedRows if "refusal" in piece.header else load(piece.header["format"]).rows
    return rows(piece, options)


def conversion_of(header: CleanedHeader) -> Conversion:
    is_converted = not header["native"] and header["to"] not in ARCHIVES
    return load(header["to"]).conversion if is_converted else Conversion()


def writer_of(header: CleanedHeader) -> OpenWriter | None:
    """None if the cleaned pieces are the output's own bytes, and need only be joined."""
    return load(header["to"]).writer if header["native"] else conversion_of(header).writer

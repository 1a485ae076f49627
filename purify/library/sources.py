"""Makes a document of what a caller passes: a text, its bytes, a file, or a record."""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError, SettingsError
from purify.pipelines.formats.fields import address_in, check_distinct, find_path, is_html
from purify.pipelines.formats.rows import as_document
from purify.pipelines.office.signatures import mail_format, office_format
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.formats import OFFICE_FORMATS
from purify.pipelines.streams.encoding import Codec, Encoded
from purify.pipelines.streams.feed import Feed, Unreadable
from purify.pipelines.streams.names import may_be_page
from purify.pipelines.streams.page_encoding import decode_page

Text = str | bytes | bytearray | os.PathLike[str] | Mapping[str, Any]
_WHOLE = str, bytes, bytearray
_RECORD = dict, Mapping  # `dict` comes first, since `isinstance` with an ABC is slow.


def check_formats(options: CorpusOptions) -> None:
    if options.input_format not in (None, "text", "html", *OFFICE_FORMATS):
        unfit = f"input_format={options.input_format!r}"
    elif options.output_format not in (None, "text") or options.compression:
        unfit = "this output_format"
    else:
        return
    raise SettingsError(f"{unfit} is for files, and not for a text: use purify.clean_file")


def size_of(source: object) -> int:
    """The source's rough size, without reading it. Raises TypeError for an unsupported type."""
    if isinstance(source, _WHOLE):
        return len(source)
    if not isinstance(source, _RECORD):
        if not isinstance(source, os.PathLike):
            given = type(source).__name__
            raise TypeError(f"a text must be a str, bytes, a Path or a record, not {given}")
        with suppress(OSError):
            return os.path.getsize(source)
        return 0
    size = 0
    for value in source.values():
        if type(value) in (str, dict):
            size += size_of(value)
    return size


def plain_text_of(source: Text, options: CorpusOptions) -> object:
    """Its text, if that needs no reading."""
    if isinstance(source, _RECORD):
        with suppress(Unreadable):
            return reduce(getitem, find_path(dict(source), options.wanted_fields[0]), source)
    return source


def place_of(source: Text) -> tuple[str | None, str | None]:
    """A record's address and a file's path, by which the pages of a site are found."""
    if isinstance(source, _WHOLE):
        return None, None
    if isinstance(source, _RECORD):
        return address_in(source), None
    return None, os.fspath(source) if may_be_page(os.fspath(source), size_of(source)) else None


def read(source: Text, options: CorpusOptions, name: str) -> Document:
    if not isinstance(source, str) and isinstance(source, os.PathLike):
        return _read_path(os.fspath(source), options)
    html = options.html or options.input_format == "html"
    try:
        if not isinstance(source, _WHOLE):
            return _read_record(source, options, name, html)
        if not isinstance(source, str):
            if format := _file_format(bytes(source), options):
                from purify.pipelines.formats.office import read_file

                return replace(read_file(bytes(source), format, options, ""), name=name)
            source = (decode_page if html else _decode)(bytes(source), options.encoding)
    except Unreadable as error:
        raise InputError(f"{name}: {error}") from None
    return _document(source, options, name, html)


def _document(
    text: str, options: CorpusOptions, name: str, html: bool, url: object = None
) -> Document:
    document = as_document(text, options, name=name, html=html, url=url)
    if document.markup and document.markup.metadata:
        document.markup.metadata["source"] = None  # A string came from no file.
    return document


def _read_record(
    record: Mapping[str, Any], options: CorpusOptions, name: str, html: bool
) -> Document:
    paths = [find_path(dict(record), wanted) for wanted in options.wanted_fields]
    check_distinct(paths)
    parts = []
    for path in paths:
        text: Any = reduce(getitem, path, record)
        if text is not None and not isinstance(text, str):
            raise Unreadable(f"the field {path[-1]!r} holds {type(text).__name__}, not text")
        is_page = html or is_html(path[-1])
        parts.append(_document(text or "", options, name, is_page, record.get("url")))
    return Document.of_parts(parts)


def _read_path(path: str, options: CorpusOptions) -> Document:
    from purify.pipelines.pieces import read_documents, split

    try:
        with open(path, "rb") as file:
            # As a record, so that a long text stays whole.
            piece = next(split(file, path, replace(options, output_format="jsonl")))
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from None
    if "row" in piece.header or not piece.header["last"] or piece.header["name"] != path:
        raise InputError(f"{path} holds many documents: use purify.clean_file")
    for each in read_documents(piece, options):
        if not isinstance(each, Document):
            raise InputError(each.message)
        return each
    raise InputError(f"{path} holds no document")


def _file_format(data: bytes, options: CorpusOptions) -> str | None:
    said = options.input_format
    format = office_format(data) or said or mail_format(data[: 1 << 16])
    if format == "mbox":
        raise Unreadable("a mailbox holds many documents: use purify.clean_file")
    if not format and data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Unreadable(
            "an archive, or an Office file that is locked or of a kind that is not read"
        )
    return format if format in OFFICE_FORMATS else None


def _decode(data: bytes, encoding: str | None) -> str:
    encoded = Encoded(Feed([data]), encoding)
    data = b"".join(encoded.feed)
    text = Codec(encoded.describe(data)).decode(data)
    if encoded.is_weak_guess:
        guess = f"bytes were read as {encoded.encoding}, which is a guess from a few characters"
        warnings.warn(f"{guess}: check the text, or pass encoding=", stacklevel=1)
    return text

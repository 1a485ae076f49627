"""Makes a document of what a caller passes: a text, its bytes, or a record."""

import warnings
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError, SettingsError
from purify.pipelines.formats.fields import find_path, is_html
from purify.pipelines.formats.rows import as_document
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.encoding import Codec, Encoded
from purify.pipelines.streams.feed import Feed, Unreadable
from purify.pipelines.streams.page_encoding import decode_page

Text = str | bytes | bytearray | Mapping[str, Any]
_WHOLE = str, bytes, bytearray
_RECORD = dict, Mapping  # Asking about an abstract class is slow.


def check_formats(options: CorpusOptions) -> None:
    if options.input_format not in (None, "text", "html"):
        unfit = f"input_format={options.input_format!r}"
    elif options.output_format not in (None, "text") or options.compression:
        unfit = "this output_format"
    else:
        return
    raise SettingsError(f"{unfit} is for files, and not for a text: use purify.clean_file")


def size_of(source: object) -> int:
    """Roughly, and without reading it. Raises TypeError for what is no source."""
    if isinstance(source, _WHOLE):
        return len(source)
    if not isinstance(source, _RECORD):
        raise TypeError(f"a text must be a str, bytes or a record, not {type(source).__name__}")
    size = 0
    for value in source.values():
        if type(value) in (str, dict):
            size += size_of(value)
    return size


def read(source: Text, options: CorpusOptions, name: str) -> Document:
    html = options.html or options.input_format == "html"
    url = source.get("url") if isinstance(source, Mapping) else None
    try:
        if not isinstance(source, _WHOLE):
            path = find_path(dict(source), options.text_field)
            text: Any = reduce(getitem, path, source)
            if text is not None and not isinstance(text, str):
                raise Unreadable(f"the field {path[-1]!r} holds {type(text).__name__}, not text")
            source, html = text or "", html or is_html(path[-1])
        elif not isinstance(source, str):
            source = (decode_page if html else _decode)(bytes(source), options.encoding)
    except Unreadable as error:
        raise InputError(f"{name}: {error}") from None
    return as_document(source, options, name=name, html=html, url=url)


def _decode(data: bytes, encoding: str | None) -> str:
    encoded = Encoded(Feed([data]), encoding)
    data = b"".join(encoded.feed)
    text = Codec(encoded.describe(data)).decode(data)
    if encoded.is_weak_guess:
        guess = f"bytes were read as {encoded.encoding}, which is a guess from a few characters"
        warnings.warn(f"{guess}: check the text, or pass encoding=", stacklevel=1)
    return text

"""Turns a web page's bytes into text, by the WHATWG rules that browsers follow."""

import re

from purify.pipelines.core.lines import loops
from purify.pipelines.streams.encoding import Encoded, is_utf8
from purify.pipelines.streams.feed import Feed


def page_source(data: bytes, encoding: str | None, served_as: str | None = None) -> str | bytes:
    """As `decode_page`, but UTF-8 stays as it is, since that is what the parser takes."""
    is_known = encoding or Encoded(Feed([data[:8192]]), None).encoding
    if not is_known and (b"\x1b" not in data if data.isascii() else loops.is_utf8(data)):
        return data
    return decode_page(data, encoding, served_as)


def decode_page(data: bytes, encoding: str | None, served_as: str | None = None) -> str:
    """`encoding` is the user's, and `served_as` the charset of the HTTP response.

    As in a browser, a damaged character shows as U+FFFD and does not cost the page.
    """
    source = Encoded(Feed([data]), encoding)
    data = b"".join(source.feed)
    return data.decode(source.encoding or _encoding(data, served_as), "replace")


def _encoding(data: bytes, served_as: str | None) -> str:
    # Tools that save a page as UTF-8 leave its label as it was. ISO-2022-JP is all ASCII.
    if b"\x1b$" not in data if data.isascii() else is_utf8(data):
        return "utf-8"
    import turbohtml.detect  # Also registers the whatwg-* codecs.

    try:
        label = turbohtml.parse(data, encoding=served_as, detect_encoding=True).encoding
    except LookupError:
        return _encoding(data, None)
    if label == "UTF-8":  # Its label is wrong, so its text alone must tell.
        label = turbohtml.detect.detect(re.sub(rb"<[^<>]*>", b" ", data)).encoding or label
    return f"whatwg-{label}"

"""Reads text in its own encoding, and gives the same bytes back."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from purify.pipelines.streams.feed import Feed, Unreadable

_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "gb18030": b"\x84\x31\x95\x33",
}
EAST_ASIAN = ("gb18030", "big5hkscs", "cp932", "cp949")
_LEGACY = (
    *(*EAST_ASIAN, "euc_jis_2004", "koi8-r", "koi8-u"),
    *(f"cp{page}" for page in (437, 737, 850, 852, 855, 866, 874, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (2, 5, 6, 7, 15)),
    *(f"mac-{script}" for script in ("roman", "latin2", "cyrillic", "greek")),
)
"""The encodings that are detected.

Subsets of others are left out, as a sample may not tell them apart.
"""
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_SYNTAX = '\r\n\t ",;[]{}:aZ09+'
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SAFE_CUT = re.compile(rb"[\0-/]")
_SAMPLE_BYTES = 1 << 17
_FARTHEST_SAMPLE = 256 << 20
_TELLING_BYTES = 60
"""With fewer that are not ASCII, a guess is often wrong."""


class EncodingHeader(TypedDict):
    """What the pieces of a text format say of their bytes."""

    encoding: str
    """Of the payload."""
    wide: str | None
    """The file's own, if that is UTF-16 or the like, and the payload is UTF-8."""
    mark: str
    """The byte order mark, in hexadecimal."""
    weak_guess: bool
    """The encoding was guessed from a few characters."""


class _Sample:
    """The lines of a text that are not ASCII, since only those can tell its encoding."""

    def __init__(self, data: bytes) -> None:
        self.data = b""
        self._seen = 0
        self.add(data)

    def add(self, chunk: bytes) -> bool:
        """Returns whether there is enough."""
        self._seen += len(chunk)
        if not self.data[-1:].isascii() and chunk[:1].isascii():
            self.data += chunk[:1]  # It may be the second byte of a character.
        lines = [] if chunk.isascii() else chunk.splitlines(keepends=True)
        for line in lines:
            if len(self.data) < _SAMPLE_BYTES and (found := _NOT_ASCII.search(line)):
                # Less of a long line, cut after a space or the like and so not in a character.
                start = max(found.start() - 200, 0)
                cut = _SAFE_CUT.search(line, start + _SAMPLE_BYTES // 8)
                self.data += line[start : cut.end() if cut else None]
        return len(self.data) >= _SAMPLE_BYTES or self._seen >= _FARTHEST_SAMPLE

    @property
    def is_small(self) -> bool:
        return len(_NOT_ASCII.findall(self.data)) < _TELLING_BYTES

    def encoding(self) -> str:
        """UTF-8 if no other fits either, so that the bytes at fault are reported."""
        return "utf-8" if is_utf8(self.data) else detect(self.data) or "utf-8"


class Encoded:
    """A text stream whose line ends and punctuation are ASCII, so that it can be cut as bytes.

    UTF-16 and its like are turned into UTF-8 here, and back again by `Codec`, without loss.
    """

    def __init__(self, feed: Feed, encoding: str | None) -> None:
        self.is_weak_guess = False
        head = feed.peek(8192)
        self.encoding = codecs.lookup(encoding).name if encoding else None
        self._mark = b""
        for name, mark in _MARKS.items():
            if head.startswith(mark):
                self.encoding, self._mark = name, feed.read(len(mark))
                break
        else:
            if self.encoding in (None, "utf-16") and b"\0" in head:
                self.encoding = detect(head, _WIDE) or self.encoding
            unmarked = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
            self.encoding = unmarked.get(self.encoding or "", self.encoding)
        self._wide = None
        if self.encoding and _SYNTAX.encode(self.encoding, "replace") != _SYNTAX.encode():
            self._wide, self.encoding = self.encoding, "utf-8"
            feed = Feed(_to_utf8(feed, self._wide))
        if not encoding and _is_binary(feed.peek(8192)):
            raise Unreadable("not text: it holds binary data")
        self.feed = feed

    def settle(self, data: bytes) -> None:
        """Learn the encoding once `data`, which was read last, is not all ASCII."""
        if self.encoding or data.isascii():
            return
        sample = _Sample(data)
        if not is_utf8(sample.data):
            self.feed.look_ahead(sample.add)  # Sample more, or one stray byte would decide.
        self.encoding = sample.encoding()
        self.is_weak_guess = self.encoding != "utf-8" and sample.is_small

    def describe(self, data: bytes) -> EncodingHeader:
        """What `Codec` needs, for a piece that holds `data`."""
        self.settle(data)
        return {
            "encoding": self.encoding or "utf-8",
            "wide": self._wide,
            "mark": self._mark.hex(),
            "weak_guess": self.is_weak_guess,
        }


class Codec:
    def __init__(self, header: EncodingHeader) -> None:
        self.encoding = header["encoding"]
        self.mark = bytes.fromhex(header["mark"])
        self._wide = header["wide"]

    def decode(self, data: bytes, first_line: int | None = None, line_end: bytes = b"\n") -> str:
        try:
            return data.decode(self.encoding, "surrogatepass")
        except UnicodeDecodeError as error:
            place = f"byte 0x{data[error.start]:02x}"
            if first_line is not None:
                place += f" in line {first_line + data.count(line_end, 0, error.start)}"
            advice = "if the file has another encoding, name it with --encoding"
            raise Unreadable(f"{place} is not {self.encoding}: {advice}") from None

    def masked(self, data: bytes) -> bytes:
        """Of equal length, without the characters whose second byte could pass for `\\` or `|`."""
        lead = lead_bytes(self.encoding)
        return re.sub(rb"[%b][\x40-\xfe]" % lead, b"__", data) if lead else data

    def quote(self, data: bytes) -> str:
        return data.decode(self.encoding, "backslashreplace")

    def encode(self, text: str, original: bytes, errors: str = "xmlcharrefreplace") -> bytes:
        """`text`, with each character spelt as it is in `original`.

        Big5 and Shift-JIS have two codes for some characters, and an encoder knows only one.
        `errors` is for a character that `original` had as an escape or an entity.
        """
        encoding = self.encoding
        if encoding == "utf-8":
            return text.encode(encoding, "surrogatepass")
        if original.decode(encoding, "replace").encode(encoding, "replace") == original:
            return text.encode(encoding, errors)
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        spellings, start = {}, 0
        for end in range(1, len(original) + 1):
            if character := decoder.decode(original[end - 1 : end]):
                spellings[character], start = original[start:end], end
        return b"".join([spellings.get(c) or c.encode(encoding, errors) for c in text])

    def restore(self, data: bytes) -> bytes:
        """From the form that pieces hold to the file's own."""
        if not self._wide:
            return data
        return data.decode("utf-8", "surrogatepass").encode(self._wide, "surrogatepass")


def lead_bytes(encoding: str) -> bytes:
    """The ranges, for a pattern, of the bytes whose next one may be ASCII and yet no character."""
    if encoding.startswith(("gb", "big5", "cp950")):
        return rb"\x81-\xfe"
    return rb"\x81-\x9f\xe0-\xfc" if encoding.startswith(("cp932", "shift_jis")) else b""


def detect(data: bytes, encodings: Iterable[str] = _LEGACY) -> str | None:
    """Python's name for the likeliest of `encodings`, or None if none can read `data`."""
    import chardet

    found = chardet.detect(
        data, include_encodings=encodings, compat_names=False, no_match_encoding=None
    )
    return found["encoding"]


def is_utf8(sample: bytes) -> bool:
    """True of damaged UTF-8 too, which must be reported and not taken for another encoding."""
    with suppress(UnicodeDecodeError):
        sample.decode()
        return True
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    valid = text.encode("utf-8", "ignore").decode()
    errors = len(text) - len(valid)
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    # Chinese and Japanese legacy text makes a valid sequence by chance for every three errors.
    return sequences > 0 and errors <= sequences


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return controls > 2 + len(head) // 50


def _to_utf8(feed: Feed, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in feed:
            yield decoder.decode(chunk).encode("utf-8", "surrogatepass")
        yield decoder.decode(b"", final=True).encode("utf-8", "surrogatepass")
    except UnicodeDecodeError as error:
        raise Unreadable(f"truncated, or not {encoding}: {error.reason}") from None

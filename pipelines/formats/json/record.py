"""One JSON record. Its text is replaced where it stands, so every other byte stays."""

import io
import json
import re
from collections import deque
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
from typing import Any, NamedTuple, cast

import orjson

from purify.pipelines.core.merge import Purified
from purify.pipelines.formats.fields import ID_FIELDS, TEXT_FIELDS, find_path, is_html, written_name
from purify.pipelines.formats.json import scan, unescaping
from purify.pipelines.formats.json.long_string import LONG_BYTES, LongString
from purify.pipelines.formats.rows import to_json
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%b)*+([\[\]{}])' % _STRING, re.DOTALL)
_TEXT_KEYS = tuple(name.encode() for name in TEXT_FIELDS)
_WIDE = re.compile(rb"[\x80-\xff][\x80-\xbf]*")
_GAP = re.compile(r"[ \t\r\n,:]*")
_STAND_IN = "\x7fpurify\x7f"
_STAND_IN_JSON = b'"%b"' % _STAND_IN.encode()
# Numbers are left as written: a long integer is slow to convert, and is never needed.
_DECODER = json.JSONDecoder(parse_int=lambda digits: (digits,), strict=False)


class _Member(NamedTuple):
    key: str
    start: int
    key_end: int
    value_start: int
    end: int


class JsonRecord:
    """`data` is UTF-8. Raises `Unreadable` unless it is an object with a text field."""

    __slots__ = ("_end", "_start", "data", "fields", "path", "text")
    data: bytes
    fields: dict[str, Any]
    path: list[str]
    text: str | bytes | LongString | None
    """Bytes are a page's source in UTF-8."""
    _start: int
    _end: int

    def __init__(self, data: bytes, options: CorpusOptions, wanted: str | None) -> None:
        self.data = data
        if not self._read_quickly(options, wanted):
            self._read_fully(options, wanted)

    @property
    def id(self) -> str | None:
        for name in ID_FIELDS:
            value = self.fields.get(name)
            if isinstance(value, str):
                return value
            if isinstance(value, int | tuple):
                return value[0] if isinstance(value, tuple) else str(value)
        return None

    @property
    def whole_text(self) -> str | bytes:
        return "".join(self.text) if isinstance(self.text, LongString) else self.text or ""

    def rewrite(self, purified: Purified, added: dict[str, Any]) -> bytes:
        data, start, end = self.data, self._start, self._end
        if isinstance(self.text, LongString):
            data = _with_long_text(self.text, purified)
        elif self.text is not None and (purified.is_changed or purified.document.markup):
            text = purified.output
            escape = not text.isascii() and data[start:end].isascii()
            data = b"".join((data[:start], _quote(text, escape), data[end:]))
        *above, name = self.path
        if written_name(name, _value_at(self.fields, above)) != name:
            data = _rename_to_text(data, start)
        for key, value in added.items():
            if key in self.fields:
                data = _without(data, [key])
            end = len(data[: data.rindex(b"}")].rstrip())
            data = b'%b, "%b": %b%b' % (data[:end], key.encode(), to_json(value), data[end:])
        return data

    def without_text(self) -> bytes:
        """The record without its text.

        One non-ASCII character stays, so that output is not escaped.
        """
        data, start, end = self.data, self._start, self._end
        if self.text is None:
            return data
        found = None if data[start:end].isascii() else _WIDE.search(data, start, end)
        return b"".join((data[: start + 1], found[0] if found else b"", data[end - 1 :]))

    def _read_quickly(self, options: CorpusOptions, wanted: str | None) -> bool:
        """Guess where the text is, and prove it by parsing the rest with a stand-in there."""
        data = self.data
        keys = (wanted.rpartition(".")[2].encode("utf-8", "replace"),) if wanted else _TEXT_KEYS
        if not (found := scan.find_string(data, keys)):
            return False
        start, end = found
        rest = b"".join((data[:start], _STAND_IN_JSON, data[end:]))
        _check_depth(rest, options)
        try:
            fields = orjson.loads(rest)
        except orjson.JSONDecodeError:
            return False
        if not isinstance(fields, dict) or isinstance(fields.get("id"), float):
            return False  # A float may be a long integer that has lost digits.
        path = find_path(fields, wanted)
        if _value_at(fields, path) != _STAND_IN:
            return False
        if (text := _text_at(data, start, end, options.html or is_html(path[-1]))) is None:
            return False
        self.fields, self.path, self.text, self._start, self._end = fields, path, text, start, end
        return True

    def _read_fully(self, options: CorpusOptions, wanted: str | None) -> None:
        """Also takes what Python writes and strict parsers refuse: NaN, lone surrogates."""
        _check_depth(self.data, options)
        source = _decode(self.data)
        try:
            self.fields = _DECODER.decode(source)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise Unreadable(f"not valid JSON: {cause} at character {error.pos + 1}") from None
        except RecursionError:
            raise Unreadable("nested deeper than Python can read") from None
        if not isinstance(self.fields, dict):
            raise Unreadable(f"the record is {_kind(self.fields)}, not a JSON object")
        self.path = find_path(self.fields, wanted)
        self.text = _value_at(self.fields, self.path)
        if not isinstance(self.text, str | None):
            raise Unreadable(f"{'.'.join(self.path)!r} is {_kind(self.text)}, not text")
        member = _locate(source, self.path)
        assert member
        self._start = len(_encode(source[: member.value_start]))
        self._end = len(self.data) - len(_encode(source[member.end :]))


def on_one_line(data: bytes) -> bytes:
    """Line breaks between values become spaces, and those that lie raw in strings are escaped."""
    data = data.strip()
    if b"\n" not in data and b"\r" not in data:
        return data
    return re.sub(
        rb"(%b)|[\r\n]\s*" % _STRING,
        lambda found: (found[1] or b" ").replace(b"\n", b"\\n").replace(b"\r", b"\\r"),
        data,
    )


def _check_depth(data: bytes, options: CorpusOptions) -> None:
    limit = options.limits.depth
    if len(data) <= limit or data.count(b"[") + data.count(b"{") <= limit:
        return
    depth = at = 0
    while found := _NEXT_BRACKET.match(data, at):
        at = found.end()
        depth += 1 if found[1] in b"[{" else -1
        if depth > limit:
            raise Unreadable(options.limits.depth_refusal())


def _text_at(data: bytes, start: int, end: int, is_page: bool) -> str | bytes | LongString | None:
    """None if the string is not strict JSON."""
    if is_page:
        return unescaping.to_utf8(data, start, end)
    try:
        if end - start < LONG_BYTES:
            return cast(str, orjson.loads(memoryview(data)[start:end]))
        deque(text := LongString(data, start, end), maxlen=0)  # Only to check it.
    except orjson.JSONDecodeError:
        return None
    return text


def _with_long_text(old: LongString, purified: Purified) -> bytes:
    if not purified.is_changed:
        return old.data
    record, escape = io.BytesIO(), old.is_ascii()
    record.write(old.data[: old.start + 1])
    for chunk in purified.chunks():
        record.write(_quote(chunk, escape)[1:-1])
    record.write(old.data[old.end - 1 :])
    return record.getvalue()


def _quote(text: str, escape: bool) -> bytes:
    """In the style of the value that it replaces."""
    if escape and not text.isascii():
        return encode_basestring_ascii(text).encode()
    try:
        return orjson.dumps(text)
    except orjson.JSONEncodeError:
        return to_json(text)


def _members(source: str, at: int) -> Iterator[_Member]:
    """Of the valid object that opens at or after `at`."""
    at = _skip(source, source.index("{", at) + 1)
    while source[at] != "}":
        key, key_end = _DECODER.raw_decode(source, at)
        value_start = _skip(source, key_end)
        end = _DECODER.raw_decode(source, value_start)[1]
        yield _Member(key, at, key_end, value_start, end)
        at = _skip(source, end)


def _locate(source: str, path: list[str]) -> _Member | None:
    member = None
    for key in path:
        members = _members(source, member.value_start if member else 0)
        # Of two equal keys the last counts, as it does in every parser.
        if not (member := {each.key: each for each in members}.get(key)):
            break
    return member


def _rename_to_text(data: bytes, value_start: int) -> bytes:
    """The key is `html` in some spelling, so it holds no quote."""
    key_end = data.rindex(b'"', 0, value_start)
    return b"%btext%b" % (data[: data.rindex(b'"', 0, key_end) + 1], data[key_end:])


def _without(data: bytes, path: list[str]) -> bytes:
    source = _decode(data)
    if not (member := _locate(source, path)):
        return data
    start, end = member.start, _skip(source, member.end)
    if source[end] == "}":
        start, end = len(source[:start].rstrip(" \t\r\n,")), member.end
    return _encode(source[:start] + source[end:])


def _skip(source: str, at: int) -> int:
    gap = _GAP.match(source, at)
    return gap.end() if gap else at


def _value_at(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value[key]
    return value


def _kind(value: Any) -> str:
    kinds = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def _encode(source: str) -> bytes:
    return source.encode("utf-8", "surrogatepass")

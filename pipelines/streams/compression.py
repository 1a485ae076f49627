"""Unpacks and packs gzip, Zstandard, bzip2 and xz, and stops a bomb before it goes off."""

import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from zlib_ng import zlib_ng

from purify.pipelines.options.corpus import MB, Limits
from purify.pipelines.streams.feed import Feed, Unreadable

GRACE = 128 * MB
"""How far a file may expand beyond its limit. Small repetitive files are no danger."""
GZIP_LEVEL = 5
_MOST_HELD = GRACE + 32 * MB
_CHUNK = 1 << 18
_DICTIONARY_FRAME = re.compile(
    rb"\x5d\x2a\x4d\x18.{4}(\x37\xa4\x30\xec|\x28\xb5\x2f\xfd)", re.DOTALL
)
_DICTIONARY_BYTES = 32 * MB
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17\x72\x45\x38\x50\x90))|(?P<xz>\xfd7zXZ\x00)"
)


class Bomb(Unreadable):
    """The file as a whole is refused, whichever member of it was being read."""


class Truncated(Unreadable):
    """The data stops early. All that could be unpacked has been handed on."""


class Expansion:
    """Holds all that is unpacked from one file, at any depth, to a multiple of what is read."""

    def __init__(self, limits: Limits, consumed: Callable[[], int]) -> None:
        self._limits = limits
        self._consumed = consumed
        self._credited = self._debt = self._since_reading = 0

    def check_declared(self, unpacked: int, packed: int) -> None:
        if unpacked > GRACE + self._limits.expansion * packed:
            raise Bomb(self._limits.expansion_refusal())

    def guard(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Reads ahead through a suspect stretch, so that none of a bomb reaches the slow judge."""
        held: deque[bytes] = deque()
        size = 0
        for chunk in chunks:
            suspect = self._charge(len(chunk))
            held.append(chunk)
            size += len(chunk)
            while held and (not suspect or size > _MOST_HELD):
                size -= len(held[0])
                yield held.popleft()
        while held:
            yield held.popleft()

    def _charge(self, size: int) -> bool:
        """Returns whether the stream looks like a bomb so far."""
        ratio, consumed = self._limits.expansion, self._consumed()
        if consumed != self._credited:
            # Cap the unused allowance, or a bomb could hide behind gigabytes of ordinary data.
            self._debt = max(self._debt - ratio * (consumed - self._credited), -ratio * _CHUNK)
            self._credited, self._since_reading = consumed, 0
        self._debt += size
        self._since_reading += size
        if self._debt > GRACE:
            raise Bomb(self._limits.expansion_refusal())
        return self._debt > 0 or self._since_reading > _CHUNK


def compression_of(head: bytes) -> str | None:
    found = _MAGIC.match(head)
    return found.lastgroup if found else None


def decompress(feed: Feed, compression: str) -> Iterator[bytes]:
    """Every stream of the file. The standard file classes pass over a damaged later one."""
    dictionary = _zstd_dictionary(feed) if compression == "zst" else None
    data = b""
    while data := data or feed.read(1 << 16):
        if not (data := data.lstrip(b"\0\r\n")):
            continue
        unpacker, errors = _unpacker(compression, dictionary)
        while not unpacker.eof:
            try:
                chunk = unpacker.decompress(data, _CHUNK)
            except errors as error:
                raise Unreadable(f"its {compression} data is damaged ({error})") from None
            yield chunk
            data = getattr(unpacker, "unconsumed_tail", b"")
            starved = getattr(unpacker, "needs_input", not data and len(chunk) < _CHUNK)
            if starved and not unpacker.eof and not (data := feed.read(1 << 16)):
                raise Truncated(f"truncated: its {compression} data stops before its end")
        data = unpacker.unused_data


def compress(data: bytes, compression: str | None) -> bytes:
    """One whole stream, with no name or time in it."""
    match compression:
        case "gz":
            return zlib.compress(data, GZIP_LEVEL, wbits=31)
        case "zst":
            zstd = zstd_module()
            packed: bytes = zstd.compress(
                data, options={zstd.CompressionParameter.checksum_flag: 1}
            )
            return packed
        case "bz2":
            import bz2

            return bz2.compress(data)
        case "xz":
            import lzma

            return lzma.compress(data, preset=2)
    return data


def _zstd_dictionary(feed: Feed) -> Any:
    """A .warc.zst may open with its dictionary, plain or packed, in a skippable frame."""
    head = feed.peek(12)
    size = int.from_bytes(head[4:8], "little")
    if not _DICTIONARY_FRAME.match(head) or size > _DICTIONARY_BYTES:
        return None
    content = feed.peek(8 + size)[8:]
    if compression_of(content):
        content = Feed(decompress(Feed([content]), "zst")).read(_DICTIONARY_BYTES)
    try:
        return zstd_module().ZstdDict(content)
    except ValueError:
        return None  # The frame holds something else.


def _unpacker(compression: str, dictionary: Any) -> tuple[Any, type[Exception]]:
    match compression:
        case "gz":
            # Twice as fast as zlib. What it packs depends on the CPU, so it only unpacks.
            return zlib_ng.decompressobj(31), zlib_ng.error  # type: ignore[return-value]
        case "zst":
            zstd = zstd_module()
            # Large dumps are often packed with --long=31.
            options = {zstd.DecompressionParameter.window_log_max: 31}
            return zstd.ZstdDecompressor(dictionary, options), zstd.ZstdError
        case "bz2":
            import bz2

            return bz2.BZ2Decompressor(), OSError
    import lzma

    return lzma.LZMADecompressor(), lzma.LZMAError


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd

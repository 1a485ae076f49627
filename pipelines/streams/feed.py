"""A stream of bytes that can be looked into, whatever lies beneath it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile

from purify.pipelines.options.corpus import MB

_CHUNK = 1 << 18


class Unreadable(Exception):
    """The cause alone. Whoever catches this knows the file and the row, and adds them."""


class Feed:
    """Reads are exact, so that pieces never depend on how the bytes arrived."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._held: deque[bytes] = deque()

    def __iter__(self) -> Iterator[bytes]:
        while chunk := self._next():
            yield chunk

    def read(self, size: int) -> bytes:
        pieces = []
        while size > 0 and (chunk := self._next()):
            if len(chunk) > size:
                self._held.appendleft(chunk[size:])
                chunk = chunk[:size]
            pieces.append(chunk)
            size -= len(chunk)
        return b"".join(pieces)

    def read_through(self, end: bytes, limit: int) -> bytes:
        """Up to and including the byte `end`, or over `limit` bytes if it is not found by then."""
        pieces = []
        while limit >= 0 and (chunk := self._next()):
            if found := chunk.find(end) + 1:
                self.unread(chunk[found:])
                pieces.append(chunk[:found])
                break
            pieces.append(chunk)
            limit -= len(chunk)
        return b"".join(pieces)

    def unread(self, data: bytes) -> None:
        # In chunks, or each read of a long stretch would copy all the rest of it.
        starts = reversed(range(0, len(data), _CHUNK))
        self._held.extendleft(data[start : start + _CHUNK] for start in starts)

    def peek(self, size: int) -> bytes:
        if self._held and len(self._held[0]) >= size:
            return self._held[0][:size]  # Reading it would copy the rest of the chunk.
        data = self.read(size)
        self.unread(data)
        return data

    def look_ahead(self, is_enough: Callable[[bytes], bool]) -> None:
        """Show the next chunks to `is_enough` until it says so. They are read again later."""
        rest = Feed(self._chunks)
        rest._held, self._held = self._held, deque()

        def replay() -> Iterator[bytes]:
            with SpooledTemporaryFile(8 * MB) as spool:
                while chunk := rest.read(_CHUNK):
                    spool.write(chunk)
                    if is_enough(chunk):
                        break
                yield b""
                spool.seek(0)
                yield from iter(lambda: spool.read(1 << 16), b"")
            yield from rest

        self._chunks = replay()
        next(self._chunks)

    def line_end(self) -> bytes:
        """A carriage return if the stream has one and no line feed, else a line feed."""
        head = self.peek(1 << 16)
        if b"\n" in head:
            return b"\n"
        if len(head) < 1 << 16:
            return b"\r" if b"\r" in head else b"\n"
        seen: set[bytes] = set()  # Only the whole stream can tell.

        def has_line_feed(chunk: bytes) -> bool:
            seen.update(end for end in (b"\r", b"\n") if end in chunk)
            return b"\n" in seen

        self.look_ahead(has_line_feed)
        return b"\r" if seen == {b"\r"} else b"\n"

    def _next(self) -> bytes:
        if self._held:
            return self._held.popleft()
        return next(filter(None, self._chunks), b"")

"""Compresses an output. Its bytes depend on the content alone, however that is handed over.

gzip and Zstandard are written as one stream, since `zlib.decompress` and `zstandard.decompress`
silently stop after the first. The readers of bzip2 and xz go on, so those have a stream a block.
"""

import io
import os
import shutil
import struct
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from purify.pipelines.options.corpus import MB
from purify.pipelines.streams.compression import GZIP_LEVEL, compress, zstd_module

BLOCK_BYTES = MB
_THREADS = min(os.cpu_count() or 1, 16)
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\x03"
_GZIP_WINDOW = 1 << 15


class Sink(io.RawIOBase):
    """It also lets a writer ask its position in a stream that cannot tell."""

    def __init__(self, stream: IO[bytes], compression: str | None) -> None:
        self._stream: IO[bytes] | None = stream
        self._compression = compression
        self._held = bytearray()
        self._position = 0
        self._blocks: _Blocks | None = None

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        self._position += len(data)
        if self._stream is None:
            return len(data)
        if not self._compression:
            self._stream.write(data)
            return len(data)
        self._held += data
        while len(self._held) > BLOCK_BYTES:
            kind = {"gz": _Gzip, "zst": _Zstandard}.get(self._compression, _Blocks)
            self._blocks = self._blocks or kind(self._stream, self._compression)
            self._blocks.add(bytes(self._held[:BLOCK_BYTES]), last=False)
            del self._held[:BLOCK_BYTES]
        return len(data)

    def finish(self) -> None:
        """End the compressed data. The stream beneath stays open."""
        if self._blocks:
            self._blocks.add(bytes(self._held), last=True)
            self._blocks.finish(self._position)
        elif self._stream is not None and self._compression:
            self._stream.write(compress(bytes(self._held), self._compression))
        self.discard()

    def discard(self) -> None:
        """Nothing more reaches the stream."""
        if self._blocks:
            self._blocks.close()
        self._stream = self._blocks = None
        self._held.clear()


class _Blocks:
    """Compresses blocks in threads, and writes them in order."""

    threads = _THREADS

    def __init__(self, stream: IO[bytes], compression: str) -> None:
        self._stream, self._compression = stream, compression
        self._pool = ThreadPoolExecutor(self.threads, "compressing")
        self._running: deque[Future[bytes]] = deque()

    def add(self, block: bytes, *, last: bool) -> None:
        self._running.append(self._start(block, last))
        while len(self._running) > (0 if last else self.threads + 1):
            self._stream.write(self._running.popleft().result())

    def finish(self, size: int) -> None:
        pass

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self, block: bytes, last: bool) -> Future[bytes]:
        return self._pool.submit(compress, block, self._compression)


class _Gzip(_Blocks):
    """As pigz does: each block is deflated apart, given the end of the one before it."""

    def __init__(self, stream: IO[bytes], compression: str) -> None:
        super().__init__(stream, compression)
        self._before, self._checksum = b"", 0
        stream.write(_GZIP_HEADER)

    def finish(self, size: int) -> None:
        self._stream.write(struct.pack("<II", self._checksum, size % 2**32))

    def _start(self, block: bytes, last: bool) -> Future[bytes]:
        packer = zlib.compressobj(GZIP_LEVEL, wbits=-15, zdict=self._before)
        ending = zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH
        self._before, self._checksum = block[-_GZIP_WINDOW:], zlib.crc32(block, self._checksum)
        return self._pool.submit(lambda: packer.compress(block) + packer.flush(ending))


class _Zstandard(_Blocks):
    """One frame. `zstandard.decompress` needs its size in its header, which is written last."""

    threads = 1
    _HEADER = struct.Struct("<4sBBQ")
    """The magic number, the flags, the window and the size."""
    _HAS_SIZE, _SIZE_BYTES = 0xC0, 8

    def __init__(self, stream: IO[bytes], compression: str) -> None:
        self._target = stream
        # Any other stream may be a pipe, or open for appending.
        is_file = isinstance(stream, io.BufferedRandom)
        super().__init__(stream if is_file else SpooledTemporaryFile(8 * MB), compression)  # noqa: SIM115
        zstd = zstd_module()
        self._packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
        self._start_at = self._stream.tell()
        self._stream.write(bytes(self._SIZE_BYTES))

    def finish(self, size: int) -> None:
        file = self._stream
        file.seek(self._start_at + self._SIZE_BYTES)
        magic, flags, window = struct.unpack("4sBB", file.read(6))
        file.seek(self._start_at)
        file.write(self._HEADER.pack(magic, flags | self._HAS_SIZE, window, size))
        if file is self._target:
            file.seek(0, os.SEEK_END)
        else:
            file.seek(0)
            shutil.copyfileobj(file, self._target, MB)

    def close(self) -> None:
        super().close()
        if self._stream is not self._target:
            self._stream.close()

    def _start(self, block: bytes, last: bool) -> Future[bytes]:
        mode = self._packer.FLUSH_FRAME if last else self._packer.CONTINUE
        return self._pool.submit(self._packer.compress, block, mode)

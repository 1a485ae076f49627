"""Tells an input that was only touched or copied from one that has changed."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator

from zlib_ng import zlib_ng

from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.piece import Piece, pack
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.runner.sources import Source


class Digest:
    """A hash of a file's pieces.

    Zip and Parquet are not read in order, so raw bytes will not do.
    """

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def through(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            # Two checksums are enough against accidents, and take a tenth of a hash's time.
            sums = zlib_ng.crc32(piece.payload), zlib_ng.adler32(piece.payload)
            self._hash.update(pack([piece.header, len(piece.payload), *sums], b""))
            yield piece

    @property
    def value(self) -> str:
        return self._hash.hexdigest()[:32]


def digest_of(pieces: Iterable[Piece], tick: Callable[[], None]) -> str:
    digest = Digest()
    for _ in digest.through(pieces):
        tick()
    return digest.value


class Contents:
    """An input's version is the stamp that it had when its present content was first seen."""

    def __init__(self, database: sqlite3.Connection, options: CorpusOptions) -> None:
        self._database, self._options = database, options

    def version(self, source: Source, tick: Callable[[], None]) -> str | None:
        """It is read only if its stamp is new and its size is not."""
        query = "SELECT stamp, size, digest, version FROM inputs WHERE name = ?"
        if not source.stamp or not (row := self._database.execute(query, _key(source)).fetchone()):
            return source.stamp
        stamp, size, digest, version = row
        if stamp != source.stamp:
            try:
                if size != source.size or digest != digest_of(source.pieces(self._options), tick):
                    return source.stamp
            except InputError:
                return source.stamp  # The run will report the error when it reads the file.
            self._keep(source, digest, version)
        return str(version)

    def pieces(self, source: Source, version: str | None) -> Iterator[Piece]:
        """Notes its content once all of it has been read."""
        if not version:
            yield from source.pieces(self._options)
            return
        digest = Digest()
        yield from digest.through(source.pieces(self._options))
        self._keep(source, digest.value, version)

    def _keep(self, source: Source, digest: str, version: str) -> None:
        row = (*_key(source), source.stamp, source.size, digest, version)
        self._database.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?, ?)", row)


def _key(source: Source) -> tuple[str]:
    return (json.dumps(source.name),)  # A file's name need not be valid Unicode.

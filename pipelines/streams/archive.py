"""Zip and tar. Members are streamed in and out, and are never unpacked to a folder."""

import calendar
import io
import lzma
import re
import shutil
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from purify.pipelines.options.corpus import MB
from purify.pipelines.streams.compression import Bomb, Expansion
from purify.pipelines.streams.encoding import EAST_ASIAN, detect, is_utf8
from purify.pipelines.streams.feed import Feed, Unreadable
from purify.pipelines.streams.names import unused_name
from purify.pipelines.streams.sink import Sink

_CHUNK = 1 << 16
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
_ZIP_TIMES = (calendar.timegm((1980, 1, 1, 0, 0, 0)), calendar.timegm((2107, 1, 1, 0, 0, 0)))
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


class Damaged(Unreadable):
    """The archive itself is at fault, and not one member of it."""


class Member(NamedTuple):
    path: str
    modified: int
    chunks: Iterable[bytes] = ()
    refusal: str | None = None


def zip_members(file: IO[bytes], expansion: Expansion) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except (*ZIP_ERRORS, NotImplementedError) as error:
        raise Damaged(f"truncated, damaged or not a zip file: {error}") from None

    def chunks(info: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with archive.open(info) as member:
                yield from iter(lambda: member.read(_CHUNK), b"")
        except (*ZIP_ERRORS, NotImplementedError) as error:
            raise Unreadable(f"it cannot be unpacked: {error}") from None

    with archive:
        expansion.check_declared(
            sum(info.file_size for info in archive.infolist()), file.seek(0, 2)
        )
        for info, path in zip(archive.infolist(), _zip_paths(archive.infolist()), strict=True):
            if info.is_dir():
                continue
            modified = 0
            with suppress(ValueError):
                modified = calendar.timegm(info.date_time)
            refusal = _refusal(path, is_file=not stat.S_ISLNK(info.external_attr >> 16))
            if info.flag_bits & _ENCRYPTED:
                refusal = "it is encrypted: unpack it with its password first"
            yield Member(path, modified, expansion.guard(chunks(info)), refusal)


def tar_members(feed: Feed) -> Iterator[Member]:
    source = _TarSource(feed)

    def chunks(info: tarfile.TarInfo) -> Iterator[bytes]:
        member = archive.extractfile(info)
        assert member
        try:
            yield from iter(lambda: member.read(_CHUNK), b"")
        except tarfile.TarError:
            raise Damaged(f"truncated in {info.name}") from None

    try:
        with tarfile.open(fileobj=source, mode="r|", bufsize=512, encoding="utf-8") as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if not info.isdir():
                    refusal = _refusal(info.name, is_file=info.isreg() and not info.issparse())
                    yield Member(info.name, int(info.mtime), chunks(info), refusal)
    except tarfile.TarError as error:
        raise Damaged(f"truncated, damaged or not a tar file: {error}") from None
    # tarfile takes a damaged header or a missing end for the end. Reading on also checks the CRC.
    if source.last != bytes(512) or any(chunk.strip(b"\0") for chunk in feed):
        raise Damaged("truncated or damaged: the tar file does not end where it should")


class _TarSource(io.BytesIO):
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self.last = b""

    def read(self, size: int | None = -1) -> bytes:
        try:
            self.last = self._feed.read(size or 0)
        except Bomb:
            raise
        except Unreadable as error:
            raise Damaged(str(error)) from None
        return self.last


def _zip_paths(members: list[zipfile.ZipInfo]) -> list[str]:
    """Many tools write names in UTF-8, or the system's own encoding, without saying so."""
    unmarked = {
        info: info.filename.encode("cp437", "replace")
        for info in members
        if not info.flag_bits & _UTF8_NAME and not info.filename.isascii()
    }
    names = b"\n".join(unmarked.values())
    encoding = "utf-8" if is_utf8(names) else detect(names, ("cp437", *EAST_ASIAN)) or "cp437"
    paths = (
        unmarked[info].decode(encoding, "replace") if info in unmarked else info.filename
        for info in members
    )
    return [path.replace("\\", "/") for path in paths]


def _refusal(path: str, *, is_file: bool) -> str | None:
    if re.match(r"[/\\]|[A-Za-z]:", path) or ".." in re.split(r"[/\\]", path):
        return "its name leads out of the archive"
    return None if is_file else "a link or a special file, which is not followed"


class ArchiveWriter:
    """Its bytes depend on the members alone: not on the clock, nor on what the stream can do."""

    def __init__(self, stream: IO[bytes], kind: str, compression: str | None) -> None:
        self._sink = Sink(stream, compression)
        self._archive: Any
        if kind == "zip":
            self._archive = zipfile.ZipFile(self._sink, "w")
        else:
            self._archive = tarfile.TarFile(fileobj=self._sink, mode="w", encoding="utf-8")
        self._names: set[str] = set()
        self._member = SpooledTemporaryFile(8 * MB)  # noqa: SIM115

    def new_member(self) -> IO[bytes]:
        self._member.seek(0)
        self._member.truncate()
        return self._member

    def add_member(self, name: str, modified: int, *, is_compressed: bool) -> None:
        """With what was written to the stream that `new_member` gave."""
        name = unused_name(name, self._names)
        self._names.add(name)
        size = self._member.tell()
        self._member.seek(0)
        if isinstance(self._archive, tarfile.TarFile):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = size, modified
            self._archive.addfile(entry, self._member)
            self._archive.members.clear()  # type: ignore[attr-defined]
            return
        when = time.gmtime(min(max(modified, _ZIP_TIMES[0]), _ZIP_TIMES[1]))
        info = zipfile.ZipInfo(name.encode("utf-8", "replace").decode(), when[:6])
        info.file_size, info.external_attr = size, (stat.S_IFREG | 0o644) << 16
        info.compress_type = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
        with self._archive.open(info, "w") as member:
            shutil.copyfileobj(self._member, member)

    def close(self) -> None:
        self._archive.close()
        self._sink.finish()
        self._member.close()

    def discard(self) -> None:
        self._sink.discard()
        self.close()

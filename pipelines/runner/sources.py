"""Finds the files that the user means: paths, folders, globs, URLs and standard input."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

from purify.pipelines.core.errors import InputError
from purify.pipelines.pieces import CorpusOptions, Piece, split
from purify.pipelines.runner import remote
from purify.pipelines.streams.filters import FileFilter
from purify.pipelines.streams.names import is_hidden

STDIN = "-"


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """As the user would write it."""
    path: str
    relative: str
    """Its place in an output folder."""
    size: int | None = None
    stamp: str | None = None
    """Changes when the content does. None for what can be read only once."""
    error: str | None = None

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.error:
            raise InputError(f"{self.name}: {self.error}")
        if self.path == STDIN:
            if sys.__stdin__ is None:
                raise InputError(f"{self.name}: it is closed")
            yield sys.stdin.buffer
        elif remote.is_url(self.path):
            with remote.open_url(self.path) as stream:
                yield stream
        else:
            try:
                file = open(self.path, "rb")  # noqa: SIM115
            except OSError as error:
                raise InputError(f"{self.name}: {describe(error)}") from None
            with file:
                yield file

    def pieces(self, options: CorpusOptions) -> Iterator[Piece]:
        with self.open() as stream:
            yield from split(stream, self.name, options)


@dataclass
class Listing:
    """What one argument stands for."""

    sources: list[Source] = field(default_factory=list)
    root: str | None = None
    """The folder, if the argument is one or is a glob."""
    is_folder: bool = False
    skipped: int = 0


def list_input(
    argument: str, files: FileFilter, leave_out: frozenset[str] = frozenset()
) -> Listing:
    """`leave_out` holds the real paths of this run's own output folder and list of failures."""
    listing = _list_all(argument, leave_out)
    if listing.root is None and listing.sources:
        return listing  # A file that is named is read, whatever it is.
    # A folder that cannot be listed may hold files that are wanted.
    unfiltered = FileFilter(exclude=files.exclude)
    given = "" if listing.is_folder else argument
    found, listing.sources = listing.sources, []
    for source in found:
        if (unfiltered if source.error else files).takes(source.relative, given):
            listing.sources.append(source)
    listing.skipped += len(found) - len(listing.sources)
    if not listing.sources:
        reason = "the folder holds no files" if listing.is_folder else "no file matches"
        if found:
            reason = "all its files are images, scripts or the like, or are not included"
        listing.sources.append(Source(argument, argument, "nothing", error=reason))
    return listing


def _list_all(argument: str, leave_out: frozenset[str]) -> Listing:
    argument = argument.removeprefix("file://")
    if argument == STDIN:
        return Listing([Source("standard input", STDIN, "stdin")])
    if remote.is_url(argument):
        return _list_url(argument, leave_out)
    if os.path.isdir(argument):
        listing = Listing(root=argument, is_folder=True)
        _walk(argument, "", listing, leave_out, (os.path.realpath(argument),))
    elif glob.has_magic(argument) and not os.path.lexists(argument):
        listing = Listing(root=(root := _fixed_part(argument)))
        inside = _below(os.path.realpath(root), leave_out)
        for path in sorted(glob.glob(argument, recursive=True)):
            if (os.path.realpath(path) + "/").startswith(inside):
                continue
            relative = os.path.relpath(path, root or ".")
            if not os.path.isdir(path):
                listing.sources.append(_local(path, relative))
            elif "**" not in argument:
                _walk(path, relative + "/", listing, leave_out, (os.path.realpath(path),))
    else:
        return Listing([_local(argument, os.path.basename(argument))])
    return listing


def describe(error: OSError) -> str:
    return (error.strerror or str(error) or type(error).__name__).lower()


def _local(path: str, relative: str, *, in_folder: bool = False) -> Source:
    try:
        status = os.stat(path)
    except OSError as error:
        return Source(path, path, relative, error=describe(error))
    if stat.S_ISREG(status.st_mode):
        return Source(path, path, relative, status.st_size, stamp_of(status))
    # Refuse a pipe found in a folder: reading it could block for ever.
    return Source(path, path, relative, error="not a regular file" if in_folder else None)


def stamp_of(status: os.stat_result) -> str:
    # The change time also catches an edit that keeps the size and puts the old date back.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _walk(
    folder: str, prefix: str, listing: Listing, leave_out: frozenset[str], above: tuple[str, ...]
) -> None:
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        listing.sources.append(Source(folder, folder, prefix.rstrip("/"), error=describe(error)))
        return
    for entry in entries:
        real = os.path.join(above[-1], entry.name)
        if real in leave_out:
            continue
        if is_hidden(entry.name):
            listing.skipped += 1
        elif not os.path.isdir(entry.path):
            listing.sources.append(_local(entry.path, prefix + entry.name, in_folder=True))
        elif (real := os.path.realpath(real)) not in above and real not in leave_out:
            _walk(entry.path, f"{prefix}{entry.name}/", listing, leave_out, (*above, real))


def _list_url(url: str, leave_out: frozenset[str]) -> Listing:
    try:
        root, files = remote.list_url(url, _fixed_part(url))
    except InputError as error:
        reason = str(error).removeprefix(f"{url}: ")
        return Listing([Source(url, url, url.rpartition("/")[2], error=reason)])
    listing = Listing(root=root, is_folder=root == url)
    inside = _below(root or url, leave_out)
    for file in files:
        if root and (file.url + "/").startswith(inside):
            continue
        if root and is_hidden(file.relative):
            listing.skipped += 1
        else:
            name = remote.without_secrets(file.url)
            listing.sources.append(Source(name, file.url, file.relative, file.size, file.stamp))
    return listing


def _below(root: str, paths: frozenset[str]) -> tuple[str, ...]:
    return tuple(path + "/" for path in paths if path.startswith(root.rstrip("/") + "/"))


def _fixed_part(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    fixed = re.split(r"[*?\[]", pattern, maxsplit=1)[0]
    return fixed[: fixed.rfind("/") + 1]

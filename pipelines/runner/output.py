"""An output that appears whole or not at all."""

import fcntl
import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from purify.pipelines.core.atomic import AtomicFile
from purify.pipelines.runner import remote
from purify.pipelines.runner.plan import is_device

_WORTH_SYNCING = 1 << 20


class Taken(OSError):
    """Another run is writing the output."""


class Output:
    """`path` may be a URL, a device, or None for standard output."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._atomic: AtomicFile | None = None
        self.stream: IO[bytes]
        if path is None:
            if sys.__stdout__ is None:
                raise OSError("it is closed")
            self.stream = sys.stdout.buffer
        elif remote.is_url(path):
            self.stream = tempfile.NamedTemporaryFile(prefix="purify-")  # noqa: SIM115
        elif is_device(path):
            self.stream = open(path, "wb")  # noqa: SIM115
        else:
            self._path = os.path.realpath(path) if os.path.islink(path) else path
            self._atomic = _claim(Path(self._path))
            self.stream = self._atomic.file

    def commit(self) -> None:
        self.stream.flush()
        if self._path is None:
            return
        if remote.is_url(self._path):
            remote.upload(self.stream.name, self._path)
        elif self._atomic:
            with suppress(FileNotFoundError):
                os.fchmod(self.stream.fileno(), os.stat(self._path).st_mode & 0o777)
            # Small files are not synced. If a power cut damages one, the next run sees its size is
            # wrong.
            self._atomic.commit(durable=self.stream.tell() > _WORTH_SYNCING)
        self.stream.close()

    def close(self) -> None:
        """Discards what was not committed."""
        if self._path is not None:
            with suppress(OSError):
                (self._atomic or self.stream).close()


def output_stamp(path: str) -> str | None:
    if remote.is_url(path):
        return remote.stamp(path)
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def remove(path: str) -> None:
    if remote.is_url(path):
        remote.remove(path)
    elif os.path.isfile(path):
        os.unlink(os.path.realpath(path))  # Through a link, as it would be written.


def _claim(path: Path) -> AtomicFile:
    """An empty draft, unless a living run is writing it."""
    os.makedirs(path.parent, exist_ok=True)
    # Always the same name for one output, so that the next run clears what a killed one left.
    digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    draft = path.with_name(f".purify-{digest}.tmp")
    atomic = AtomicFile(path, draft=draft)
    try:
        fcntl.flock(atomic.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The other run may have just finished, and what was opened is then its output.
        if not os.path.samestat(os.fstat(atomic.file.fileno()), os.stat(draft)):
            raise BlockingIOError
    except (BlockingIOError, FileNotFoundError):
        atomic.file.close()
        raise Taken("another `purify clean` is writing it") from None
    except OSError:
        pass  # Some network file systems have no locks.
    atomic.file.truncate()
    return atomic

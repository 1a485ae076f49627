"""An output that appears whole or not at all."""

import fcntl
import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from typing import IO

from purify.pipelines.runner import remote
from purify.pipelines.runner.plan import is_device

_WORTH_SYNCING = 1 << 20


class Output:
    """`path` may be a URL, a device, or None for standard output."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._partial: str | None = None
        self.stream: IO[bytes]
        if path is None:
            self.stream = sys.stdout.buffer
        elif remote.is_url(path):
            self.stream = tempfile.NamedTemporaryFile(prefix="purify-")  # noqa: SIM115
        elif is_device(path):
            self.stream = open(path, "wb")  # noqa: SIM115
        else:
            self._path = os.path.realpath(path) if os.path.islink(path) else path
            self._partial = _partial_path(self._path)
            os.makedirs(os.path.dirname(self._partial) or ".", exist_ok=True)
            self.stream = _claim(self._partial)

    def commit(self) -> None:
        self.stream.flush()
        if self._path is None:
            return
        if remote.is_url(self._path):
            remote.upload(self.stream.name, self._path)
        elif self._partial:
            # A smaller file that a power cut damages is caught by its size, and done again.
            if self.stream.tell() > _WORTH_SYNCING:
                os.fsync(self.stream.fileno())
            with suppress(FileNotFoundError):
                os.chmod(self._partial, os.stat(self._path).st_mode & 0o777)
            os.replace(self._partial, self._path)
            self._partial = None
        self.stream.close()

    def close(self) -> None:
        """Discards what was not committed."""
        if self._partial:
            with suppress(OSError):
                os.unlink(self._partial)
        if self._path is not None:
            with suppress(OSError):
                self.stream.close()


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
        os.unlink(path)


def _claim(path: str) -> IO[bytes]:
    """Opens the file empty, unless a living run is writing it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise OSError("another `purify clean` is writing it") from None
    except OSError:
        pass  # Some network file systems have no locks.
    os.ftruncate(descriptor, 0)
    return open(descriptor, "wb")


def _partial_path(path: str) -> str:
    """Always the same for one output, so that the next run clears what a killed one left."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".purify-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.tmp")

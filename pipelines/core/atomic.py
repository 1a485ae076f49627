"""Files that appear whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BufferedRandom
from pathlib import Path


class AtomicFile:
    """Written under another name until `commit`. Closing it without that discards it."""

    def __init__(self, path: Path, *, draft: Path | None = None, mode: int = 0o666) -> None:
        """`draft` must be on the file system of `path`. If it exists, it is opened as it is."""
        self._path = path
        self._draft: Path | None = draft or path.with_name(f".{os.urandom(16).hex()}.part")
        descriptor = os.open(self._draft, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, mode)
        self.file = open(descriptor, "r+b")  # noqa: SIM115

    def commit(self, *, durable: bool = True) -> None:
        """A `durable` file also outlasts a power cut."""
        assert self._draft
        self.file.flush()
        if durable:
            os.fsync(self.file.fileno())
        os.replace(self._draft, self._path)
        self._draft = None
        self.file.close()
        if durable:
            _sync_folder(self._path.parent)

    def close(self) -> None:
        if self._draft:
            with suppress(OSError):
                self._draft.unlink()
            self._draft = None
        with suppress(OSError):
            self.file.close()


@contextmanager
def atomic_write(path: Path, *, mode: int = 0o666) -> Iterator[BufferedRandom]:
    """A file that replaces `path` if the block ends without an error."""
    with closing(AtomicFile(path, mode=mode)) as draft:
        yield draft.file
        draft.commit()


def _sync_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return  # The folder may be writable but not readable.
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Not all can sync a folder.
            raise
    finally:
        os.close(descriptor)

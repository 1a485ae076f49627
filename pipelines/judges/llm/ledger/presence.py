"""How a run shows the others with its home that its claims still hold."""

import fcntl
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

_SILENT_SECONDS = 60


class Presence:
    """A file that is locked while its run lives, and touched while the run is not suspended."""

    def __init__(self, folder: Path) -> None:
        self.name = uuid4().hex
        self._path = folder / self.name
        folder.mkdir(0o700, exist_ok=True)
        self._file = self._path.open("wb")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._closed = threading.Event()
        threading.Thread(target=self._keep_touching, name="presence", daemon=True).start()

    def sees(self, name: str) -> bool:
        """Whether the run of that name is at work."""
        path = self._path.with_name(name)
        with suppress(FileNotFoundError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return time.time() - path.stat().st_mtime < _SILENT_SECONDS
            path.unlink()
        return False

    def close(self) -> None:
        self._closed.set()
        self._path.unlink(missing_ok=True)
        self._file.close()

    def _keep_touching(self) -> None:
        while not self._closed.wait(_SILENT_SECONDS / 6):
            with suppress(OSError):
                os.utime(self._path)

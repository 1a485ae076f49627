"""The file store, on a disk or on S3. A file appears in it whole or not at all."""

import contextlib
import hashlib
import io
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast
from uuid import uuid4

from fsspec.implementations.local import LocalFileSystem

from purify.pipelines.core.atomic import AtomicFile
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.streams.filesystems import filesystem_of

_S3_BLOCK = 8 << 20  # S3 takes 10,000 blocks a file, so this allows 80 GB.


@dataclass(frozen=True)
class Stored:
    key: str
    size: int
    sha256: str
    name: str
    """The file name to download it under."""


class Draft(io.RawIOBase):
    """A file being written. Nobody sees it until `publish`; `close` without that discards it."""

    def __init__(self, key: str, target: Any) -> None:
        self.key = key
        self.size = 0
        self._target = target
        self._hash = hashlib.sha256()
        self._published = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        size = memoryview(data).nbytes
        self._target.write(data)
        self._hash.update(data)
        self.size += size
        return size

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def publish(self, name: str = "") -> Stored:
        self._commit()
        self._published = True
        return Stored(self.key, self.size, self.sha256, name)

    def close(self) -> None:
        if not self.closed and not self._published:
            with contextlib.suppress(OSError):
                self._discard()
        super().close()

    def _commit(self) -> None:
        self._target.close()

    def _discard(self) -> None:
        self._target.discard()
        # Otherwise s3fs would upload the partial file when it is garbage collected.
        self._target.closed = True


class _DiskDraft(Draft):
    def __init__(self, key: str, root: Path) -> None:
        self._published = True  # There is nothing to discard unless the file opens.
        self._path = root / key
        (root / "tmp").mkdir(parents=True, exist_ok=True)
        self._atomic = AtomicFile(self._path, draft=root / "tmp" / uuid4().hex)
        super().__init__(key, self._atomic.file)

    def _commit(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._atomic.commit()

    def _discard(self) -> None:
        self._atomic.close()


class Store:
    def __init__(self, url: str) -> None:
        if "://" in url and not url.startswith(("file://", "s3://")):
            raise SettingsError(f"PURIFY_STORAGE_URL must be a folder or s3://BUCKET/PREFIX: {url}")
        self._fs, root = filesystem_of(url)
        self._root: str = root.rstrip("/")
        self._on_disk = isinstance(self._fs, LocalFileSystem)

    def draft(self, key: str) -> Draft:
        if self._on_disk:
            return _DiskDraft(key, Path(self._root))
        return Draft(key, self._fs.open(self._path(key), "wb", block_size=_S3_BLOCK))

    def put(self, key: str, data: bytes) -> None:
        with self.draft(key) as draft:
            draft.write(data)
            draft.publish()

    def get(self, key: str) -> bytes:
        return cast(bytes, self._fs.cat_file(self._path(key)))

    def open(self, key: str) -> BinaryIO:
        if self._on_disk:
            return Path(self._path(key)).open("rb")
        return cast(BinaryIO, self._fs.open(self._path(key), "rb", block_size=_S3_BLOCK))

    def exists(self, key: str) -> bool:
        return bool(self._fs.exists(self._path(key)))

    def keys(self, folder: str = "") -> Iterator[str]:
        for path in self._fs.find(self._path(folder)):
            yield path.removeprefix(self._root + "/")

    def delete(self, key: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._fs.rm_file(self._path(key))

    def delete_folder(self, folder: str) -> None:
        """Delete the folder with all in it. `folder` may also name a single file."""
        if self._on_disk:
            path = Path(self._path(folder))
            with contextlib.suppress(FileNotFoundError):
                path.unlink() if path.is_file() else shutil.rmtree(path)
        else:
            # One by one, since `rm` would read a user's file name as a pattern.
            for key in self.keys(folder):
                self.delete(key)

    def delete_stale_drafts(self, seconds: float) -> None:
        """Remove what killed processes left half written. On S3 a lifecycle rule does this."""
        if self._on_disk:
            for path in Path(self._root, "tmp").glob("*"):
                # One file that cannot be removed must not stop the rest.
                with contextlib.suppress(OSError):
                    if path.stat().st_mtime < time.time() - seconds:
                        path.unlink()

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

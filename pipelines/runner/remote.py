"""Files behind a URL: on the web, or in a store. fsspec's backends raise errors of every kind."""

import errno
import glob
import io
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from purify.pipelines.core.errors import InputError, PurifyError, SettingsError, StoreAway
from purify.pipelines.streams.feed import Feed
from purify.pipelines.streams.filesystems import filesystem_of

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://")
WEB = ("http://", "https://")
_BLOCK_BYTES = 8 << 20
_VERSION_KEYS = ("ETag", "etag", "md5Hash", "generation", "blob_id", "LastModified", "mtime")


class RemoteFile(NamedTuple):
    url: str
    relative: str
    size: int | None
    stamp: str | None


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def without_secrets(url: str) -> str:
    """A signed URL or a password must not reach a message or an output."""
    url = re.sub(r"(?<=://)[^/@]*@", "", url, count=1)
    return url.partition("?")[0] if url.startswith(WEB) else url


def list_url(url: str, fixed_part: str) -> tuple[str | None, list[RemoteFile]]:
    """The folder, if the URL is a prefix or a glob, and the files."""
    if url.startswith(WEB):
        name = posixpath.basename(without_secrets(url).rstrip("/"))
        return None, [RemoteFile(url, name, None, None)]
    with _explained(url, InputError):
        filesystem, path = filesystem_of(url)
        if glob.has_magic(path) and not filesystem.exists(path):
            root, found = fixed_part, filesystem.glob(path, detail=True)
        elif (info := filesystem.info(path))["type"] == "directory":
            root, found = url, filesystem.find(path, detail=True)
        else:
            return None, [RemoteFile(url, posixpath.basename(path), info["size"], _stamp(info))]
        base = filesystem_of(root)[1].rstrip("/")
        files = []
        for key, info in sorted(found.items()):
            if info["type"] == "file" and not key.endswith("/"):
                relative = key.removeprefix(base).lstrip("/")
                address = f"{root.rstrip('/')}/{relative}"
                files.append(RemoteFile(address, relative, info["size"], _stamp(info)))
        return root, files


@contextmanager
def open_url(url: str) -> Iterator[BinaryIO]:
    if url.startswith(WEB):
        from purify.pipelines.runner.download import Download

        with closing(Download(url).chunks()) as chunks:
            yield cast(BinaryIO, _Reader(Feed(chunks), url))
        return
    with _explained(url, InputError):
        filesystem, path = filesystem_of(url)
        file = filesystem.open(path, "rb", block_size=_BLOCK_BYTES)
    with file:
        yield cast(BinaryIO, _Reader(file, url))


def stamp(url: str) -> str | None:
    with _explained(url, SettingsError):
        filesystem, path = filesystem_of(url)
        try:
            return _stamp(filesystem.info(path))
        except FileNotFoundError:
            return None


def stamps(prefix: str) -> dict[str, str]:
    """Of all that lies under a prefix of an S3 bucket, by URL. The bucket must exist."""
    with _explained(prefix, InputError):
        filesystem, path = filesystem_of(prefix)
        if not filesystem.exists(path.partition("/")[0]):
            raise FileNotFoundError
        found = filesystem.find(path, detail=True)
        return {f"s3://{key}": _stamp(info) for key, info in found.items()}


def upload(local_path: str, url: str) -> None:
    with _explained(url, SettingsError):
        filesystem, path = filesystem_of(url)
        if "s3" in filesystem.protocol:
            # s3fs's defaults would buffer 500 MB. On S3, `makedirs` would create a mistyped bucket.
            filesystem.put_file(local_path, path, chunksize=_BLOCK_BYTES, max_concurrency=4)
        else:
            filesystem.makedirs(posixpath.dirname(path), exist_ok=True)
            filesystem.put_file(local_path, path)


def remove(url: str) -> None:
    if stamp(url):
        with _explained(url, SettingsError):
            filesystem, path = filesystem_of(url)
            filesystem.rm_file(path)


class _Reader(io.RawIOBase):
    def __init__(self, file: Any, url: str) -> None:
        self._file = file
        self._url = url

    def read(self, size: int = -1) -> bytes:
        with _explained(self._url, InputError):
            data: bytes = self._file.read(size if size >= 0 else sys.maxsize)
            return data

    def seekable(self) -> bool:
        return not self._url.startswith(WEB) and bool(self._file.seekable())

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))


def _stamp(info: dict[str, Any]) -> str:
    version = next((info[key] for key in _VERSION_KEYS if key in info), None)
    # Some stores quote an ETag in a header and not in a listing.
    return f"{info['size']} {version}".replace('"', "")


@contextmanager
def _explained(url: str, kind: type[PurifyError]) -> Iterator[None]:
    try:
        yield
    except PurifyError:
        raise
    except Exception as error:
        # A message may quote the address, or another that it led to.
        cause = re.sub(r"\w+://[^\s'\"]+", lambda u: without_secrets(u[0]), _cause(error))
        is_away = _may_pass(error) and not url.startswith(WEB)
        raise (StoreAway if is_away else kind)(f"{without_secrets(url)}: {cause}") from None


def _may_pass(error: Exception) -> bool:
    if isinstance(error, OSError):
        is_refusal = isinstance(error, FileNotFoundError | PermissionError)
        return not is_refusal and error.errno != errno.EINVAL
    # Known by name, since importing them takes long.
    bases = {each.__name__ for each in type(error).__mro__}
    return bool(
        bases & {"ConnectionError", "HTTPClientError", "ClientError", "IncompleteReadError"}
    )


def _cause(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file, prefix or bucket"
    if isinstance(error, TimeoutError):
        return "the server stopped answering"
    return str(error) or type(error).__name__

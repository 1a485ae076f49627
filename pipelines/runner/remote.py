"""Files behind a URL, through fsspec. Its backends raise errors of every kind."""

import glob
import io
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from purify.pipelines.core.errors import InputError, PurifyError, SettingsError
from purify.pipelines.streams.filesystems import filesystem_of

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://")
_WEB = ("http://", "https://")
_CONNECT_SECONDS, _SILENT_SECONDS = 30, 300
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
    return url.partition("?")[0] if url.startswith(_WEB) else url


def list_url(url: str, fixed_part: str) -> tuple[str | None, list[RemoteFile]]:
    """The folder, if the URL is a prefix or a glob, and the files."""
    with _explained(url, InputError):
        filesystem, path = _filesystem(url)
        if url.startswith(_WEB):
            name = posixpath.basename(without_secrets(url))
            return None, [RemoteFile(url, name, None, None)]
        if glob.has_magic(path) and not filesystem.exists(path):
            root, found = fixed_part, filesystem.glob(path, detail=True)
        elif (info := filesystem.info(path))["type"] == "directory":
            root, found = url, filesystem.find(path, detail=True)
        else:
            return None, [RemoteFile(url, posixpath.basename(path), info["size"], _stamp(info))]
        base = _filesystem(root)[1].rstrip("/")
        files = []
        for key, info in sorted(found.items()):
            if info["type"] == "file" and not key.endswith("/"):
                relative = key.removeprefix(base).lstrip("/")
                address = f"{root.rstrip('/')}/{relative}"
                files.append(RemoteFile(address, relative, info["size"], _stamp(info)))
        return root, files


@contextmanager
def open_url(url: str) -> Iterator[BinaryIO]:
    with _explained(url, InputError):
        filesystem, path = _filesystem(url)
        # A web server need not serve ranges, so its reply is read as one stream.
        file = filesystem.open(path, "rb", block_size=0 if url.startswith(_WEB) else 8 << 20)
    with file:
        yield cast(BinaryIO, _Reader(file, url))


def stamp(url: str) -> str | None:
    with _explained(url, SettingsError):
        filesystem, path = _filesystem(url)
        filesystem.invalidate_cache(path)
        try:
            return _stamp(filesystem.info(path))
        except FileNotFoundError:
            return None


def upload(local_path: str, url: str) -> None:
    with _explained(url, SettingsError):
        filesystem, path = _filesystem(url)
        if "s3" not in filesystem.protocol:  # On S3 this would create a mistyped bucket.
            filesystem.makedirs(posixpath.dirname(path), exist_ok=True)
        filesystem.put_file(local_path, path)


def remove(url: str) -> None:
    if stamp(url):
        with _explained(url, SettingsError):
            filesystem, path = _filesystem(url)
            filesystem.rm_file(path)


class _Reader(io.RawIOBase):
    def __init__(self, file: Any, url: str) -> None:
        self._file = file
        self._url = url

    def read(self, size: int = -1) -> bytes:
        with _explained(self._url, InputError):
            data: bytes = self._file.read(size)
            return data

    def seekable(self) -> bool:
        return not self._url.startswith(_WEB) and bool(self._file.seekable())

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))


def _filesystem(url: str) -> tuple[Any, str]:
    return filesystem_of(url, **(_web_options() if url.startswith(_WEB) else {}))


def _web_options() -> dict[str, Any]:
    """By default aiohttp gives a whole download five minutes, and ignores the proxy variables."""
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    return {"client_kwargs": {"timeout": timeout, "trust_env": True}}


def _stamp(info: dict[str, Any]) -> str:
    version = next((info[key] for key in _VERSION_KEYS if key in info), None)
    return f"{info['size']} {version}"


@contextmanager
def _explained(url: str, kind: type[PurifyError]) -> Iterator[None]:
    try:
        yield
    except PurifyError:
        raise
    except Exception as error:
        # A message may quote the address, or another that it led to.
        cause = re.sub(r"\w+://[^\s'\"]+", lambda u: without_secrets(u[0]), _cause(error, url))
        raise kind(f"{without_secrets(url)}: {cause}") from None


def _cause(error: BaseException, url: str) -> str:
    if isinstance(error, FileNotFoundError):
        if not (error.__cause__ and url.startswith(_WEB)):
            return "no such file, prefix or bucket"
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return "the server stopped answering"
    return str(error) or type(error).__name__

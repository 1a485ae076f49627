"""Puts a download on disk or in a bucket, whole and verified, or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, BinaryIO, cast

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import InputError, ServiceError
from purify.pipelines.runner import remote

Place = Path | str
"""A string is a URL, such as `s3://BUCKET/KEY`."""


def place(given: str | os.PathLike[str]) -> Place:
    return given if isinstance(given, str) and remote.is_url(given) else Path(given)


def is_folder(target: Place) -> bool:
    if isinstance(target, Path):
        return target.is_dir()
    return target.endswith("/") or "/" not in target.partition("://")[2]


def inside(folder: Place, name: str) -> Place:
    """`name` comes from the service, which must not be able to choose another folder."""
    if isinstance(folder, str):
        if ".." not in name.split("/"):
            return f"{folder.rstrip('/')}/{name}"
    elif "\0" not in name and folder.resolve() in (folder / name).resolve().parents:
        return folder / name
    raise ServiceError(f"the name {name!r} leads outside {folder}")


@contextmanager
def verified(path: Place, sha256: str, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file to write, which becomes `path` if it has that digest at the end."""
    if isinstance(path, str):
        with NamedTemporaryFile() as copy:
            yield cast(BinaryIO, copy.file)
            _check(copy.file, path, sha256)
            remote.upload(copy.name, path)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            yield file
            _check(file, path, sha256)
            if not overwrite:
                path.touch(exist_ok=False)  # Fails if a file has taken the name meanwhile.
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _check(file: Any, path: Place, sha256: str) -> None:
    file.seek(0)
    if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
        raise ServiceError(f"{path}: the download does not match its checksum; try again")

"""Puts a download on disk whole and verified, or not at all."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import InputError, ServiceError


def inside(folder: Path, name: str) -> Path:
    """`name` comes from the service, which must not be able to choose another folder."""
    path = folder / name
    if "\0" in name or folder.resolve() not in path.resolve().parents:
        raise ServiceError(f"the name {name!r} leads outside {folder}")
    return path


@contextmanager
def verified(path: Path, sha256: str, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file to write, which becomes `path` if it has that digest at the end."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            yield file
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise ServiceError(f"{path}: the download does not match its checksum; try again")
            if not overwrite:
                path.touch(exist_ok=False)  # Fails if a file has taken the name meanwhile.
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None

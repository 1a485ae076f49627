"""Sends one file by HTTP or NPLT."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO
from uuid import uuid4

from purify.client.connection import Connection
from purify.client.nplt import Nplt
from purify.client.replies import Upload
from purify.pipelines.core.errors import InputError, ServiceError


def send_file(connection: Connection, path: Path, fields: dict[str, Any], transport: str) -> Upload:
    # With a key, sending again after a lost answer cannot make a second job.
    fields = {"idempotency_key": uuid4().hex} | fields
    if "\0" in str(path):
        raise InputError(f"{str(path)!r}: no file has a NUL in its name")
    send = _by_nplt if transport == "nplt" else _by_http
    try:
        with path.open("rb") as file:
            if file.seekable():
                with _unchanged(path, file):
                    return send(connection, file, as_text(path.name), fields)
            # A pipe has no length to announce, and cannot be read again for a second try.
            with TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                return send(connection, copy, as_text(path.name), fields)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ServiceError as error:
        raise ServiceError(f"{path}: {error}", error.status) from None


@contextmanager
def _unchanged(path: Path, file: BinaryIO) -> Iterator[None]:
    """A file that outgrows the length it was announced with breaks the protocol's library."""
    size = os.fstat(file.fileno()).st_size
    try:
        yield
    except Exception:
        if os.fstat(file.fileno()).st_size != size:
            raise InputError(f"{path}: it changed while it was being sent; upload a copy") from None
        raise


def as_text(name: str) -> str:
    """A file name that is not UTF-8 comes from the disk with lone surrogates in it."""
    return name.encode(errors="backslashreplace").decode()


def _by_http(connection: Connection, file: BinaryIO, name: str, fields: dict[str, Any]) -> Upload:
    form = {
        field: list(map(str, value if isinstance(value, list | tuple) else [value]))
        for field, value in fields.items()
    }
    headers = {"Idempotency-Key": form.pop("idempotency_key")[0]}
    files = {"file": (name, file, "application/octet-stream")}
    return Upload.from_json(
        connection.json("POST", "/api/files/upload", data=form, files=files, headers=headers)
    )


def _by_nplt(connection: Connection, file: BinaryIO, name: str, fields: dict[str, Any]) -> Upload:
    def whole() -> Upload:
        with closing(Nplt.to(connection)) as nplt:
            return nplt.upload(file, name, fields)

    return connection.patiently(whole)

"""Finds the files of a corpus on disk."""

import os
from pathlib import Path

from purify.pipelines.errors import InputError
from purify.pipelines.formats.names import is_hidden


def files_in(folder: Path) -> list[str]:
    """Their paths within `folder`. Hidden files are left out, as `purify clean` leaves them."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found: list[str] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not is_hidden(name)]
        within = Path(parent).relative_to(folder)
        found += ((within / name).as_posix() for name in names if not is_hidden(name))
    if not found:
        raise InputError(f"{folder}: the folder holds no files")
    return sorted(found)

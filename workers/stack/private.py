"""Files that hold secrets."""

import os
import secrets
import tempfile
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Replace `path` in one step, readable by its owner alone."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(descriptor)
    os.replace(draft, path)


def kept_password(path: Path) -> str:
    """The password in `path`, made on first use."""
    if not path.exists():
        write_private(path, secrets.token_hex(24))
    return path.read_text().strip()

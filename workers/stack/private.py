"""Files that hold secrets."""

import secrets
from pathlib import Path

from purify.pipelines.core.atomic import atomic_write


def write_private(path: Path, text: str) -> None:
    """Replace `path` in one step, readable by its owner alone."""
    with atomic_write(path, mode=0o600) as file:
        file.write(text.encode())


def kept_password(path: Path) -> str:
    """The password in `path`, made on first use."""
    if not path.exists():
        write_private(path, secrets.token_hex(24))
    return path.read_text().strip()

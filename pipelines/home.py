"""The folder where Purify keeps what outlives a run."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("PURIFY_HOME") or "~/.purify").expanduser().absolute()

"""The folder where Purify keeps what outlives a run."""

import json
import os
from pathlib import Path
from typing import Any

from purify.pipelines.core.errors import SettingsError


def home() -> Path:
    return Path(os.environ.get("PURIFY_HOME") or "~/.purify").expanduser().absolute()


def running_service() -> dict[str, Any]:
    """The addresses and the key that `purify up` left in the home folder, if it ever ran."""
    path = home() / "service.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise SettingsError(f"{path} cannot be read: {error}") from None

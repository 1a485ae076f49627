"""Purify: a corpus cleaner that only deletes lines.

The names in `__all__` are the public interface. The subpackages may change in any release.
"""

from purify.client import Client
from purify.pipelines.errors import (
    InputError,
    JudgeError,
    ModelError,
    Paused,
    PurifyError,
    ServiceError,
    SettingsError,
)
from purify.text import Result, aclean, clean

__all__ = [
    "Client",
    "InputError",
    "JudgeError",
    "ModelError",
    "Paused",
    "PurifyError",
    "Result",
    "ServiceError",
    "SettingsError",
    "aclean",
    "clean",
]

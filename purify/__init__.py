"""Purify: a corpus cleaner that only deletes lines.

The names in `__all__` are the public interface. The subpackages may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from purify.pipelines.core.errors import (
    InputError,
    JudgeError,
    ModelError,
    Paused,
    PurifyError,
    ServiceError,
    SettingsError,
)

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
    "aclean_many",
    "clean",
    "clean_file",
    "clean_many",
]

if TYPE_CHECKING:
    from purify.client import Client
    from purify.library.files import clean_file
    from purify.library.result import Result
    from purify.library.texts import aclean, aclean_many, clean, clean_many
else:
    # These are loaded on use, since the command and each of its processes start here too.
    _MODULES = {"Client": "client", "clean_file": "library.files", "Result": "library.result"}
    _MODULES |= dict.fromkeys(("aclean", "aclean_many", "clean", "clean_many"), "library.texts")

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'purify' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"purify.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

"""Keeps matrix products on one thread: more would round differently, and fight other processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController  # type: ignore[import-untyped]

_lock = threading.Lock()
_users = 0
_earlier: list[tuple[LibController, int]] = []


@cache
def _libraries() -> list[LibController]:
    import numpy  # noqa: F401  (only libraries that are loaded are found)

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(library: LibController, threads: int) -> None:
    # Newer releases ignore every thread but the one that last set a limit, until told to forget it.
    forget = getattr(library, "clear_controlling_thread", lambda force: None)
    forget(force=True)
    library.set_num_threads(threads)
    forget(force=True)


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last thread to leave gives it back."""
    global _users
    with _lock:
        if not _users:
            _earlier[:] = [(lib, lib.num_threads) for lib in _libraries() if lib.num_threads != 1]
            for library, _ in _earlier:
                _set_threads(library, 1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                for library, threads in _earlier:
                    _set_threads(library, threads)

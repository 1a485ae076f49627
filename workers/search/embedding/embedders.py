"""The process's one embedder, which loads behind its callers and never keeps them long."""

import logging
import threading
import time
from functools import cache
from pathlib import Path

from purify.pipelines.core.home import home
from purify.workers.search.embedding.base import Embedder, Loading, NoVectors
from purify.workers.search.settings import SearchSettings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 60


def embedder(settings: SearchSettings, *, wait: float | None) -> Embedder:
    """Raises NoVectors if there is none, or none yet after `wait` seconds."""
    if not settings.wants_vectors:
        raise NoVectors("PURIFY_EMBEDDING_MODEL is none")
    with _finding:
        loader = _loader(settings, home() / "models")
    return loader.get(wait)


class _Loader:
    def __init__(self, settings: SearchSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started_at = 0.0
        self._loaded: Embedder | None = None
        self._failure: tuple[float, str] | None = None

    def get(self, wait: float | None) -> Embedder:
        with self._lock:
            stale = self._failure and time.monotonic() - self._failure[0] > _RETRY_SECONDS
            if self._thread is None or (stale and not self._thread.is_alive()):
                self._started_at = time.monotonic()
                self._thread = threading.Thread(target=self._load, name="embedder", daemon=True)
                self._thread.start()
        # Loading takes a moment, and is waited for. A download is not waited for again and again.
        left = None if wait is None else self._started_at + wait - time.monotonic()
        self._thread.join(left)
        if self._loaded:
            return self._loaded
        if failure := self._failure:
            raise NoVectors(failure[1])
        raise Loading(f"the model {self._settings.embedding_model} is still being loaded")

    def _load(self) -> None:
        name = self._settings.embedding_model
        try:
            if self._settings.embedding_url:
                from purify.workers.search.embedding.endpoint import EndpointEmbedder

                self._loaded = EndpointEmbedder(self._settings)
            else:
                from purify.workers.search.embedding.download import converted
                from purify.workers.search.embedding.local_model import LocalModel

                self._loaded = LocalModel(name, converted(name, self._folder))
            self._failure = None
        except Exception as error:  # The model's libraries raise plain exceptions.
            reason = f"the model {name} cannot be had ({error})"
            if not self._failure:
                log.warning("%s; search goes by name and keyword", reason)
            self._failure = time.monotonic(), reason


_finding = threading.Lock()
_loader = cache(_Loader)

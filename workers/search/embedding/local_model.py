"""A sentence model on one thread of this machine, without torch."""

import json
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from purify.workers.search.embedding.base import NoVectors, Vectors

_NICENESS = 10
_MOST_WINDOWS = 4


class LocalModel:
    batch_size = 8

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder
        usage = json.loads((folder / "usage.json").read_bytes())
        self.revision: str | None = usage.get("revision")
        self._first_token: bool = usage["first_token"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(usage["tokens"])
        self._encoders: dict[bool, Any] = {}
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
        encoder = self._encoder(urgent)
        return np.stack([self._vector(encoder, text) for text in texts])

    def _vector(self, encoder: Any, text: str) -> Vectors:
        """A text that is too long is read in windows, so that its end counts too."""
        head = self.tokenizer.encode(text)
        states = []
        # One at a time: on one thread a batch is no quicker, and it would be padded.
        for window in [head, *head.overflowing][:_MOST_WINDOWS]:
            (rows,) = np.array(encoder.forward_batch([window.ids]).last_hidden_state)
            states.append(rows[:1] if self._first_token else rows)
        mean: Vectors = np.concatenate(states).mean(axis=0)
        return mean

    def _encoder(self, urgent: bool) -> Any:
        with self._lock:
            if urgent not in self._encoders:
                with ThreadPoolExecutor(1) as thread:
                    self._encoders[urgent] = thread.submit(self._start, urgent).result()
            return self._encoders[urgent]

    def _start(self, urgent: bool) -> Any:
        # On Linux, priority is a thread's own, and the encoder's thread inherits this one's.
        if not urgent and sys.platform == "linux":
            os.nice(_NICENESS)
        try:
            return ctranslate2.Encoder(str(self._folder), inter_threads=1, intra_threads=1)
        except (RuntimeError, ValueError, MemoryError):
            raise NoVectors(
                f"the model does not load: delete {self._folder.name} from the home folder's models"
            ) from None

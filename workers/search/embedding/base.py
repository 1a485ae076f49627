"""What an embedder is, and why there may be none."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.core.errors import PurifyError

Vectors = NDArray[np.float32]


class NoVectors(PurifyError):
    """Why there are no vectors now. Search by name and keyword goes on without them."""


class Loading(NoVectors):
    """The model is on its way."""


class EmbedderBusy(NoVectors):
    """The endpoint failed in a way that may soon pass."""


class Embedder(Protocol):
    name: str
    revision: str | None
    """The commit that it was downloaded at, if that is known."""
    batch_size: int

    def embed(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
        """A row for each text. Someone is waiting for what is `urgent`. Raises NoVectors."""

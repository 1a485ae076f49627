"""The page model that ships, which `python -m training.built_in` makes."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS
from purify.pipelines.judges.builtin.pages.forward.binding import CompiledNetwork
from purify.pipelines.judges.builtin.pages.network import Weights

BUILT_IN = Path(__file__).with_name("model.npz")


@dataclass(frozen=True, eq=False)
class Model:
    networks: Sequence[Weights]
    """The first judges. Only a model that teaches another in training has more."""
    vocabulary: Ints
    """The bucket of each row of the embeddings, after the first."""
    digest: str = ""

    @cached_property
    def compiled(self) -> CompiledNetwork:
        return CompiledNetwork(self.networks[0], rows_of(self.vocabulary))


def rows_of(vocabulary: Ints) -> Ints:
    """Each bucket's row of the embeddings."""
    rows = np.zeros(1 << BUCKET_BITS, np.uint16)
    rows[vocabulary] = np.arange(1, len(vocabulary) + 1)
    return rows


@cache
def load_model(path: Path = BUILT_IN) -> Model:
    data, networks = path.read_bytes(), defaultdict[str, dict[str, Floats]](dict)
    with np.load(io.BytesIO(data)) as arrays:
        for member in arrays:
            if member.startswith("weights"):
                network, name = member.split("/")
                networks[network][name] = arrays[member].astype(np.float32)
        digest = hashlib.sha256(data).hexdigest()[:16]
        return Model(list(networks.values()), arrays["vocabulary"], digest)

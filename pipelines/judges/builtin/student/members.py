"""The arrays in a student's file, each checked as it is read. A user may bring any file."""

import io
import json
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.arrays import Ints
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS
from purify.pipelines.judges.builtin.student.keys import Sites
from purify.pipelines.judges.builtin.student.rounds import Adapter, Cues

MOST_BYTES = 64 << 20


class Members:
    """Raises KeyError for what is missing, and ValueError for what is damaged."""

    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError("it is too large")
            self.arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        self.data, self.header = data, json.loads(self.arrays["header"].tobytes())

    def get(self, name: str, kind: type[np.generic], *shape: int) -> NDArray[Any]:
        """With no `shape`, it is a list of any length."""
        array = self.arrays[name]
        fits = array.shape == shape if shape else array.ndim == 1
        if not (fits and array.dtype == kind and np.isfinite(array).all()):
            raise ValueError(f"its {name} array is damaged")
        return array

    def indexes(self, name: str, limit: int = 1 << BUCKET_BITS, *shape: int) -> Ints:
        array = self.get(name, np.int32, *shape)
        if ((array < 0) | (array >= limit)).any():
            raise ValueError(f"its {name} array is damaged")
        return array

    def cues(self, folder: str, guarded: object) -> Cues:
        return Cues(
            self.indexes(f"{folder}dropping"), self.indexes(f"{folder}keeping"), bool(guarded)
        )

    def adapter(self, folder: str) -> Adapter | None:
        folder += "adapter/"
        if f"{folder}keys" not in self.arrays:
            return None
        keys, landmarks = (self.get(folder + name, np.uint64) for name in ("keys", "landmarks"))
        sites = Sites(landmarks, self.indexes(f"{folder}owners", len(landmarks), len(landmarks)))
        return Adapter(keys, self.get(f"{folder}weights", np.float32, len(keys)), sites)

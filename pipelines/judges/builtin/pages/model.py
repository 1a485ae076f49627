"""A trained model, and its file: numpy arrays and one JSON header, never a pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import InputError
from purify.pipelines.judges.builtin.arrays import Flags, Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import SCRIPTS, Features
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS
from purify.pipelines.judges.builtin.pages.forward import binding
from purify.pipelines.judges.builtin.pages.network import (
    ARCHITECTURES,
    FORMAT,
    Weights,
    shapes,
    to_chances,
)
from purify.pipelines.judges.builtin.student.adapter import Adapter

BUILT_IN = Path(__file__).with_name("model.npz")
MAX_WORDS = 65_535
_MAX_BYTES = 64 << 20


def rows_of(vocabulary: Ints) -> Ints:
    """Each bucket's row of the embeddings."""
    rows = np.zeros(1 << BUCKET_BITS, np.uint16)
    rows[vocabulary] = np.arange(1, len(vocabulary) + 1)
    return rows


def _none() -> Ints:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Model:
    networks: Sequence[Weights]
    """Trained apart, so they err on different lines. The later ones are asked only in doubt."""
    vocabulary: Ints
    """The bucket of each row of the embeddings, after the first."""
    scripts: Ints
    """The scripts that it was trained on. From format 3, that is all of them."""
    dropping: Ints = field(default_factory=_none)
    """A student's buckets that condemn a line, whatever the network says."""
    keeping: Ints = field(default_factory=_none)
    criteria: str | None = None
    taught: bool = False
    """Marks the students of formats 1 and 2, which have their own threshold and adjustments."""
    adapter: Adapter | None = None
    guarded: bool = True
    """Whether code, logs and tables are kept without asking the network."""
    format: int = FORMAT
    digest: str = ""

    @cached_property
    def row_of(self) -> Ints:
        return rows_of(self.vocabulary)

    @cached_property
    def knows_script(self) -> Flags:
        return np.isin(np.arange(SCRIPTS), self.scripts)

    @cached_property
    def _ensemble(self) -> binding.Ensemble:
        return binding.Ensemble(self.networks, self.row_of, ARCHITECTURES[self.format])

    @cached_property
    def _cues(self) -> Ints:
        cues = np.zeros(1 << BUCKET_BITS, np.uint8)
        cues[self.keeping], cues[self.dropping] = 1, 2
        return cues

    @property
    def has_cues(self) -> bool:
        return bool(len(self.dropping) or len(self.keeping))

    def cues(self, features: Features) -> Ints:
        """For each row: 2 if a word condemns it, else 1 if a word saves it, else 0."""
        return np.maximum.reduceat(self._cues.take(features.grams).ravel(), 2 * features.starts)

    def chances(self, features: Features) -> Floats:
        """How likely each row is to be junk."""
        chances = self._ensemble.chances(features)
        if self.has_cues:
            cues = self.cues(features)
            chances[cues == 1], chances[cues == 2] = to_chances(np.array([-4, 4], np.float32))
        return chances

    def save(self, path: Path) -> None:
        header = {"format": self.format, "criteria": self.criteria, "taught": self.taught}
        header |= {"guarded": self.guarded, "networks": len(self.networks)}
        arrays = {
            _member(number, name): array.astype(np.float16)
            for number, weights in enumerate(self.networks)
            for name, array in weights.items()
        }
        arrays |= {name: getattr(self, name).astype(np.int32) for name in _LISTS}
        arrays |= self.adapter.to_arrays() if self.adapter else {}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        try:
            with atomic_write(path) as file:
                np.savez_compressed(file, allow_pickle=False, **arrays)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _member(network: int, name: str) -> str:
    return f"weights{network or ''}/{name}"


_LISTS = {"vocabulary": 1 << BUCKET_BITS, "scripts": SCRIPTS}
_LISTS |= {"dropping": 1 << BUCKET_BITS, "keeping": 1 << BUCKET_BITS}


def load_model(student: str | None = None) -> Model:
    """The built-in model, or a student. Each is read once a process, unless its file changes."""
    if student is None:
        return _load(BUILT_IN, 0, 0)
    try:
        path = Path(student).absolute()
        status = path.stat()
        return _load(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"{student}: cannot read the student: {error.strerror}") from error


@lru_cache(maxsize=8)
def _load(path: Path, _changed: int, size: int) -> Model:
    try:
        if size > _MAX_BYTES:
            raise ValueError("it is too large")
        return _parse(path.read_bytes())
    except (ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    except (zipfile.BadZipFile, zlib.error):
        cause = "it is damaged, or another kind of file"
    raise InputError(f"{path}: not a student that `purify train` wrote: {cause}")


def _parse(data: bytes) -> Model:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError("it is too large")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
            for name in archive.namelist()
        }
    header = json.loads(arrays["header"].tobytes())
    if header["format"] not in ARCHITECTURES:
        raise ValueError(
            f"it has format {header['format']}, and this release reads up to {FORMAT};"
            " upgrade Purify, or train it again"
        )
    for name, limit in _LISTS.items():
        values = arrays[name]
        if values.dtype != np.int32 or values.ndim != 1 or ((values < 0) | (values >= limit)).any():
            raise ValueError(f"its {name} list is damaged")
    wanted = shapes(min(len(arrays["vocabulary"]), MAX_WORDS), ARCHITECTURES[header["format"]])
    networks = []
    for number in range(max(1, header.get("networks", 1))):
        weights = {name: arrays[_member(number, name)].astype(np.float32) for name in wanted}
        for name, shape in wanted.items():
            if weights[name].shape != shape or not np.isfinite(weights[name]).all():
                raise ValueError(f"its {name} weights are damaged")
        networks.append(weights)
    return Model(
        networks,
        **{name: arrays[name] for name in _LISTS},
        criteria=None if header["criteria"] is None else str(header["criteria"]),
        taught=bool(header["taught"]),
        adapter=Adapter.from_arrays(arrays) if "adapter/keys" in arrays else None,
        guarded=bool(header.get("guarded", True)),
        format=header["format"],
        digest=hashlib.sha256(data).hexdigest()[:16],
    )

"""A student's file: a zip of numpy arrays with a JSON header, and never a pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import InputError
from purify.pipelines.judges.builtin.sites.template import ENTRY
from purify.pipelines.judges.builtin.student import old_formats
from purify.pipelines.judges.builtin.student.head import UNITS, Head
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.judges.builtin.student.members import MOST_BYTES, Members
from purify.pipelines.judges.builtin.student.rounds import Round
from purify.pipelines.judges.builtin.student.taught_sites import TaughtSites

FORMAT = 4


def to_bytes(student: Student) -> bytes:
    arrays: dict[str, Any] = {}
    rounds = []
    for number, each in enumerate(student.rounds):
        cues, head, adapter = each.cues, each.head, each.adapter
        rounds.append({"guarded": cues.guarded, "features": head.names if head else None})
        own: dict[str, Any] = {"dropping": cues.dropping, "keeping": cues.keeping}
        if head:
            own |= {f"head/{each.name}": getattr(head, each.name) for each in fields(head)[1:]}
        if each.sites:
            templates = each.sites.templates
            own["sites/sizes"] = np.array(list(map(len, templates)), np.int32)
            own["sites/entries"] = np.concatenate(templates).view(np.uint8)
        if adapter:
            own |= {"adapter/keys": adapter.keys, "adapter/weights": adapter.weights}
            own |= {f"adapter/{name}": array for name, array in vars(adapter.sites).items()}
        arrays |= {f"round{number}/{name}": array for name, array in own.items()}
    if student.old_model:
        arrays["old"] = np.frombuffer(student.old_model.file, np.uint8)
    header = {"format": FORMAT, "criteria": student.criteria, "rounds": rounds}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def from_bytes(data: bytes, name: str = "the student") -> Student:
    try:
        return _parse(Members(data))
    except (ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    except (zipfile.BadZipFile, zlib.error):
        cause = "it is damaged, or another kind of file"
    raise InputError(f"{name}: not a student that `purify train` wrote: {cause}")


def save_student(student: Student, path: Path) -> None:
    try:
        with atomic_write(path) as file:
            file.write(to_bytes(student))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def load_student(path: str) -> Student:
    """Each is read once a process, unless its file changes."""
    try:
        status = (file := Path(path).absolute()).stat()
        return _load(file, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"{path}: cannot read the student: {error.strerror}") from error


@lru_cache(maxsize=8)
def _load(path: Path, _changed: int, size: int) -> Student:
    if size > MOST_BYTES:
        raise InputError(f"{path}: not a student that `purify train` wrote: it is too large")
    return from_bytes(path.read_bytes(), str(path))


def _parse(members: Members) -> Student:
    header = members.header
    if header["format"] in old_formats.FORMATS:
        rounds, old_model = old_formats.rounds_of(members), old_formats.model_of(members)
    elif header["format"] == FORMAT:
        rounds = tuple(_round(members, f"round{n}/", x) for n, x in enumerate(header["rounds"]))
        old = members.arrays.get("old")
        old_model = None if old is None else old_formats.model_of(Members(old.tobytes()))
    else:
        raise ValueError(
            f"it has format {header['format']}, and this release reads up to {FORMAT};"
            " upgrade Purify, or train it again"
        )
    criteria = None if header["criteria"] is None else str(header["criteria"])
    return Student(criteria, rounds, old_model, hashlib.sha256(members.data).hexdigest()[:16])


def _round(members: Members, folder: str, header: dict[str, Any]) -> Round:
    head = None
    if names := tuple(map(str, header["features"] or ())):
        vocabulary = members.get(f"{folder}head/vocabulary", np.uint64)
        shapes = {"means": [len(names)], "weights": [2, UNITS, len(names)], "bias": [UNITS]}
        shapes |= {"out": [UNITS], "embeddings": [len(vocabulary), UNITS]}
        layers = {x: members.get(f"{folder}head/{x}", np.float32, *y) for x, y in shapes.items()}
        head = Head(names, vocabulary=vocabulary, **layers)
    sites = None
    if f"{folder}sites/sizes" in members.arrays:
        sizes = members.indexes(f"{folder}sites/sizes")
        entries = members.get(f"{folder}sites/entries", np.uint8, int(sizes.sum()) * ENTRY.itemsize)
        if not (len(sizes) and sizes.all()):
            raise ValueError("its sites are damaged")
        sites = TaughtSites(np.split(entries.view(ENTRY), sizes.cumsum()[:-1]))
    return Round(members.cues(folder, header["guarded"]), head, sites, members.adapter(folder))

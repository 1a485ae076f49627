"""Draws a few files of a corpus, and reads a few pieces of each."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import fmean
from typing import NamedTuple, Protocol

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError, StoreAway
from purify.pipelines.core.outcome import Failure
from purify.pipelines.pieces import CorpusOptions, Piece, read_documents
from purify.pipelines.sampling.reservoir import Reservoir, by_size

FILES = 48
"""The most that are opened, unless each is one document, as pages are."""
READ_BYTES = 1 << 30
"""Shared by those files. What lies further into a larger one is taken to be like its start."""
_PARSED_BYTES = 8 << 20

Parse = Callable[[Piece, CorpusOptions], list[Document | Failure]]


class Quota(NamedTuple):
    """What is wanted of one file."""

    pieces: int
    read_bytes: float
    parsed_bytes: float
    """More pieces are taken while they fit in this, as an archive's may be tiny."""
    random: Random


@dataclass
class Reading:
    """What was drawn from one file."""

    pieces: list[tuple[list[Document], float]] = field(default_factory=list)
    """The documents of each, and the chance that it had."""
    failures: list[Failure] = field(default_factory=list)
    share: float = 1.0
    """How much of the file they were drawn from."""


class Group(NamedTuple):
    """The documents of one piece."""

    documents: list[Document]
    file: int
    file_chance: float
    chance: float
    share: float

    @property
    def scale(self) -> float:
        """How many like it the corpus is taken to hold."""
        return 1 / (self.file_chance * self.chance * self.share)


@dataclass
class Sample:
    readings: dict[int, Reading]
    """By the file's index."""
    chances: dict[int, float]

    @property
    def groups(self) -> list[Group]:
        return [
            Group(documents, file, self.chances[file], chance, reading.share)
            for file, reading in sorted(self.readings.items())
            for documents, chance in reading.pieces
        ]

    @property
    def documents(self) -> list[Document]:
        return [document for group in self.groups for document in group.documents]

    @property
    def failures(self) -> list[Failure]:
        return [failure for reading in self.readings.values() for failure in reading.failures]

    @property
    def share(self) -> float:
        """The share of the corpus's documents that was read."""
        in_all = sum(len(group.documents) * group.scale for group in self.groups)
        return len(self.documents) / in_all if in_all else 1


class File(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int | None: ...

    def pieces(self, options: CorpusOptions) -> Iterator[Piece]: ...


@dataclass(frozen=True)
class Prepared:
    """A file whose pieces get what a run adds to them before they are judged."""

    file: File
    prepare: Callable[[Iterator[Piece]], Iterator[Piece]]

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size(self) -> int | None:
        return self.file.size

    def pieces(self, options: CorpusOptions) -> Iterator[Piece]:
        return self.prepare(self.file.pieces(options))


def sample_files(
    files: Sequence[File],
    options: CorpusOptions,
    size: int,
    *,
    seed: int = 0,
    read_bytes: int = READ_BYTES,
    parse: Parse = read_documents,
) -> Sample:
    usual = fmean([file.size for file in files if file.size is not None] or [1])
    return sample_with(
        lambda index, quota: read_file(files[index], options, quota, parse),
        [usual if file.size is None else file.size for file in files],
        size,
        seed=seed,
        read_bytes=read_bytes,
    )


def sample_with(
    read: Callable[[int, Quota], Reading],
    sizes: Sequence[float],
    size: int,
    *,
    seed: int = 0,
    read_bytes: int = READ_BYTES,
) -> Sample:
    """With `size` documents or more, if so few files hold them. It is the same every time."""
    sample, number = Sample({}, {}), min(size, FILES)
    while True:
        sample.chances = by_size(sizes, number, Random(seed))
        for index, share in shares(sizes, sample.chances).items():
            if index not in sample.readings:
                quota = quota_of(share, size, read_bytes, Random(f"{seed} {index}"))
                sample.readings[index] = read(index, quota)
        found = sum(document.size > 0 for document in sample.documents)
        are_shards = len(sample.documents) >= 2 * number
        if found >= size or number >= len(sizes) or (are_shards and number == FILES):
            return sample
        more = math.ceil(number * min(size / max(found, 1), 10))
        number = min(more, FILES) if are_shards and number < FILES else more


def shares(sizes: Sequence[float], chances: dict[int, float]) -> dict[int, float]:
    """How much of the corpus each drawn file stands for."""
    stands_for = {index: (sizes[index] + 1) / chance for index, chance in chances.items()}
    whole = sum(stands_for.values())
    return {index: size / whole for index, size in stands_for.items()}


def quota_of(share: float, size: int, read_bytes: float, random: Random) -> Quota:
    return Quota(math.ceil(share * size), share * read_bytes, share * _PARSED_BYTES, random)


def read_file(
    file: File, options: CorpusOptions, quota: Quota, parse: Parse = read_documents
) -> Reading:
    """Pieces are drawn before they are parsed, so that little of a large file is."""
    reservoir = Reservoir[Piece](quota.pieces, quota.random, quota.parsed_bytes)
    reading, position, count = Reading(), 0, 0
    try:
        for piece in file.pieces(options):
            # Parquet gives many pieces at one position, so stop only once the position has moved
            # on.
            if piece.position > position >= max(quota.read_bytes, 1) and not piece.header["last"]:
                # The reader is a piece ahead of the one that it hands on.
                reading.share = min(position * count / (count + 1) / (file.size or position), 1)
                break
            reservoir.add(piece, len(piece.payload) + 1)
            position, count = piece.position, count + 1
    except StoreAway:
        raise  # Leaving out the files that could not be fetched would bias the sample.
    except InputError as error:
        reason = str(error).removeprefix(f"{file.name}: ")
        return Reading(failures=[Failure(name=file.name, reason=reason)])
    for piece, chance in reservoir.drawn():
        found = parse(piece, options)
        reading.pieces.append(([each for each in found if isinstance(each, Document)], chance))
        reading.failures += (each for each in found if isinstance(each, Failure))
    return reading

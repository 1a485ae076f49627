"""Gives each piece what was learnt of its pages' sites, so that any worker can judge it alone.

A file is read once. Its pieces wait until a stretch of pages has been seen, and the sites of that
stretch are then learnt. A file that is one page takes its site from the folder that it lies in.
"""

import io
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from purify.pipelines.core.errors import InputError, StoreAway
from purify.pipelines.core.site import STRETCH_BYTES, STRETCH_PAGES, Site
from purify.pipelines.formats.piece import Piece
from purify.pipelines.formats.registry import rows_of
from purify.pipelines.judges.builtin.sites.grouping import by_folder, by_host
from purify.pipelines.judges.builtin.sites.learning import Observation, Sites, learn_site, observe
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable
from purify.pipelines.streams.names import PAGE_FORMATS, may_be_page

Observer = Callable[[list[Piece]], Iterable[bytes]]
"""Runs `observe_piece` on each piece, in a process that a bad page can safely crash."""
_KEPT_SITES = 32


def observe_piece(piece: Piece, options: CorpusOptions, kind: str | None) -> bytes:
    """Observe the rows in the header's `sample`.

    One that cannot be read is reported when cleaned.
    """
    rows, found = rows_of(piece, options), []
    for index in piece.header["sample"]:
        if index in range(*piece.header.get("only", [len(rows)])):
            with suppress(Unreadable, InputError):
                if (record := rows.read(index)) and (seen := observe(record.document, kind)):
                    found.append(pickle.dumps((index, seen)))
    return b"".join(found)


def with_sites(
    pieces: Iterable[Piece], options: CorpusOptions, observer: Observer
) -> Iterator[Piece]:
    """One stretch is handed on while the next is read, so that the workers are never idle."""
    stretch, ready, sites = _Stretch(), deque[Piece](), Sites()
    try:
        for piece in pieces:
            stretch.add(piece, options)
            if stretch.is_full or not stretch.pages:
                ready += stretch.learnt(sites, observer)
                stretch = _Stretch()
            yield from (ready.popleft() for _ in range(min(len(ready), 2)))
    except InputError:
        yield from chain(ready, stretch.learnt(sites, observer))
        raise
    yield from chain(ready, stretch.learnt(sites, observer))


class _Stretch:
    def __init__(self) -> None:
        self._pieces: list[Piece] = []
        self._size = 0
        self.pages: list[tuple[int, int]] = []
        """Each page's piece and row."""
        self._addresses: list[str | None] = []
        self._paths: list[str | None] = []

    @property
    def is_full(self) -> bool:
        return (
            self._size >= STRETCH_BYTES or max(len(self.pages), len(self._pieces)) >= STRETCH_PAGES
        )

    def add(self, piece: Piece, options: CorpusOptions) -> None:
        header, number = piece.header, len(self._pieces)
        self._pieces.append(piece)
        self._size += len(piece.payload)
        if "row" in header and "refusal" not in header:
            addresses = rows_of(piece, options).addresses()
            self.pages += [(number, index) for index in addresses]
            self._addresses += addresses.values()
            self._paths += [None] * len(addresses)
        elif _is_one_page(piece) and may_be_page(header["name"], len(piece.payload)):
            self.pages.append((number, 0))
            self._addresses.append(None)
            self._paths.append(header["name"])

    def learnt(self, sites: Sites, observer: Observer) -> list[Piece]:
        if not (groups := [*by_host(self._addresses, sites.known), *by_folder(self._paths)]):
            return self._pieces
        rows: dict[int, dict[Site, list[int]]] = defaultdict(lambda: defaultdict(list))
        for site, group in sites.of_stretch(groups, partial(self._observe, observer)):
            for number, index in map(self.pages.__getitem__, group.members):
                rows[number][site].append(index)
        return [_with(one, rows[n]) if n in rows else one for n, one in enumerate(self._pieces)]

    def _observe(self, observer: Observer, wanted: list[int]) -> dict[int, Observation]:
        rows: dict[int, dict[int, int]] = defaultdict(dict)
        for page in wanted:
            number, index = self.pages[page]
            rows[number][index] = page
        answers = observer([_sampled(self._pieces[n], list(own)) for n, own in rows.items()])
        pairs = zip(rows.values(), map(_observations, answers), strict=True)
        return {own[index]: seen for own, found in pairs for index, seen in found}


class Folders:
    """The sites of many files that are each one page. Each is learnt when it is first needed."""

    def __init__(
        self,
        files: Sequence[tuple[str, int | None]],
        read: Callable[[int], Iterator[Piece]],
    ) -> None:
        """`files` has each one's path and size, and `read` gives the pieces of one of them."""
        paths = [path if may_be_page(path, size) else None for path, size in files]
        self._groups = list(by_folder(paths))
        self._group_of = {file: n for n, each in enumerate(self._groups) for file in each.members}
        self._read = read
        self._learnt: dict[int, Site | None] = {}

    def with_site(self, file: int, pieces: Iterable[Piece], observer: Observer) -> Iterator[Piece]:
        for piece in pieces:
            is_member = file in self._group_of and _is_one_page(piece)
            site = self._site(self._group_of[file], observer) if is_member else None
            yield _with(piece, {site: [0]}) if site else piece

    def _site(self, number: int, observer: Observer) -> Site | None:
        learnt = self._learnt
        site = learnt[number] if number in learnt else self._learn(number, observer)
        # A new dictionary, since the threads of a worker share this one.
        self._learnt = dict(list(learnt.items())[-_KEPT_SITES:]) | {number: site}
        return site

    def _learn(self, number: int, observer: Observer) -> Site | None:
        group, pieces = self._groups[number], list[Piece]()
        for file in group.sample:
            try:
                pieces += filter(_is_one_page, islice(self._read(file), 1))
            except StoreAway:
                # Skipping the page would make the output depend on when the store was reachable.
                raise
            except InputError:
                pass  # It is reported when it is cleaned.
        answers = observer([_sampled(piece, [0]) for piece in pieces])
        return learn_site(group, [x for data in answers for _, x in _observations(data)])


def _is_one_page(piece: Piece) -> bool:
    header = piece.header
    return header.get("format") in PAGE_FORMATS and not header.keys() & {"section", "refusal"}


def _with(piece: Piece, rows: Mapping[Site, list[int]]) -> Piece:
    return replace(piece, header=piece.header | {"sites": [(*x, own) for x, own in rows.items()]})


def _sampled(piece: Piece, rows: list[int]) -> Piece:
    return replace(piece, header=piece.header | {"sample": rows})


def _observations(data: bytes) -> Iterator[tuple[int, Observation]]:
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield pickle.load(stream)

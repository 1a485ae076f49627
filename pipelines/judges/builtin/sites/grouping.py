"""Tells which pages are of one site, and which of them to learn it from. No page is read."""

import heapq
import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

LEAST_PAGES, SAMPLE_PAGES = 4, 32
_FOLDER_PAGES = 10
_HTML = re.compile(r"\.x?html?(\.\w+)?$", re.IGNORECASE)
_HOST = re.compile(r"\s*https?://(?:[^/?#@]*@)?(?:www\.)?([^/?#]+)", re.IGNORECASE)


class Group(NamedTuple):
    name: str
    members: list[int]
    sample: list[int]
    """Both are indexes of what was grouped. A folder's sample draws on its subfolders too."""

    @property
    def is_host(self) -> bool:
        return not self.name.endswith("/")


def by_host(addresses: Sequence[str | None], known: Container[str] = ()) -> Iterator[Group]:
    """Those with enough pages to learn from, and those that are `known` already."""
    hosts: dict[str, list[int]] = defaultdict(list)
    for index, address in enumerate(addresses):
        if address and (found := _HOST.match(address)):
            hosts[found[1].lower()].append(index)
    for host, members in hosts.items():
        if len(members) >= LEAST_PAGES or host in known:
            yield Group(host, members, _sample(members, addresses, 0))


def by_folder(paths: Sequence[str | None]) -> Iterator[Group]:
    """Group HTML and other files apart, since a manual's pages and their sources are two sites."""
    kinds = [path and bool(_HTML.search(path)) for path in paths]
    for is_html in filter(kinds.__contains__, (True, False)):
        own = zip(paths, kinds, strict=True)
        yield from _by_folder([path if kind is is_html else None for path, kind in own])


def _by_folder(paths: Sequence[str | None]) -> Iterator[Group]:
    """A page's site is the nearest folder with enough pages, or else the one that has them all."""
    beneath: dict[str, list[int]] = defaultdict(list)
    for index, path in enumerate(paths):
        for folder in _folders(path) if path else ():
            beneath[folder].append(index)
    least = max(LEAST_PAGES, min(_FOLDER_PAGES, len(beneath[""])))
    sites: dict[str, list[int]] = defaultdict(list)
    for index in beneath[""] if len(beneath[""]) >= least else ():
        folders = _folders(paths[index] or "")
        sites[next(each for each in folders if len(beneath[each]) >= least)].append(index)
    for folder, members in sites.items():
        yield Group(folder or "./", members, _sample(beneath[folder], paths, len(folder)))


def _folders(path: str) -> Iterator[str]:
    end = len(path)
    while end >= 0:
        end = path.rfind("/", 0, end)
        yield path[: end + 1]


def _sample(members: list[int], names: Sequence[str | None], prefix: int) -> list[int]:
    """By a hash of the names, so that neither their order nor a new page changes much."""

    def rank(index: int) -> tuple[int, str]:
        name = (names[index] or "")[prefix:]
        return zlib.crc32(name.encode(errors="replace")), name

    return heapq.nsmallest(SAMPLE_PAGES, members, key=rank)

"""Fetches a token's file by any transport."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import BinaryIO

from purify.client import addresses, rdt, saving
from purify.client.addresses import Unavailable
from purify.client.connection import Connection
from purify.client.nplt import Nplt
from purify.pipelines.core.errors import ServiceError

log = logging.getLogger("purify")

Progress = Callable[[int, int], object]
"""Called with the bytes that have arrived, and those of the whole file."""


@dataclass(frozen=True)
class Offer:
    token: str
    size: int
    sha256: str


def fetch(
    connection: Connection,
    offer: Offer,
    target: saving.Place,
    transport: str,
    progress: Progress | None = None,
    *,
    or_http: bool = False,
    overwrite: bool = True,
) -> str:
    """Returns the transport that delivered. RDT falls back on NPLT, and from there on HTTP."""

    def by(receive: Callable[[Connection, Offer, "_Sink"], None]) -> None:
        with saving.verified(target, offer.sha256, overwrite=overwrite) as file:
            receive(connection, offer, _Sink(file, offer.size, progress))

    if transport == "rdt":
        try:
            by(_by_rdt)
            return "rdt"
        except ServiceError as error:
            log.warning("RDT failed, so trying NPLT: %s", error)
    if transport != "http":
        try:
            by(_by_nplt)
            return "nplt"
        except Unavailable as error:
            if not (or_http or transport == "rdt"):
                raise
            log.warning("NPLT failed, so trying HTTP: %s", error)
    by(_by_http)
    return "http"


class _Sink:
    def __init__(self, file: BinaryIO, size: int, progress: Progress | None) -> None:
        self.written = 0
        self._file, self._size, self._progress = file, size, progress

    def write(self, data: bytes) -> None:
        self.written += self._file.write(data)
        if self._progress:
            self._progress(self.written, self._size)

    def empty(self) -> None:
        self.written = self._file.truncate(self._file.seek(0))


def _by_rdt(connection: Connection, offer: Offer, sink: _Sink) -> None:
    address = addresses.find(connection, "rdt")
    rdt.receive(address.host, address.port, offer.token, offer.size, sink.write)


def _by_nplt(connection: Connection, offer: Offer, sink: _Sink) -> None:
    def whole() -> None:
        sink.empty()
        with closing(Nplt.to(connection)) as nplt:
            nplt.download(offer.token, offer.size, sink.write)

    connection.patiently(whole)


def _by_http(connection: Connection, offer: Offer, sink: _Sink) -> None:
    """After a break it goes on from where it was."""

    def rest() -> None:
        headers = {"If-Match": f'"{offer.sha256}"'}
        if sink.written:
            headers["Range"] = f"bytes={sink.written}-"
        path = f"/api/files/download/{offer.token}"
        with connection.http.stream("GET", path, headers=headers) as response:
            for data in connection.check(response).iter_bytes():
                sink.write(data)

    connection.patiently(rest)

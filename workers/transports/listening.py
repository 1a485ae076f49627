"""Opens the transports' ports, and serves them for as long as an API process runs."""

import errno
import ipaddress
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI

from purify.pipelines.core.errors import SettingsError
from purify.workers.service import Service
from purify.workers.transports.endpoints import Endpoint, Transports
from purify.workers.transports.nplt_server import NpltServer
from purify.workers.transports.rdt_server import RdtServer
from purify.workers.transports.settings import TransportSettings

log = logging.getLogger(__name__)

USUAL_PORTS = {"nplt": 9999, "rdt": 9998}


@dataclass(frozen=True)
class Wanted:
    host: str
    port: int | None = None
    """None is the usual port, or any free one if that is taken."""


def attach(app: FastAPI, service: Service, nplt: Wanted | None, rdt: Wanted | None) -> None:
    """The ports are bound now, so that a taken one is a plain error before anything is served."""
    settings = TransportSettings.read()
    tls = settings.tls() if nplt else None
    tcp, nplt_at = _open("nplt", nplt, tls=tls is not None) if nplt else (None, None)
    udp, rdt_at = _open("rdt", rdt, tls=False) if rdt else (None, None)
    transports = Transports(nplt_at, rdt_at)
    app.state.endpoints, app.state.transports = transports, transports.ports
    rest_of_app = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[Any]:
        async with rest_of_app(app) as state, AsyncExitStack() as running:
            if tcp:
                most = settings.max_nplt_connections
                await running.enter_async_context(
                    NpltServer(service, tcp, transports, most_connections=most, tls=tls)
                )
            if udp:
                running.enter_context(udp)
                await running.enter_async_context(
                    RdtServer(service, udp, most_transfers=settings.max_rdt_transfers)
                )
            yield state

    app.router.lifespan_context = lifespan


def _open(name: str, wanted: Wanted, *, tls: bool) -> tuple[socket.socket, Endpoint]:
    kind = socket.SOCK_DGRAM if name == "rdt" else socket.SOCK_STREAM
    port = USUAL_PORTS[name] if wanted.port is None else wanted.port
    try:
        try:
            bound = _bind(kind, wanted.host, port)
        except OSError as error:
            if wanted.port is not None or error.errno != errno.EADDRINUSE:
                raise
            bound = _bind(kind, wanted.host, 0)
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"{name.upper()} cannot listen on port {port} of {wanted.host} "
            f"({getattr(error, 'strerror', error)}): "
            f"choose another --{name}-port or --{name}-host, or pass --no-{name}"
        ) from None
    host, port = bound.getsockname()[:2]
    address = ipaddress.ip_address(host)
    log.info(f"{name.upper()} listens", extra={"fields": {"host": host, "port": port, "tls": tls}})
    if not (address.is_loopback or tls):
        log.warning(f"{name.upper()} is open beyond this machine, and is not encrypted")
    return bound, Endpoint(None if address.is_unspecified else wanted.host, port, tls)


def _bind(kind: socket.SocketKind, host: str, port: int) -> socket.socket:
    family, _, _, _, address = socket.getaddrinfo(host, port, type=kind)[0]
    bound = socket.socket(family, kind)
    try:
        if kind is socket.SOCK_STREAM:
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
        if kind is socket.SOCK_STREAM:
            bound.listen()  # Until it listens, another process could bind the same port.
    except OSError:
        bound.close()
        raise
    return bound

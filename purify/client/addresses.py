"""Where the service's NPLT and RDT are reached from this machine."""

from dataclasses import dataclass

from purify.client.connection import Connection
from purify.pipelines.core.errors import ServiceError
from purify.pipelines.core.hosts import is_loopback


class Unavailable(ServiceError):
    """The transport cannot be used from here, though another may."""


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool = False


def find(connection: Connection, transport: str) -> Address:
    """Asked each time, since a restarted service may have other ports."""
    name, url = transport.upper(), connection.http.base_url
    if not (told := connection.json("GET", "/api/transports").get(transport)):
        raise Unavailable(f"{name} is turned off at {connection.url}")
    host = told["host"] or url.host
    # Else the key or token would go to whatever has that port on this machine.
    if is_loopback(host) and not is_loopback(url.host):
        raise Unavailable(
            f"{name} at {connection.url} listens only on that machine's loopback: "
            f"its operator can open it with --{transport}-host"
        )
    if transport == "nplt" and url.scheme == "https" and not (told["tls"] or is_loopback(host)):
        raise Unavailable(
            f"NPLT at {connection.url} has no TLS, and would show the API key that HTTPS hides: "
            "its operator can set PURIFY_NPLT_CERTIFICATE"
        )
    return Address(host, told["port"], told["tls"])

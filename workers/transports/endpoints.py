"""Which transports an API process runs, and where."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Endpoint:
    host: str | None
    """None if it listens on every address: use the host that HTTP was reached on."""
    port: int
    tls: bool = False


@dataclass(frozen=True)
class Transports:
    """None means that the transport is off."""

    nplt: Endpoint | None = None
    rdt: Endpoint | None = None

    @property
    def ports(self) -> dict[str, int]:
        """Of those that run, by name."""
        return {name: endpoint.port for name, endpoint in vars(self).items() if endpoint}

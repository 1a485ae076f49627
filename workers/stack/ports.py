"""Ports on loopback."""

import random
import socket

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family)


def is_free(port: int) -> bool:
    try:
        listen(LOOPBACK, port).close()
    except OSError:
        return False
    return True


def free_port(preferred: int | None = None) -> int:
    """`preferred` if it is free, else another.

    It lies below the range of outgoing connections, one of which could otherwise take it while
    its server restarts.
    """
    if preferred and is_free(preferred):
        return preferred
    ports = random.SystemRandom().sample(range(15000, 32000), 200)
    return next(port for port in ports if is_free(port))

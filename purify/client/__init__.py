"""The service's Python client."""

from purify.client.client import Client

__all__ = ["Client"]

"""Saves the files that the assistant offers."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

from purify.cli.terminal.following import plain
from purify.cli.terminal.transfer_bar import transfer_bar
from purify.client.connection import Connection
from purify.client.fetching import Offer, fetch
from purify.pipelines.core.hosts import is_loopback


def save(connection: Connection, event: dict[str, Any], folder: Path) -> str:
    """Returns a line that tells of it."""
    target = free_path(folder, event["filename"])
    offer = Offer(event["token"], event["size"], event["sha256"])
    mode, url = event["transport_mode"], connection.http.base_url
    # Behind a proxy that does not say so, the service takes every client for a local one.
    is_local = url.scheme == "http" and is_loopback(url.host)
    if mode == "rdt" and event.get("is_auto", True) and not is_local:
        mode = "http"
    with transfer_bar(target.name) as progress:
        used = fetch(connection, offer, target, mode, progress, or_http=True, overwrite=False)
    return f"Saved {target} ({offer.size:,} bytes, by {used.upper()})"


def free_path(folder: Path, offered: str) -> Path:
    """A new file directly in `folder`. Never a hidden one, which a shell or tool might obey."""
    name = plain(re.split(r"[/\\]", offered)[-1]).replace("\n", "_")
    name = f"_{name}" if name.startswith(".") else name or "download"
    stem, dot, ending = name.partition(".")
    numbered = (f"{stem}_{number}{dot}{ending}" for number in itertools.count(2))
    paths = (folder / each for each in itertools.chain([name], numbered))
    return next(path for path in paths if not os.path.lexists(path))

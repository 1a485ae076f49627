"""Fetches conda packages: `conda.py CHANNEL PREFIX DOWNLOADS PACKAGE...`.

A script, so that Ctrl-C ends it at once and its threads and memory do not stay with the caller.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.networking import Client, RetryMiddleware

_SOLVE_SECONDS = 300
_INSTALL_SECONDS = 1800


async def fetch(channel: str, prefix: Path, downloads: Path, packages: list[str]) -> None:
    client = Client([RetryMiddleware()])
    async with asyncio.timeout(_SOLVE_SECONDS):
        records = await rattler.solve(
            [channel],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    async with asyncio.timeout(_INSTALL_SECONDS):
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", client=client, show_progress=False
        )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(fetch(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]))
    except Exception as error:
        print(str(error) or "the download timed out", file=sys.stderr, flush=True)
        status = 1
    # Rattler's threads can crash an interpreter that is shutting down.
    os._exit(status)

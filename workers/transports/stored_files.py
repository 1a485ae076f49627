"""Reads a stored file for either transport."""

from typing import BinaryIO

from purify.db.store import Stored
from purify.workers.transports.threads import BLOCK, blocking


async def next_block(stream: BinaryIO, file: Stored) -> bytes:
    """A whole block or the file's end. A file that has shrunk must not leave its peer waiting."""
    wanted = min(BLOCK, file.size - stream.tell())
    block = await blocking(stream.read, wanted)
    if len(block) < wanted:
        raise OSError(f"{file.key} is shorter than its record says")
    return block

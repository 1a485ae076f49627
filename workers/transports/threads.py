"""Keeps the database and the file store off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager
from functools import partial
from typing import BinaryIO, ParamSpec, TypeVar

from purify.db.store import Stored

P = ParamSpec("P")
T = TypeVar("T")

BLOCK = 1 << 20
"""How much of a file is moved in one call."""

# Apart from the threads of HTTP, so that a crowd at these entry points cannot take those.
_threads = ThreadPoolExecutor(8, thread_name_prefix="transports")


async def blocking(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """When cancelled it first waits for the call, whose file may be closed next."""
    running = asyncio.wrap_future(_threads.submit(partial(call, *args, **kwargs)))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(asyncio.shield(running), return_exceptions=True)
        raise


@asynccontextmanager
async def opened(open_it: Callable[[], AbstractContextManager[T]]) -> AsyncIterator[T]:
    exits = ExitStack()
    try:
        yield await blocking(lambda: exits.enter_context(open_it()))
    finally:
        await blocking(exits.close)


async def next_block(stream: BinaryIO, file: Stored) -> bytes:
    """A whole block or the file's end. A file that has shrunk must not leave its peer waiting."""
    wanted = min(BLOCK, file.size - stream.tell())
    block = await blocking(stream.read, wanted)
    if len(block) < wanted:
        raise OSError(f"{file.key} is shorter than its record says")
    return block

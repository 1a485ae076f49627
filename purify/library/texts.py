"""Cleans one text, or a stream of them."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import chain
from typing import Any, Literal, cast, overload

from purify.library.arguments import read_options, takes_options
from purify.library.result import Result
from purify.library.single import clean_one
from purify.library.sources import Text
from purify.library.stream import Stream
from purify.pipelines.core.errors import PurifyError
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.model import Options

Texts = Iterable[Text] | AsyncIterable[Text]
Chosen = tuple[Options, JudgeSettings]


@takes_options
def clean(
    text: Text, criteria: str | None = None, model: str | None = None, **options: Any
) -> Result:
    """Delete the junk lines of a text, of its bytes, of a file given as a Path, or of a record.

    The options are the flags of `purify clean`, as in `html=True` or `keep=[r"^Source:"]`.
    """
    return clean_one(text, {"criteria": criteria, "model": model, **options})


@takes_options
async def aclean(
    text: Text, criteria: str | None = None, model: str | None = None, **options: Any
) -> Result:
    """As `clean`. The work is done in another thread, so the caller's loop goes on."""
    chosen = await asyncio.to_thread(read_options, criteria=criteria, model=model, **options)
    (result,) = [each async for each in _aresults([text], chosen, many=False)]
    return cast(Result, result)


@overload
def clean_many(
    texts: Iterable[Text],
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: Literal[False] = False,
    **options: Any,
) -> Iterator[Result]: ...
@overload
def clean_many(
    texts: Iterable[Text],
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: bool,
    **options: Any,
) -> Iterator[Result | PurifyError]: ...
@takes_options
def clean_many(
    texts: Iterable[Text],
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: bool = False,
    **options: Any,
) -> Iterator[Result | PurifyError]:
    """A result for each text, in order. Texts are read only as far ahead as keeps the judge busy.

    A text that cannot be read or gets no verdict raises its error; with `return_exceptions`, the
    error takes the place of its result, and the rest go on.
    """
    _check_many(texts)
    chosen = read_options(criteria=criteria, model=model, **options)
    return _results(texts, chosen, return_exceptions=return_exceptions)


@overload
def aclean_many(
    texts: Texts,
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: Literal[False] = False,
    **options: Any,
) -> AsyncIterator[Result]: ...
@overload
def aclean_many(
    texts: Texts,
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: bool,
    **options: Any,
) -> AsyncIterator[Result | PurifyError]: ...
@takes_options
def aclean_many(
    texts: Texts,
    criteria: str | None = None,
    model: str | None = None,
    *,
    return_exceptions: bool = False,
    **options: Any,
) -> AsyncIterator[Result | PurifyError]:
    """As `clean_many`, for `async for`. `texts` may be asynchronous too."""
    _check_many(texts)
    chosen = read_options(criteria=criteria, model=model, **options)
    return _aresults(texts, chosen, many=True, return_exceptions=return_exceptions)


def _check_many(texts: object) -> None:
    if isinstance(texts, str | bytes | bytearray | Mapping):
        raise TypeError(f"give many texts, not one {type(texts).__name__}: or use purify.clean")


def _results(
    texts: Iterable[Text], chosen: Chosen, *, return_exceptions: bool
) -> Iterator[Result | PurifyError]:
    with closing(Stream(*chosen, many=True)) as stream:
        for to_end in chain((False for text in texts if stream.add(text)), [True]):
            stream.flush()
            while batches := stream.awaited(to_end=to_end):
                if not batches[0].done():
                    wait(batches, return_when=FIRST_COMPLETED)
                yield from stream.take(return_exceptions=return_exceptions)


async def _aresults(
    texts: Texts, chosen: Chosen, *, many: bool, return_exceptions: bool = False
) -> AsyncIterator[Result | PurifyError]:
    async def turns() -> AsyncIterator[bool]:
        if isinstance(texts, AsyncIterable):
            async for text in texts:
                if stream.add(text):
                    yield False
        else:
            for _ in filter(stream.add, texts):
                yield False
        yield True

    stream = await asyncio.to_thread(Stream, *chosen, many=many)
    # One thread, so that after a cancel the stream is not closed in the middle of a flush.
    thread = ThreadPoolExecutor(1)
    try:
        async for to_end in turns():
            await asyncio.wrap_future(thread.submit(stream.flush))
            while batches := stream.awaited(to_end=to_end):
                await _first_of(batches)
                for result in stream.take(return_exceptions=return_exceptions):
                    yield result
    finally:
        closed = thread.submit(stream.close)
        thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closed))


async def _first_of(futures: list[Future[Any]]) -> None:
    """`asyncio.wrap_future` would copy each failure to a future that nobody asks for it."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: Future[Any]) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(done.set)

    for future in futures:
        future.add_done_callback(wake)
    await done.wait()

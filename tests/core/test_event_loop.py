import asyncio
import io
import threading
from concurrent.futures import ThreadPoolExecutor

from purify.pipelines.core import event_loop
from purify.pipelines.pieces import CorpusOptions, clean_pieces, cleaning, split
from tests.support.marker_judge import MarkerJudge


class Large:
    shown = 0

    def __repr__(self):
        self.shown += 1
        return "large"


async def give(value):
    return value


def test_a_result_comes_back_unshown_with_or_without_a_running_loop():
    large = Large()

    async def notebook():
        assert event_loop.run(give(large)) is large

    assert event_loop.run(give(large)) is large
    asyncio.run(notebook())
    assert large.shown == 0


def test_closing_cancels_the_work_before_the_last_call():
    events, loop = [], event_loop.EventLoop()

    async def wait():
        try:
            await asyncio.Event().wait()
        finally:
            events.append("cancelled")

    async def last():
        events.append("last")

    loop.submit(wait())
    loop.run(give(None))
    loop.close(last)
    assert events == ["cancelled", "last"]


def test_pieces_are_parsed_and_rendered_off_the_loop(monkeypatch):
    threads = []

    def noting(function):
        return lambda *args: threads.append(threading.current_thread()) or function(*args)

    for name in ("__init__", "finish"):
        monkeypatch.setattr(cleaning.OpenPiece, name, noting(getattr(cleaning.OpenPiece, name)))
    options = CorpusOptions()
    pieces = list(split(io.BytesIO(b'{"text": "a\\nJUNK"}\n'), "a.jsonl", options))
    with ThreadPoolExecutor(1) as executor:
        [done] = event_loop.run(clean_pieces(pieces, MarkerJudge(), options, executor=executor))
    assert done.data == b'{"text": "a\\n"}\n'
    assert len(threads) == 2
    assert threading.current_thread() not in threads

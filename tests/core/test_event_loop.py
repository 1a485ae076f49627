import asyncio
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing

import pytest

import purify
from purify.pipelines.core.event_loop import EventLoop, while_waiting
from purify.pipelines.runner.engines import AsyncEngine
from tests.support.marker_judge import MarkerJudge


class Hanging(MarkerJudge):
    def __init__(self):
        self.loop, self.events = EventLoop(), []

    def judge(self, documents):
        return self.loop.run(self._hang(documents))

    def close(self):
        self.loop.close(self._last)

    async def _hang(self, name):
        self.events.append(name)
        try:
            await asyncio.Event().wait()
        finally:
            self.events.append("cancelled")

    async def _last(self):
        self.events.append("last")


def test_closing_cancels_the_work_before_the_last_call_and_refuses_more():
    judge, sent = Hanging(), threading.Event()

    def ask():
        with while_waiting(sent.set):
            judge.judge("asked")

    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(ask)
        sent.wait()
        judge.close()
        assert isinstance(call.exception(), CancelledError)
    assert judge.events == ["asked", "cancelled", "last"]
    with pytest.raises(CancelledError):
        judge.judge("late")


def test_a_poll_that_raises_cancels_the_call():
    def poll():
        if judge.events:
            raise KeyError

    judge = Hanging()
    with closing(judge):
        with while_waiting(poll), pytest.raises(KeyError):
            judge.judge("asked")
        judge.loop.run(asyncio.sleep(0.01))
        assert judge.events == ["asked", "cancelled"]


def test_batches_wait_side_by_side_and_reach_the_model_in_order():
    judge = Hanging()
    with closing(AsyncEngine(judge, 1 << 20)) as engine:
        for number in range(40):
            engine.submit(lambda batch, judge: judge.judge(batch), number)
    assert judge.events == [*range(40), *["cancelled"] * 40, "last"]


def test_the_built_in_judge_starts_no_thread(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")
    assert purify.clean("A story.\n").text == "A story.\n"

import asyncio

import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.judges.llm.live import sender
from purify.pipelines.judges.llm.provider_batch import asking, queue
from purify.pipelines.options.llm import LlmSettings


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(asking, "QUEUE_FULL_SECONDS", 0.01)
    monkeypatch.setattr(queue, "GATHER_SECONDS", 0.01)
    monkeypatch.setattr(queue, "FIRST_POLL", 0.01)


@pytest.fixture
def with_judge(model_server):
    """Runs `work(judge)` with a new judge on the stand-in server."""

    def run(work, criteria=None, **settings):
        async def main():
            chosen = LlmSettings(**{"model": "stand-in", "base_url": model_server.url} | settings)
            judge = LlmJudge(chosen, criteria=criteria)
            try:
                return await work(judge)
            finally:
                await judge.aclose()

        return asyncio.run(main())

    return run


@pytest.fixture
def ask(with_judge):
    """The verdicts on some texts."""

    def run(*texts, **settings):
        return with_judge(
            lambda judge: judge.ajudge([Document(text) for text in texts]), **settings
        )

    return run

"""A run in this process that shows nothing, for callers that are programs."""

from collections.abc import Sequence
from typing import Any

from purify.pipelines.formats.options import corpus_options
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.plan import make_plan
from purify.pipelines.runner.run import Run
from purify.pipelines.runner.work import Work


def run_quietly(
    source: str, output: str, options: Options, settings: JudgeSettings, *, sync: bool = False
) -> tuple[Run, list[str]]:
    """The finished run, and the messages of its first failures."""
    plan, failures = make_plan([source], output, corpus_options(options)), _Failures()
    run = Run(
        plan=plan,
        work=Work(settings=settings, options=plan.options),
        judge=make_judge(settings),
        watcher=failures,
        jobs=1,
        drop_repeated=options.drop_repeated,
        sync=sync,
    )
    run.execute()
    return run, failures.first


class _Failures:
    """Watches a run for its first failures alone."""

    def __init__(self) -> None:
        self.first: list[str] = []

    def failure(self, message: str) -> None:
        self.first = [*self.first, message][:3]

    def stage(self, name: str, total: int | None) -> None: ...

    def advance(self, size: int, documents: int = 0, *, earlier: bool = False) -> None: ...

    def diff(self, place: str, lines: Sequence[Any]) -> None: ...

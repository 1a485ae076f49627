"""A run in this process that shows nothing, for callers that are programs."""

from collections.abc import Callable, Sequence
from typing import Any

from purify.pipelines.formats.options import corpus_options
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.plan import make_plan
from purify.pipelines.runner.run import Run
from purify.pipelines.runner.work import Work
from purify.pipelines.stats.excerpt import Line

_CHANGES = 1000


def run_quietly(
    source: str,
    output: str,
    options: Options,
    settings: JudgeSettings,
    *,
    sync: bool = False,
    on_progress: Callable[[float], None] = lambda _share: None,
    changes: list[Line] | None = None,
) -> tuple[Run, list[str]]:
    """The finished run, and the messages of its first failures.

    `on_progress` is called often, also while a model is waited for. It may raise to stop the run.
    `changes` is filled with the first lines that `--diff` would show.
    """
    plan, failures = (
        make_plan([source], output, corpus_options(options)),
        _Watcher(on_progress, changes),
    )
    run = Run(
        plan=plan,
        work=Work(settings=settings, options=plan.options, diff=changes is not None),
        judge=make_judge(settings),
        watcher=failures,
        jobs=1,
        drop_repeated=options.drop_repeated,
        sync=sync,
    )
    run.execute()
    return run, failures.first


class _Watcher:
    """Watches a run for its first failures and its progress."""

    def __init__(self, on_progress: Callable[[float], None], changes: list[Line] | None) -> None:
        self._changes = changes
        self._on_progress, self._done, self._total = on_progress, 0, 0
        self.first: list[str] = []

    def failure(self, message: str) -> None:
        self.first = [*self.first, message][:3]

    def stage(self, name: str, total: int | None) -> None:
        self._done, self._total = 0, total or 0
        self._on_progress(0)

    def advance(self, size: int, documents: int = 0, *, earlier: bool = False) -> None:
        self._done += size
        self._on_progress(min(self._done / self._total, 1) if self._total else 0)

    def diff(self, place: str, lines: Sequence[Any]) -> None:
        if self._changes is not None:
            self._changes += map(Line._make, lines[: _CHANGES - len(self._changes)])

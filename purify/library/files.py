"""Cleans files, as `purify clean` does."""

import os
import warnings
from typing import Any

from purify.library.arguments import errors_in_keywords, in_keywords, read_options, takes_options
from purify.pipelines.core.errors import InputError
from purify.pipelines.stats.counts import WARNING, describe_counts

StrPath = str | os.PathLike[str]


@takes_options
def clean_file(
    source: StrPath,
    output: StrPath,
    criteria: str | None = None,
    model: str | None = None,
    *,
    sync: bool = False,
    **options: Any,
) -> dict[str, int]:
    """Clean a file, folder, glob or URL into `output`, in this process. Returns the run's counts.

    If some documents fail, the rest are written, and an InputError then names the failures.
    `sync` removes from an output folder what Purify wrote there for inputs that are gone.
    """
    from purify.pipelines.runner.quiet import run_quietly

    chosen, settings = read_options(criteria=criteria, model=model, **options)
    with errors_in_keywords():
        run, failures = run_quietly(
            os.fspath(source), os.fspath(output), chosen, settings, sync=sync
        )
    if warning := describe_counts(run.stats.totals).get(WARNING):
        warnings.warn(in_keywords(warning), stacklevel=2)
    if failures:
        listed = run.plan.failed_list
        where = (
            [f"All failures are listed in {listed}"] if listed and os.path.exists(listed) else []
        )
        raise InputError("\n".join([*map(in_keywords, failures), *where]))
    return dict(run.stats.totals)

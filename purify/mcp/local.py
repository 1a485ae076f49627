"""The folders of this machine that the server was given, and purifying in them with no service."""

import os
from collections.abc import Sequence
from pathlib import Path

from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.quiet import run_quietly
from purify.pipelines.streams.names import output_name, unused_name
from purify.workers.assistant.tools.base import ToolResult
from purify.workers.assistant.tools.cleaning import purified
from purify.workers.assistant.workspace.paths import confined
from purify.workers.jobs.views import Counts
from purify.workers.storage.names import labelled


def find(folders: Sequence[Path], path: str) -> Path | None:
    """The file at `path`, if it lies in one of the folders."""
    if "\0" in path or ".." in Path(path).parts:
        return None
    found = (confined(folder, os.path.expanduser(path)) for folder in folders)
    return next((each for each in found if each and os.path.isfile(each)), None)


def unused(folder: Path, name: str) -> Path:
    return folder / unused_name(name, set(os.listdir(folder)))


def purify(source: Path, criteria: str | None, llm: LlmSettings) -> ToolResult:
    """As `purify clean`, into a new file beside the source."""
    options = Options(criteria=(criteria or "").strip() or None)
    name = output_name(source.name, corpus_options(options))
    target = unused(source.parent, labelled(name, "purified"))
    run, failures = run_quietly(str(source), str(target), options, options.judge_settings(llm=llm))
    totals = run.stats.totals
    if failures and not totals["documents_out"]:
        raise InputError(failures[0])
    counts = Counts(**run.stats.job_counts())
    notes = [f"The failures are listed in {run.plan.failed_list}"] if failures else []
    with target.open("rb") as output:
        return purified(source.name, str(target), counts, notes + failures, output)

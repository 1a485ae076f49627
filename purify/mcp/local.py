"""The folders of this machine that the server was given, and purifying in them with no service."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from purify.pipelines.core.errors import InputError
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.quiet import run_quietly
from purify.pipelines.stats.excerpt import Line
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


def copy_of(folder: Path, name: str, sha256: str) -> Path | None:
    """The first file with these bytes among `name` and its numbered forms."""
    taken: set[str] = set()
    while os.path.lexists(path := folder / unused_name(name, taken)):
        if path.is_file() and not path.is_symlink() and _digest(path) == sha256:
            return path
        taken.add(path.name)
    return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def purify(
    source: Path, options: Options, llm: LlmSettings, on_progress: Callable[[float], None]
) -> ToolResult:
    """As `purify clean`, into a new file beside the source, unless that would be a second copy."""
    changes: list[Line] = []
    name = labelled(output_name(source.name, corpus_options(options)), "purified")
    target, settings = unused(source.parent, name), options.judge_settings(llm=llm)
    run, failures = run_quietly(
        str(source), str(target), options, settings, on_progress=on_progress, changes=changes
    )
    totals = run.stats.totals
    if failures and not totals["documents_out"]:
        raise InputError(failures[0])
    counts = Counts(**run.stats.job_counts())
    listed = Path(run.plan.failed_list or "") if failures else None
    if (first := copy_of(source.parent, name, _digest(target))) and first != target:
        target.unlink()
        if listed:
            listed = listed.replace(listed.with_name(listed.name.replace(target.name, first.name)))
        target = first
    notes = [f"The failures are listed in {listed}"] if listed else []
    plain = options.plain_criteria
    with target.open("rb") as output:
        return purified(
            source.name,
            str(target),
            counts,
            notes + failures,
            output,
            changes=changes,
            understood=plain.meaning if plain else None,
        )

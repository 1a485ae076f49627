"""A folder on its way to the service and back, with the files and names of `purify clean`."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from purify.client.replies import Job
from purify.client.sending import as_text
from purify.pipelines.core.errors import InputError, ServiceError

if TYPE_CHECKING:
    from purify.pipelines.runner.sources import Source

AT_ONCE = 4


def files_in(folder: str, settings: Mapping[str, Any]) -> list["Source"]:
    from purify.pipelines.options.model import Options
    from purify.pipelines.runner.sources import list_input
    from purify.pipelines.streams.filters import FileFilter

    chosen = Options(**{name: settings.get(name) for name in FileFilter._fields})  # type: ignore[arg-type]
    listing = list_input(folder, FileFilter(chosen.include, chosen.exclude))
    first = listing.sources[0]
    if not listing.is_folder or (first.error and first.path == folder):
        raise InputError(f"{folder}: {first.error or 'not a folder'}")
    return listing.sources


def send_all(files: Sequence["Source"], send: Callable[[Path, str], None]) -> None:
    """A file that cannot be read, or is too large, is named after the others have gone."""

    def problem_with(file: "Source") -> str | None:
        if file.error:
            return f"{file.name}: {file.error}"
        try:
            send(Path(file.path), as_text(file.relative))
        except InputError as error:
            return str(error)
        except ServiceError as error:
            if error.status != 413:
                raise
            return str(error)
        return None

    with ThreadPoolExecutor(AT_ONCE) as threads:
        problems = [problem for problem in threads.map(problem_with, files) if problem]
    if problems:
        raise InputError("\n".join(problems))


def saved_as(job: Job, variant: str) -> str:
    if variant == "purified":
        return job.output_path
    return job.path + (".deletions.jsonl" if variant == "deletions" else "")

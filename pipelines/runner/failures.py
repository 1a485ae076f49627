"""The list of failures, which several runs into one folder keep together."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from purify.pipelines.core.outcome import Failure
from purify.pipelines.runner.output import Output, Taken, output_stamp, remove
from purify.pipelines.runner.plan import Plan, is_device
from purify.pipelines.runner.remote import is_url
from purify.pipelines.runner.sources import Source


def list_failures(plan: Plan, ended: int, lines: Iterable[bytes] | None) -> None:
    """`lines` are the failures of the first `ended` targets, and replace those listed for them."""
    path = plan.failed_list
    if not path or not ended or all(each.error for each in plan.sources):
        return
    if lines is None and (is_device(path) or not output_stamp(path)):
        return
    # What was listed beside an output file is of no use once that file has been replaced.
    is_own = plan.targets[0].path == plan.output and _full(path).startswith(
        f"{_full(plan.output or '')}."
    )
    done = [source for target in plan.targets[:ended] for source in target.sources]
    with closing(_locked(path)) as output:
        others = [] if is_own or is_device(path) else list(_of_other_inputs(path, done))
        if not others and lines is None:
            remove(path)
            return
        output.stream.writelines(others)
        output.stream.writelines(lines or ())
        output.commit()


def _locked(path: str) -> Output:
    """Waits for another run that is writing the list."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

    is_taken, stop = retry_if_exception_type(Taken), stop_after_delay(60)
    return Retrying(retry=is_taken, stop=stop, wait=wait_fixed(0.1), reraise=True)(Output, path)


def _of_other_inputs(path: str, done: Sequence[Source]) -> Iterator[bytes]:
    if not output_stamp(path):
        return
    names = {_full(source.name) for source in done}
    folders = {os.path.dirname(name) for name in names if not is_url(name)}
    with Source(path, path, "").open() as stream:
        listed = b"".join(iter(lambda: stream.read(1 << 20), b""))
    for line in listed.splitlines(keepends=True):
        try:
            name = _full(Failure.from_json_line(line).name)
        except (ValueError, TypeError, LookupError, AttributeError):
            continue  # --failed names a file that held something else.
        is_gone = os.path.dirname(name) in folders and not os.path.lexists(name)
        if not is_gone and names.isdisjoint(_with_containers(name)):
            yield line


def _with_containers(name: str) -> list[str]:
    """A member of an archive is named `archive/member`."""
    return [name, *(name[:at] for at, character in enumerate(name) if character == "/")]


def _full(name: str) -> str:
    return name if is_url(name) else os.path.abspath(name)

"""Shows jobs and batches in a terminal, and waits for them."""

import json
import re
import sys
from dataclasses import asdict

import click

from purify.cli.terminal.summary import describe_changes
from purify.client import Client
from purify.client.client import follow
from purify.client.replies import Batch, Job
from purify.pipelines.core.errors import ServiceError
from purify.pipelines.core.money import in_dollars
from purify.pipelines.options.model import OPTIONS
from purify.pipelines.stats.counts import WARNING, describe_counts


def find(client: Client, some_id: str) -> Job | Batch:
    """What the id names: a job, a batch, or a file's newest job."""
    for look in (client.job, client.batch):
        try:
            return look(some_id)
        except ServiceError as error:
            if error.status == 422:
                raise ServiceError(f"{some_id!r} is not an id: see `purify jobs`") from None
            if error.status != 404:
                raise
    for job in client.jobs(file_id=some_id):
        return job
    raise ServiceError(f"no job, file or batch has the id {some_id}: see `purify jobs`")


def wait_and_exit(client: Client, works: list[Job | Batch], *, as_json: bool) -> None:
    ended = []
    for work in works:
        ended.append(last := _wait(client, work))
        if as_json:
            click.echo(json.dumps(asdict(last)))
        click.echo(summary(last), err=True)
        if isinstance(last, Job) and last.understood:
            click.echo(f"the criteria mean: {last.understood}", err=True)
        tell_troubles(client, last)
    _exit_as(ended)


def _wait(client: Client, work: Job | Batch) -> Job | Batch:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1, desc=_name(work), bar_format=layout, disable=None, leave=False) as bar:

        def look() -> Job | Batch:
            seen = client.job(work.job_id) if isinstance(work, Job) else client.batch(work.batch_id)
            bar.set_postfix_str(_tally(seen), refresh=False)
            bar.update(seen.progress - bar.n)
            return seen

        return follow(look)


def summary(work: Job | Batch) -> str:
    state = work.status if work.status != "running" else f"running, {work.progress:.0%}"
    if isinstance(work, Batch):
        files = ", ".join(f"{count:,} {status}" for status, count in work.jobs.items())
        state += f" (files: {files or ('none to do' if work.manifest else 'none yet')})"
    told = f"{_name(work)}: {state}; {_tally(work)}"
    if isinstance(work, Batch) and work.manifest:
        same = f"{work.changes.get('unchanged', 0):,} unchanged"
        told += (
            f"\noutputs: {same}, {describe_changes(work.changes)}\nlisted in {plain(work.manifest)}"
        )
    elif isinstance(work, Job) and work.output_url and work.status == "done":
        told += f"; written to {plain(work.output_url)}"
    return told


def settings_of(job: Job) -> str:
    """Those that differ from the defaults."""
    defaults = {each.name: each.default for each in OPTIONS} | {"index": True}
    return ", ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in job.settings.items()
        if value not in (defaults.get(name), [])
    )


def tell_missing(work: Job | Batch) -> bool:
    is_whole = isinstance(work, Batch) and (work.jobs or work.status != "incomplete" or work.error)
    if isinstance(work, Job) or (is_whole and not work.missing):
        return False
    count = f"{work.missing:,}" if work.jobs else "all"
    warn(
        f"{count} of the folder's files have not been uploaded: "
        f"`purify upload DIR --batch-id {work.batch_id}` sends them"
    )
    return True


def tell_troubles(client: Client, work: Job | Batch) -> None:
    tell_missing(work)
    if isinstance(work, Batch) and work.error:
        warn(f"its list of outputs was not written: {work.error}")
    if warning := describe_counts(work.counts).get(WARNING):
        warn(f"{_name(work)}: {warning}")
    if work.earlier_job_id if isinstance(work, Job) else work.earlier:
        own_id = work.job_id if isinstance(work, Job) else work.batch_id
        warn(f"the output from before this run is kept: `purify download {own_id} --earlier`")
    jobs = [work] if isinstance(work, Job) else client.batch_jobs(work.batch_id)
    for job in jobs:
        for failure in job.failures if job.status != "failed" else ():
            row = f", row {failure['row']}" if failure["row"] else ""
            warn(f"{failure['name']}{row}: {failure['reason']}")
        if job.counts["failed"] > len(job.failures):
            warn(f"`purify jobs {job.job_id} --failures` lists all {job.counts['failed']:,}")
        if job.index == "failed":
            warn(f"{job.path} could not be indexed: `purify jobs {job.job_id} --retry` tries again")
        if job.status == "paused":
            warn(f"{job.error}. Go on with `purify jobs {job.job_id} --resume [--budget USD]`")
            return
        if job.error:
            warn(job.error if job.error.startswith(job.path) else f"{job.path}: {job.error}")


def _exit_as(ended: list[Job | Batch]) -> None:
    """3 for a pause, and 1 if anything is not in the output."""
    if any(work.status == "paused" for work in ended):
        sys.exit(3)
    if any(work.status != "done" or work.counts["failed"] for work in ended):
        sys.exit(1)


def plain(text: str) -> str:
    """Text from a file, with nothing in it that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def _name(work: Job | Batch) -> str:
    return work.path if isinstance(work, Job) else plain(work.name) or work.batch_id


def _tally(work: Job | Batch) -> str:
    counts, cost = work.counts, work.cost
    told = [f"{counts['documents']:,} document{'' if counts['documents'] == 1 else 's'}"]
    told.append(
        f"{counts['lines_in'] - counts['lines_out']:,} of {counts['lines_in']:,} lines deleted"
    )
    told += (f"{counts[name]:,} {name}" for name in ("emptied", "failed") if counts[name])
    if cost["requests"]:
        told.append(f"{cost['prompt_tokens'] + cost['completion_tokens']:,} tokens")
        told.append("price unknown" if cost["dollars"] is None else in_dollars(cost["dollars"]))
    return ", ".join(told)


def warn(message: str) -> None:
    click.echo(f"purify: {plain(message)}", err=True)

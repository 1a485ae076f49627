"""`purify jobs`"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any
from uuid import UUID

import click

from purify.cli.options.client import with_client
from purify.cli.terminal import following
from purify.client import Client
from purify.client.replies import Batch, Job
from purify.pipelines.options.llm import read_budget

_STATUSES = ("queued", "running", "paused", "done", "failed", "cancelled")


@click.command("jobs")
@click.argument("some_id", required=False, metavar="[ID]")
@click.option("--status", type=click.Choice(_STATUSES), help="List only these.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="Of the list.")
@click.option("--wait", is_flag=True, help="Follow it to its end.")
@click.option("--cancel", is_flag=True, help="Stop it.")
@click.option("--retry", is_flag=True, help="Run again only what failed.")
@click.option("--resume", is_flag=True, help="Go on after a pause.")
@click.option("--budget", type=read_budget, metavar="USD|none", help="Go on under this new budget.")
@click.option("--failures", is_flag=True, help="Print its failed documents, whole, as JSONL.")
@click.option("--labels", is_flag=True, help="Print its corrected and checked documents, as JSONL.")
@click.option("--delete", is_flag=True, help="Delete the file or batch, and all that came from it.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON objects.")
@with_client
def command(
    client: Client,
    some_id: str | None,
    status: str | None,
    limit: int,
    wait: bool,
    budget: float | None,
    as_json: bool,
    **actions: bool,
) -> None:
    """List the newest jobs; or show, follow or steer the job, file or batch with this ID."""
    actions["resume"] |= budget is not None
    chosen = [name for name, is_given in actions.items() if is_given]
    if len(chosen) > 1:
        raise click.UsageError(f"give only one of --{' and --'.join(sorted(chosen))}")
    if some_id is None:
        if wait or chosen:
            raise click.UsageError("give the ID of a job, file or batch")
        _list(list(islice(client.jobs(status=status), limit)), as_json)
        return
    work = following.find(client, some_id)
    if actions["delete"]:
        _delete(client, work, some_id)
        return
    if actions["failures"] or actions["labels"]:
        for line in (_failures if actions["failures"] else _labels)(client, work):
            click.echo(json.dumps(line))
        return
    if chosen:
        work = _steer(client, work, chosen[0], budget)
    if wait:
        following.wait_and_exit(client, [work], as_json=as_json)
    elif as_json:
        click.echo(json.dumps(asdict(work)))
    else:
        click.echo(following.summary(work))
        if isinstance(work, Job):
            click.echo(following.plain(f"settings: {following.settings_of(work)}"))
        following.tell_troubles(client, work)


def _steer(client: Client, work: Job | Batch, action: str, budget: float | None) -> Job | Batch:
    if isinstance(work, Job):
        if action == "resume":
            return client.resume(work.job_id, budget)
        return (client.cancel if action == "cancel" else client.retry)(work.job_id)
    if action == "resume":
        return client.resume_batch(work.batch_id, budget)
    return (client.cancel_batch if action == "cancel" else client.retry_batch)(work.batch_id)


def _delete(client: Client, work: Job | Batch, some_id: str) -> None:
    if isinstance(work, Batch):
        client.delete_batch(work.batch_id)
        click.echo(f"Deleted the batch; it had {sum(work.jobs.values()):,} files", err=True)
    elif UUID(some_id) == UUID(work.file_id):
        client.delete(work.file_id)
        click.echo(f"Deleted {following.plain(work.path)}", err=True)
    else:
        raise click.UsageError(
            f"a job goes only with its file, and the file's other jobs: give the ID {work.file_id}"
        )


def _failures(client: Client, work: Job | Batch) -> Iterator[dict[str, Any]]:
    for job in [work] if isinstance(work, Job) else client.batch_jobs(work.batch_id):
        if job.counts["failed"]:
            yield from client.failures(job.job_id)


def _labels(client: Client, work: Job | Batch) -> Iterator[dict[str, Any]]:
    if isinstance(work, Job):
        return client.labels(work.job_id)
    return client.batch_labels(work.batch_id)


def _list(jobs: list[Job], as_json: bool) -> None:
    for job in jobs:
        batch = f"  (batch {job.batch_id})" if job.batch_id else ""
        line = f"{job.job_id}  {following.summary(job)}{batch}"
        click.echo(json.dumps(asdict(job)) if as_json else line)
    if not jobs:
        click.echo("No jobs. `purify upload FILE` starts one.", err=True)

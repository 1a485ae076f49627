"""`purify upload`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import click

from purify.cli.options.client import transport_option, with_client
from purify.cli.options.flags import run_options
from purify.cli.terminal import following, teachings
from purify.cli.terminal.summary import counted, describe_size
from purify.client import Client
from purify.client.replies import Batch, Estimate, Job
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.money import in_dollars
from purify.pipelines.options.llm import read_budget
from purify.pipelines.options.model import OPTIONS, Options


@click.command("upload")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o",
    "--output",
    "destination",
    metavar="s3://PREFIX",
    help="The workers write the outputs there.",
)
@click.option(
    "--store", is_flag=True, default=None, help="With -o: also keep it for review and search."
)
@click.option(
    "--sync",
    is_flag=True,
    default=None,
    help="With -o: remove the outputs that Purify wrote for inputs that are gone.",
)
@click.option("--dry-run", is_flag=True, help="Say from a sample what it would cost, and stop.")
@click.option("--wait", is_flag=True, help="Follow the work to its end.")
@click.option(
    "--teach",
    is_flag=True,
    help="Have the LLM judge only a sample by --criteria, and a student clean it all. It waits.",
)
@run_options
@click.option(
    "--budget",
    type=read_budget,
    metavar="USD|none",
    help="For all INPUTs together; they pause there.",
)
@click.option("--index/--no-index", default=None, help="Whether search can find the text.")
@click.option("--batch-id", metavar="ID", help="Send what an interrupted folder upload lacks.")
@transport_option("How the bytes travel.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each INPUT.")
@with_client
def command(
    client: Client,
    inputs: tuple[str, ...],
    dry_run: bool,
    wait: bool,
    teach: bool,
    as_json: bool,
    options: Options,
    **settings: Any,
) -> None:
    """Send files, folders or s3:// prefixes and globs to the service. Each but a file is a batch.

    With -o, a prefix that is sent again has only its new and changed files cleaned.
    """
    for each in OPTIONS:
        if (value := getattr(options, each.name)) != each.default:
            settings[each.name] = value
    if not settings["destination"] and (settings["store"] or settings["sync"]):
        raise click.UsageError("--store and --sync go with a destination: name one with -o")
    if settings["destination"]:
        if len(inputs) > 1:
            raise click.UsageError(
                "-o takes one INPUT, or their outputs might collide: quote a glob"
            )
        if settings["index"] and not settings["store"]:
            raise click.UsageError("search needs the text: add --store")
        if teach:
            raise click.UsageError("--teach would write its first run to -o: use `purify train`")
    if settings["sync"] and "://" not in inputs[0]:
        raise click.UsageError("--sync needs an s3:// INPUT, which the service can list")
    if dry_run and teach:
        raise click.UsageError("--dry-run cannot price --teach")
    if teach:
        if not options.criteria or options.student or options.judge not in (None, "local"):
            raise click.UsageError("--teach needs --criteria, and takes no --student or --judge")
        # The first run is free, and gives the teaching its documents to draw from.
        teaching = {name: settings.pop(name) for name in ("criteria", "budget")}
        settings["judge"], wait = "local", True
    for name in inputs:
        if "://" not in name and not Path(name).exists():
            raise InputError(f"{name}: no such file or folder")
    if dry_run:
        _estimate(client, inputs, settings, as_json=as_json)
        return
    if len(inputs) > 1:
        settings["budget_group"] = uuid4().hex
    sent: list[Job | Batch] = []
    for name in inputs:
        work: Job | Batch
        if "://" in name or Path(name).is_dir():
            work = client.upload_folder(name, **settings)
            ids = f"batch {work.batch_id}"
        else:
            work = client.job(client.upload_file(name, **settings).job_id)
            ids = f"file {work.file_id}  job {work.job_id}"
        sent.append(work)
        if not as_json:
            click.echo(f"{following.plain(name)}  {ids}")
        elif not wait:
            click.echo(json.dumps(asdict(work)))
    if teach:
        sent = list(teachings.teach_and_run_again(client, sent, **teaching))
    if wait:
        following.wait_and_exit(client, sent, as_json=as_json)


def _estimate(
    client: Client, inputs: tuple[str, ...], settings: dict[str, Any], *, as_json: bool
) -> None:
    del settings["batch_id"], settings["transport"], settings["sync"]
    for name in inputs:
        found = client.estimate(name, **settings)
        click.echo(json.dumps(asdict(found)) if as_json else _describe(name, found))
        for problem in found.problems:
            following.warn(problem)


def _describe(name: str, found: Estimate) -> str:
    amounts = f"{counted(found.documents, 'document')} and {describe_size(found.size)} of text"
    lines = [
        f"{following.plain(name)}: {counted(found.files, 'file')} to clean, with about {amounts}"
    ]
    if found.unchanged or found.stale:
        lines.append(f"{found.unchanged:,} more are unchanged, and {found.stale:,} inputs are gone")
    if not found.model:
        return "\n".join([*lines, "This judge calls no model, and costs nothing."])
    cost = found.cost
    dollars = "an unknown price" if cost["dollars"] is None else in_dollars(cost["dollars"])
    tokens = cost["prompt_tokens"] + cost["completion_tokens"]
    told = (
        f"{found.model}: about {counted(cost['requests'], 'request')}, {tokens:,} tokens, {dollars}"
    )
    if found.budget is not None and (cost["dollars"] or 0) > found.budget:
        told += f", which is over the budget of {in_dollars(found.budget)}"
    return "\n".join([*lines, told])

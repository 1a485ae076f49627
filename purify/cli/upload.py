"""`purify upload`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import click

from purify.cli.options.client import with_client
from purify.cli.options.flags import run_options
from purify.cli.terminal import following, teachings
from purify.client import Client
from purify.client.replies import Batch, Job
from purify.pipelines.core.errors import InputError
from purify.pipelines.options.llm import read_budget
from purify.pipelines.options.model import OPTIONS, Options


@click.command("upload")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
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
@click.option(
    "--transport",
    type=click.Choice(["http", "nplt"]),
    default="http",
    show_default=True,
    help="How the bytes travel.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each INPUT.")
@with_client
def command(
    client: Client,
    inputs: tuple[str, ...],
    wait: bool,
    teach: bool,
    as_json: bool,
    options: Options,
    **settings: Any,
) -> None:
    """Send files, folders or s3:// prefixes to the service. A folder becomes one batch."""
    for each in OPTIONS:
        if (value := getattr(options, each.name)) != each.default:
            settings[each.name] = value
    if teach:
        if not options.criteria or options.student or options.judge not in (None, "local"):
            raise click.UsageError("--teach needs --criteria, and takes no --student or --judge")
        # The first run is free, and gives the teaching its documents to draw from.
        teaching = {name: settings.pop(name) for name in ("criteria", "budget")}
        settings["judge"], wait = "local", True
    for name in inputs:
        if "://" not in name and not Path(name).exists():
            raise InputError(f"{name}: no such file or folder")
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

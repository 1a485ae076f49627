"""`purify again`"""

import json
from dataclasses import asdict
from typing import Any

import click

from purify.cli.options.client import with_client
from purify.cli.options.flags import flags_of, with_flags
from purify.cli.terminal import following
from purify.client import Client
from purify.client.replies import Batch, Job
from purify.pipelines.options.llm import read_budget
from purify.pipelines.options.model import Options


@click.command("again")
@click.argument("some_id", metavar="ID")
@click.option("--wait", is_flag=True, help="Follow the work to its end.")
@click.option("--fresh", is_flag=True, help="Start from the default settings, not the last ones.")
# These are not checked here, since they are complete only when merged with the last job's.
@with_flags(flags_of(Options))
@click.option(
    "--budget", type=read_budget, metavar="USD|none", help="For the new run; it pauses there."
)
@click.option("--index/--no-index", default=None, help="Whether search can find the text.")
@click.option(
    "-o", "--output", "destination", metavar="s3://PREFIX", help="Write the outputs there."
)
@click.option("--store", is_flag=True, default=None, help="Keep what went only to a destination.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
@with_client
def command(
    client: Client, some_id: str, wait: bool, fresh: bool, as_json: bool, **flags: Any
) -> None:
    """Purify the file or the whole batch with this ID again.

    Each file keeps the settings of its newest job, except for those that you give here.
    """
    settings = {name: value for name, value in flags.items() if value not in (None, ())}
    old = following.find(client, some_id)
    new: Job | Batch
    if isinstance(old, Batch):
        new = client.purify_batch_again(old.batch_id, inherit=not fresh, **settings)
        ids = f"batch {new.batch_id}"
    else:
        new = client.purify_again(old.file_id, inherit=not fresh, **settings)
        ids = f"file {new.file_id}  job {new.job_id}"
    if not as_json:
        click.echo(ids)
    elif not wait:
        click.echo(json.dumps(asdict(new)))
    if wait:
        following.wait_and_exit(client, [new], as_json=as_json)

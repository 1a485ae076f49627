"""`purify teach`"""

import json
from dataclasses import asdict
from typing import Any

import click

from purify.cli.options.client import with_client
from purify.cli.terminal import following, teachings
from purify.client import Client
from purify.client.replies import Teaching
from purify.pipelines.core.errors import ServiceError
from purify.pipelines.options.llm import read_budget


@click.command("teach")
@click.argument("some_id", metavar="ID")
@click.option("--criteria", metavar="TEXT", help="What to delete or keep. The LLM judges a sample.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="Documents for the LLM to judge.  [default: 500 with criteria]",
)
@click.option("--corrections/--no-corrections", default=None, help="Whether to use them too.")
@click.option(
    "--budget", type=read_budget, metavar="USD|none", help="For the LLM; it pauses there."
)
@click.option("--name", metavar="NAME", help="Of the student.  [default: the file's or batch's]")
@click.option("--again", is_flag=True, help="Then run the file or batch again with the student.")
@click.option("--cancel", is_flag=True, help="Stop the teaching with this ID.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON objects.")
@with_client
def command(
    client: Client, some_id: str, again: bool, cancel: bool, as_json: bool, **settings: Any
) -> None:
    """Teach a student from the job, file or batch with this ID, and show how it does.

    It learns from your corrections, from --criteria and the LLM, or from both. With the ID of a
    teaching, this follows it, and goes on if it has paused.
    """
    if cancel:
        client.cancel_teaching(some_id)
        click.echo("Cancelled", err=True)
        return
    if not (teaching := _find(client, some_id)):
        teaching = teachings.start(client, following.find(client, some_id), **settings)
    elif unused := [n for n, value in settings.items() if value is not None and n != "budget"]:
        raise click.UsageError(f"this teaching has begun, so it cannot take --{unused[0]}")
    elif teaching.status == "paused" or settings["budget"] is not None:
        teaching = client.resume_teaching(some_id, settings["budget"])
    teaching = teachings.wait(client, teaching)
    if as_json:
        click.echo(json.dumps(asdict(teaching)))
    teachings.report(teaching)
    if again:
        following.wait_and_exit(client, [teachings.run_again(client, teaching)], as_json=as_json)
    else:
        again_with = f"purify teach {teaching.teaching_id} --again"
        click.echo(f"`{again_with}` cleans the file or batch with this student", err=True)


def _find(client: Client, some_id: str) -> Teaching | None:
    try:
        return client.teaching(some_id)
    except ServiceError as error:
        if error.status not in (404, 422):
            raise
        return None

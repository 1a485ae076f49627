"""`purify download`"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from purify.cli.options.client import transport_option, with_client
from purify.cli.terminal import following
from purify.cli.terminal.transfer_bar import transfer_bar
from purify.client import Client
from purify.client.client import Transport
from purify.client.replies import Batch, Job
from purify.pipelines.runner.remote import is_url


@click.command("download")
@click.argument("some_id", metavar="ID")
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    help="A file, a folder or an s3:// URL; a batch needs one.  [default: standard output]",
)
@click.option(
    "--variant",
    type=click.Choice(["purified", "original", "deletions"]),
    default="purified",
    show_default=True,
)
@transport_option("How the bytes travel. rdt is not encrypted, and falls back on nplt.", "rdt")
@click.option(
    "--earlier", is_flag=True, help="Where a rerun failed or was cancelled, take the run before it."
)
@with_client
def command(
    client: Client,
    some_id: str,
    output: str | None,
    variant: str,
    transport: Transport,
    earlier: bool,
) -> None:
    """Fetch the output of the job, file or batch with this ID."""
    work = following.find(client, some_id)
    if earlier and isinstance(work, Job) and work.earlier_job_id:
        work = client.job(work.earlier_job_id)
    failed = work.counts["failed"]
    if isinstance(work, Batch):
        if output in (None, "-"):
            raise click.UsageError("a batch comes back as a folder: name it with -o")
        missing = client.download_batch(
            work.batch_id, str(output), variant, transport=transport, earlier=earlier
        )
        for job in missing:
            following.warn(f"{job.path} has no output: {job.error or f'its job is {job.status}'}")
        click.echo(f"Saved {sum(work.jobs.values()) - len(missing):,} files in {output}", err=True)
        if work.earlier and missing and not earlier:
            following.warn(f"{work.earlier:,} have an output from before: --earlier fetches those")
        if following.tell_missing(work) or missing:
            sys.exit(1)
        if earlier:
            jobs = client.batch_jobs(work.batch_id, earlier=True)
            failed = sum(job.counts["failed"] for job in jobs)
    elif output and output != "-":
        if output.endswith("/") and not is_url(output):
            Path(output).mkdir(parents=True, exist_ok=True)
        saved = _save(client, work, output, variant, transport)
        click.echo(f"Saved {saved}", err=True)
    else:
        with TemporaryDirectory() as folder:
            saved = _save(client, work, folder, variant, transport)
            with open(saved, "rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    if isinstance(work, Job) and work.status != "done" and variant != "original":
        following.warn(f"its retry ended as {work.status}: this output still lacks what had failed")
        sys.exit(1)
    if failed and variant != "original":
        following.warn(f"{failed:,} failed and are left out: `purify jobs {some_id} --failures`")
        sys.exit(1)


def _save(client: Client, job: Job, path: str, variant: str, transport: Transport) -> Path | str:
    with transfer_bar(job.path) as progress:
        return client.download(
            job.file_id, path, variant, job_id=job.job_id, transport=transport, progress=progress
        )

"""`purify worker`"""

from typing import TYPE_CHECKING

import click

from purify.cli.options.service import server_process

if TYPE_CHECKING:
    from purify.workers.service import Service


@click.command("worker")
@click.option(
    "--queue",
    "queues",
    type=click.Choice(["purify", "index"]),
    multiple=True,
    help="The work to take.  [default: both]",
)
@server_process
def command(service: "Service", queues: tuple[str, ...]) -> None:
    """Run one worker process. Start one for each core, on any number of machines."""
    from purify.workers.scheduler.wakeups import QUEUES
    from purify.workers.scheduler.worker import Worker

    Worker(service, queues or QUEUES).serve()

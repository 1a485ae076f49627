"""`purify sweeper`"""

import signal
import threading

import click

from purify.cli.options.service import open_service


@click.command("sweeper")
def command() -> None:
    """Send lost work again, and delete what has expired. Workers do this too."""
    from purify.workers import logs
    from purify.workers.scheduler.sweeper import keep_sweeping

    stop = threading.Event()
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: stop.set())
    with open_service() as service:
        logs.set_up()
        keep_sweeping(service, stop)

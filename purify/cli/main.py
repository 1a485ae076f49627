"""The `purify` command: finds the subcommand, and turns errors into exit statuses."""

import gc
import importlib
import os
import sys

import click

from purify.cli.terminal import streams
from purify.pipelines.core.errors import Paused, PurifyError

# Each is the `command` of the module of its name, loaded on use so that start-up stays short.
COMMANDS = (
    *("clean", "check", "eval", "train"),
    *("up", "api", "worker", "sweeper", "flower", "migrate", "keys", "doctor", "audit", "reindex"),
    *("upload", "again", "jobs", "download", "teach", "students", "search", "chat", "mcp"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"purify.cli.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="purify")
def cli() -> None:
    """Clean a corpus by deleting lines. Every other byte stays."""


def main() -> None:
    # Work is spread over processes, so threads for numpy would only slow its import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Lines make millions of small objects, and hardly any cycles.
    gc.set_threshold(50_000)
    streams.prepare()
    try:
        cli(prog_name="purify")
    except Paused as stop:
        click.echo(f"purify: {stop}", err=True)
        sys.exit(3)
    except PurifyError as error:
        click.echo(f"purify: {error}", err=True)
        sys.exit(2)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again while it flushes.
        streams.silence(sys.stdout)
        sys.exit(141)

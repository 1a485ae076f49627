"""How the commands that call the service find it."""

import functools
from collections.abc import Callable
from typing import Any

import click

from purify.client import Client

url_option = click.option(
    "--url",
    envvar="PURIFY_URL",
    show_envvar=True,
    metavar="URL",
    help="The service.  [default: the one that `purify up` started]",
)


def transport_option(help: str, *more: str) -> Callable[[Any], Any]:
    choices = click.Choice(["http", "nplt", *more])
    return click.option("--transport", type=choices, default="http", show_default=True, help=help)


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--url`, and pass the command a `client`. The key is no flag, as `ps` would show it."""

    @url_option
    @functools.wraps(command)
    def connected(url: str | None, **flags: Any) -> None:
        with Client(url) as client:
            command(client=client, **flags)

    return connected

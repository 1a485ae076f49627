"""`purify flower`."""

import os

import click

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import running_service

USER = "purify"


@click.command("flower")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=5555, show_default=True)
def command(host: str, port: int) -> None:
    """Watch the workers and their tasks in a browser.

    Log in as `purify`, with the password in PURIFY_FLOWER_PASSWORD. Flower needs only
    PURIFY_REDIS_URL. Its other options are read from its own FLOWER_* variables.
    """
    redis_url, password = _setting("redis_url"), _setting("flower_password")
    if not password.isascii():
        raise SettingsError("PURIFY_FLOWER_PASSWORD must be ASCII: Flower can compare no other")

    from purify.workers.stack.flower import serve

    serve(redis_url, host=host, port=port, login=f"{USER}:{password}")


def _setting(name: str) -> str:
    variable = f"PURIFY_{name.upper()}"
    if value := os.environ.get(variable) or running_service().get(name):
        return str(value)
    raise SettingsError(f"{variable} is not set: set it, or run `purify up`")

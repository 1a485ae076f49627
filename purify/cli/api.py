"""`purify api`"""

from typing import TYPE_CHECKING

import click

from purify.cli.service_options import server_process

if TYPE_CHECKING:
    from purify.workers.service import Service


@click.command("api")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option("--nplt-port", type=click.IntRange(0, 65535))
@click.option("--rdt-port", type=click.IntRange(0, 65535))
@server_process
def command(service: "Service", host: str, port: int, nplt_port: int, rdt_port: int) -> None:
    """Serve the HTTP API and the web pages."""
    import uvicorn

    from purify.workers.api.app import make_app

    uvicorn.run(
        make_app(service),
        host=host,
        port=port,
        log_config=None,
        access_log=False,  # It would show download tokens.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=30,
    )

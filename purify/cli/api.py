"""`purify api`"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from purify.cli.options.service import server_process

if TYPE_CHECKING:
    from purify.workers.service import Service

_LOOPBACK = "127.0.0.1"
_PORT = click.IntRange(0, 65535)


def _transport_options(name: str, usual_port: str, remark: str) -> Callable[[Any], Any]:
    title = name.upper()
    host = click.option(
        f"--{name}-host",
        default=_LOOPBACK,
        show_default=True,
        envvar=f"PURIFY_{title}_HOST",
        show_envvar=True,
        help=f"The address of {title}, whatever --host is. {remark}",
    )
    port = click.option(
        f"--{name}-port",
        type=_PORT,
        help=f"0 takes a free one.  [default: {usual_port}, or a free one if that is taken]",
    )
    off = click.option(
        f"--no-{name}",
        is_flag=True,
        envvar=f"PURIFY_NO_{title}",
        show_envvar=True,
        help=f"Do not serve {title}.",
    )
    return lambda command: host(port(off(command)))


@click.command("api")
@click.option("--host", default=_LOOPBACK, show_default=True, help="The address to listen on.")
@click.option("--port", type=_PORT, default=8080, show_default=True, help="The port of HTTP.")
@_transport_options("nplt", "TCP 9999", "PURIFY_NPLT_CERTIFICATE gives it TLS.")
@_transport_options("rdt", "UDP 9998", "It is not encrypted.")
@server_process
def command(service: "Service", host: str, port: int, **flags: Any) -> None:
    """Serve the HTTP API, the web pages, NPLT and RDT."""
    import uvicorn

    from purify.workers.api.app import make_app
    from purify.workers.api.connections import stall_guard
    from purify.workers.scheduler import stand_in
    from purify.workers.transports.listening import Wanted, attach

    def wanted(name: str) -> Wanted | None:
        return None if flags[f"no_{name}"] else Wanted(flags[f"{name}_host"], flags[f"{name}_port"])

    app = make_app(service)
    attach(app, service, wanted("nplt"), wanted("rdt"))
    stand_in.start(service)
    uvicorn.run(
        app,
        host=host,
        port=port,
        http=stall_guard(service.settings.stall_seconds),
        log_config=None,
        access_log=False,  # The access log would show download tokens.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=30,
    )

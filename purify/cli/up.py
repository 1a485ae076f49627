"""`purify up`."""

import contextlib
import json
import os
import shlex
import signal
from dataclasses import asdict
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from purify.cli.flower import USER
from purify.cli.options.flags import llm_options
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import home
from purify.pipelines.core.money import in_dollars
from purify.pipelines.judges.llm.provider import prices
from purify.pipelines.judges.llm.provider.client import shown_url, sync_client
from purify.pipelines.options.fields import variable_of
from purify.pipelines.options.llm import LlmSettings

if TYPE_CHECKING:
    from purify.workers.stack.local import Addresses
    from purify.workers.stack.supervisor import Supervisor


@click.command("up")
@click.option(
    "--home",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where programs, data and logs are kept.  [default: PURIFY_HOME, else ~/.purify]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address of the API.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="The port of the API; 0 takes a free one.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many processes purify. One more indexes.  [default: one a core]",
)
@llm_options
def command(
    folder: Path | None, host: str, port: int, workers: int | None, llm: LlmSettings
) -> None:
    """Run the whole service on this machine, until Ctrl-C.

    The first run installs Postgres, pgvector and Redis into the home folder. To use servers of
    your own, set PURIFY_DATABASE_URL, PURIFY_REDIS_URL or PURIFY_STORAGE_URL.
    """
    usual_home = home()
    if folder:
        os.environ["PURIFY_HOME"] = str(folder.expanduser().absolute())
    _export(llm)

    from purify.workers.stack.local import LocalStack, StackPlan
    from purify.workers.stack.supervisor import Supervisor

    plan = StackPlan(host=host, port=port, workers=_cores() if workers is None else workers)
    supervisor = Supervisor(_say)
    _stop_on_signals(supervisor)
    try:
        with LocalStack(plan, supervisor, _say).running() as addresses:
            click.echo(_banner(addresses, llm, other_home=home() != usual_home))
            supervisor.watch()
    except KeyboardInterrupt:
        _say("Stopped.")
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SettingsError(f"cannot run in {home()}: {error}") from None


def _export(settings: LlmSettings) -> None:
    """Hand the LLM's flags to the processes that we start, each in its variable."""
    if settings.model:
        sync_client(settings.base_url).close()  # Refuses a missing key now, not in the first job.
    for name, value in asdict(settings).items():
        if isinstance(value, tuple):
            value = ",".join(map(str, value))
        if value is not None:
            os.environ[variable_of(name)] = value if isinstance(value, str) else json.dumps(value)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _stop_on_signals(supervisor: "Supervisor") -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        if not supervisor.stopping:
            supervisor.stopping = True
            _say("Stopping when the work in hand is done. Ctrl-C again stops now; nothing is lost.")
            raise KeyboardInterrupt
        supervisor.hurry |= number == signal.SIGINT

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signal.signal(signal.SIGHUP, stop)


def _say(message: str) -> None:
    # A closed terminal or a full disk must not end the supervision.
    with contextlib.suppress(OSError, RuntimeError):
        click.echo(message, err=True)


def _transports(addresses: "Addresses") -> dict[str, str]:
    import httpx

    from purify.workers.operations.checks import http_get

    try:
        reply = http_get(f"{addresses.url}/api/transports", addresses.api_key)
        listening = reply.raise_for_status().json()
    except httpx.HTTPError:
        return {}  # Two lines of the banner are not worth stopping a service for.
    rows = {}
    for name, protocol in (("nplt", "TCP"), ("rdt", "UDP")):
        if at := listening[name]:
            place = f"{protocol} port {at['port']} of {at['host'] or 'every address'}"
            rows[name.upper()] = place + (", with TLS" if at["tls"] else "")
    return rows


def _judge(llm: LlmSettings) -> str:
    if not llm.model:
        return "the built-in one, which is free"
    if (cap := prices.cap(llm)) is not None:
        spending = f"each pauses at {in_dollars(cap)} (--budget)"
    elif llm.budget is None:
        spending = "no cap on spending, as its price is unknown (--price)"
    else:
        spending = "no cap on spending"
    return f"uploads go to the model {llm.model}; {spending}"


def _banner(addresses: "Addresses", llm: LlmSettings, *, other_home: bool) -> str:
    rows = {
        "Sign in": f"{addresses.url}/signin#key={quote(addresses.api_key, safe='')}",
        "Judge": _judge(llm),
        "API": addresses.url,
        "Flower": f"{addresses.flower_url}  (user {USER}, password {addresses.flower_password})",
        **_transports(addresses),
        "Postgres": shown_url(addresses.database_url),
        "Redis": shown_url(addresses.redis_url),
        "Files": addresses.storage_url,
        "Secrets": home() / "service.json",
        "Logs": home() / "logs",
    }
    prefix = f"PURIFY_HOME={shlex.quote(str(home()))} " if other_home else ""
    return "\n".join(
        [
            "Purify is up. Ctrl-C stops it.\n",
            *(f"  {name:<10} {value}" for name, value in rows.items()),
            f"\nIn another terminal: {prefix}purify upload FILE --wait",
        ]
    )

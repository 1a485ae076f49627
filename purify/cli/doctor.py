"""`purify doctor`."""

import sys
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import click

from purify.pipelines.core.errors import SettingsError

if TYPE_CHECKING:
    from purify.workers.operations.checks import Finding

_USUAL = (
    *("postgres", "pgvector", "schema", "backlog", "redis", "storage", "workers", "flower"),
    *("embeddings", "api", "judge", "llm"),
)
_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red", "skip": None}


@click.command("doctor")
@click.argument("names", nargs=-1, type=click.Choice([*_USUAL, "own-worker"]), metavar="[CHECK]...")
def command(names: tuple[str, ...]) -> None:
    """Check each thing that the service depends on, and say what to do.

    The checks are postgres, pgvector, schema, backlog, redis, storage, workers, flower,
    embeddings, api, judge and llm, which sends one short document to the model. Name some to run
    only those. One more, own-worker, is a container's health check. The exit status is 1 if any
    fails.
    """
    from purify.workers.operations.checks import Finding
    from purify.workers.operations.doctor import examine, needs_service
    from purify.workers.service import Service
    from purify.workers.settings import ServiceSettings

    names = names or _USUAL
    failed = False
    with ExitStack() as opened:
        service = None
        try:
            if needs_service(names):
                service = opened.enter_context(closing(Service(ServiceSettings.from_env())))
        except SettingsError as error:
            failed = True
            _show("settings", Finding("FAIL", str(error), "`purify clean` needs no service."))
        for name, finding in examine(names, service):
            failed |= finding.level == "FAIL"
            _show(name, finding)
    sys.exit(1 if failed else 0)


def _show(name: str, finding: "Finding") -> None:
    level = click.style(f"{finding.level:<4}", fg=_COLOURS[finding.level])
    click.echo(f"{level}  {name:<10} {finding.text}")
    if finding.advice:
        click.echo(f"{'':<17}{finding.advice}")

"""`purify audit`."""

import sys
from collections import Counter

import click

from purify.cli.options.service import open_service
from purify.pipelines.core.errors import ServiceError

_ADVICE = {
    "missing": "Put missing files back from a backup, or purify their originals again.",
    "damaged": "Put damaged files back from a backup, or purify their originals again.",
    "unreadable": "Check the store's modes or keys with `purify doctor`.",
    "stuck": "Cancel each stuck job, then retry it.",
    "orphan": "Orphans only take room. If this is the right database, they may be deleted.",
}


@click.command("audit")
@click.option("--quick", is_flag=True, help="Compare sizes, and skip the checksums.")
def command(quick: bool) -> None:
    """Check stored files against their checksums, and look for orphans.

    It lists one problem a line, changes nothing, and may run beside the service. The exit status
    is 1 if it finds any.
    """
    from sqlalchemy.exc import OperationalError

    from purify.workers.operations.audit import Audit
    from purify.workers.operations.checks import cause
    from purify.workers.service import unreachable_database

    found: Counter[str] = Counter()
    with open_service() as service:
        audit = Audit(service, checksums=not quick)
        try:
            for problem in audit.problems():
                found[problem.kind] += 1
                # A user chose the file's name, so it must not reach a terminal raw.
                what = problem.what if problem.what.isprintable() else ascii(problem.what)
                click.echo(f"{problem.kind}\t{what}\t{problem.detail}")
        except OperationalError as error:
            raise unreachable_database(error) from None
        except BrokenPipeError:
            raise
        except Exception as error:  # An S3 client's errors share no base class.
            raise ServiceError(f"the audit stopped: {cause(error)}. Try `purify doctor`.") from None
    outcome = ", ".join(f"{count:,} {kind}" for kind, count in found.items()) or "all is in order"
    click.echo(f"Checked {audit.files:,} files, {audit.bytes / 1e6:,.1f} MB: {outcome}.", err=True)
    for kind in found:
        click.echo(_ADVICE[kind], err=True)
    sys.exit(1 if found else 0)

"""`purify migrate`"""

import os

import click

from purify.cli.options.service import open_service


@click.command("migrate")
def command() -> None:
    """Bring the database to this release's schema. PURIFY_API_KEY, if set, becomes a first key."""
    from sqlalchemy import exc, select

    from purify.db.keys import ensure_key
    from purify.db.migrate import upgrade
    from purify.db.models.access import ApiKey
    from purify.pipelines.core.errors import SettingsError
    from purify.workers.search.index.vectors import fit_index
    from purify.workers.service import unreachable_database
    from purify.workers.upgrade.jobs import upgrade_jobs

    with open_service(any_schema=True) as service:
        try:
            upgrade(service.engine)
        except exc.OperationalError as error:
            raise unreachable_database(error) from None
        except exc.DBAPIError as error:
            raise SettingsError(f"cannot migrate, and nothing was changed: {error.orig}") from None
        with service.transaction() as session:
            fit_index(session)
            secret = os.environ.get("PURIFY_API_KEY")
            if secret and not session.scalar(select(ApiKey.id).limit(1)):
                ensure_key(session, secret)
        upgrade_jobs(service, lambda message: click.echo(message, err=True))
    click.echo("The database is up to date.", err=True)

"""`purify keys`"""

from uuid import UUID

import click

from purify.cli.options.service import open_service
from purify.pipelines.core.errors import SettingsError


@click.group("keys")
def command() -> None:
    """Make, list and revoke API keys. This talks to the database, not to the API."""


@command.command()
@click.option("--owner", default="default", show_default=True, help="Whose files the key sees.")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(["read", "write", "admin"]),
    multiple=True,
    default=["read", "write"],
    show_default=True,
    help="What it may do. Give it once for each.",
)
def create(owner: str, scopes: tuple[str, ...]) -> None:
    """Print a new key. It is shown only now, as only its hash is stored."""
    from purify.db.keys import ensure_key, new_secret

    if not owner.isprintable() or not 0 < len(owner) <= 200:
        raise SettingsError("an owner's name must be 1 to 200 printable characters")
    secret = new_secret()
    with open_service() as service, service.transaction() as session:
        key = ensure_key(session, secret, owner, scopes)
    click.echo(secret)
    click.echo(f"Key {key.id} of {owner}, with the scopes {', '.join(key.scopes)}.", err=True)


@command.command("list")
def list_keys() -> None:
    """Print each key's id, owner, scopes, date and state."""
    from sqlalchemy import select

    from purify.db.models.access import ApiKey

    with open_service() as service, service.transaction() as session:
        for key in session.scalars(select(ApiKey).order_by(ApiKey.created_at)):
            state = "revoked" if key.revoked_at else "active"
            scopes = ",".join(key.scopes)
            click.echo(f"{key.id}\t{key.owner}\t{scopes}\t{key.created_at:%Y-%m-%d}\t{state}")


@command.command()
@click.argument("key_id", type=click.UUID)
def revoke(key_id: UUID) -> None:
    """End a key, and the download tokens that it made."""
    from purify.db.keys import revoke_key

    with open_service() as service, service.transaction() as session:
        if not revoke_key(session, key_id):
            raise SettingsError(f"no key has the id {key_id}: see `purify keys list`")
    click.echo(f"Key {key_id} is revoked.", err=True)

"""Brings a database to this release's schema."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import ColumnElement, Connection, Engine, column, exists, table, text

from purify.pipelines.core.errors import SettingsError


def upgrade(engine: Engine) -> None:
    """All or nothing, and safe when several processes call it at once."""
    with engine.begin() as connection:
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('purify migrate'))"))
        # Waiting for a table would make every other query wait behind us.
        connection.execute(text("SET LOCAL lock_timeout = '30s'"))
        if why := _later(_revision(connection)):
            raise SettingsError(why)
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


@cache
def head() -> str | None:
    return ScriptDirectory.from_config(_config()).get_current_head()


def mismatch(engine: Engine) -> str | None:
    """Why this release cannot work on the database, if it cannot."""
    with engine.connect() as connection:
        revision = _revision(connection)
    if revision == head():
        return None
    return _later(revision) or "the database is not at this release's schema: run `purify migrate`"


@cache
def still_current() -> ColumnElement[bool]:
    """A condition for a statement that must do nothing once the schema has moved on."""
    versions = table("alembic_version", column("version_num"))
    return exists().where(versions.c.version_num == head())


def _later(revision: str | None) -> str | None:
    known = {each.revision for each in ScriptDirectory.from_config(_config()).walk_revisions()}
    if revision and revision not in known:
        return f"the database is from a later Purify (schema {revision}): upgrade this one"
    return None


def _revision(connection: Connection) -> str | None:
    if not connection.scalar(text("SELECT to_regclass('alembic_version')")):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _config() -> Config:
    config = Config()
    folder = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config

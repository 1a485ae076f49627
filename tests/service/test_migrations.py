import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from purify import SettingsError
from purify.db.engine import make_engine
from purify.db.migrate import mismatch, upgrade
from purify.db.models.base import Base
from purify.workers.scheduler.attempts import attempt
from tests.support.command import run_purify
from tests.support.service import until


@pytest.fixture
def engine(database_url):
    engine = make_engine(database_url)
    yield engine
    engine.dispose()


def test_the_migrations_yield_the_declared_schema(engine):
    assert mismatch(engine)
    upgrade(engine)
    upgrade(engine)
    assert not mismatch(engine)
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []


def test_a_later_releases_database_is_left_alone(engine):
    upgrade(engine)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SettingsError, match="later Purify"):
        upgrade(engine)


def test_a_worker_says_what_to_do_about_an_empty_or_absent_database(database_url, redis_url):
    advice = {database_url: "purify migrate", "postgresql://u:hush@127.0.0.1:9/d": "cannot reach"}
    for url, words in advice.items():
        done = run_purify("worker", env={"PURIFY_DATABASE_URL": url, "PURIFY_REDIS_URL": redis_url})
        assert done.returncode == 2
        assert words in done.stderr
        assert "hush" not in done.stderr


def test_a_worker_older_than_the_schema_takes_no_step_and_says_why(bench):
    bench.upload("a.txt", "One\n", index=False)
    lease, worker = bench.take(), bench.start_worker()
    worker.wait_until(lambda: bench.service.redis.exists("purify:turn:sweep"))
    bench.sql("UPDATE alembic_version SET version_num = '9999'")
    assert "gave way" in attempt(lease)
    bench.sql("UPDATE steps SET lease = NULL")
    assert bench.take() is None
    until(lambda: not worker.running)
    assert "from a later Purify (schema 9999)" in worker.log.read_text()
    assert worker.ending != "exited with status 0"
    assert bench.sql("SELECT kind FROM steps") == [("plan",)]

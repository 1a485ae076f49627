import socket

import psycopg
import pytest
from click.testing import CliRunner

from purify.cli import doctor, flower
from purify.pipelines.core.errors import SettingsError
from purify.workers.operations.checks import pgvector_finding
from purify.workers.scheduler.wakeups import announce_worker
from purify.workers.stack.ports import free_port
from tests.support.model_server import Refusal, Reply
from tests.support.service import Cluster


@pytest.fixture
def idle(database_url, redis_url, tmp_path):
    """A migrated service with no process running."""
    with Cluster(database_url, redis_url, tmp_path) as cluster:
        yield cluster


def examine(env, *names):
    result = CliRunner().invoke(doctor.command, names, env=env, catch_exceptions=False)
    rows = [line.split() for line in result.output.splitlines() if not line.startswith(" ")]
    levels = {name: level for level, name, *_ in rows}
    assert result.exit_code == ("FAIL" in levels.values())
    return levels, result.output


def test_with_nothing_set_up_it_says_how_to_start_and_still_tries_the_judge():
    levels, said = examine({})
    assert levels == {"settings": "FAIL", "api": "skip", "judge": "ok", "llm": "skip"}
    assert "purify up" in said


def test_a_full_disk_under_postgres_is_named_everywhere(bench):
    sent = bench.upload("a.txt", "One\n", index=False)
    # What Postgres raises when it can neither spill rows nor add a page to a table.
    full = "LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$"
    bench.sql(f"CREATE FUNCTION generate_series(int, int) RETURNS SETOF int {full}")
    bench.sql(f"CREATE FUNCTION no_room() RETURNS trigger {full}")
    bench.sql("CREATE TRIGGER no_room BEFORE INSERT ON results EXECUTE FUNCTION no_room()")
    database = bench.service.engine.url.database
    bench.sql(f'ALTER DATABASE "{database}" SET search_path = public, pg_catalog')
    bench.service.engine.dispose()
    bench.drain("errors = 0")

    api, words = bench.api(), "the database's disk is full"
    assert words in api.get(f"/api/jobs/{sent.job_id}").json()["error"]
    health = api.get("/healthz")
    assert (health.status_code, health.json()) == (503, {"detail": words})
    levels, said = examine(bench.env, "postgres")
    assert (levels["postgres"], words in said) == ("FAIL", True)


def test_sound_servers_with_no_processes(idle):
    levels, said = examine(idle.env)
    assert [name for name, level in levels.items() if level == "FAIL"] == ["workers", "api"]
    assert "start `purify worker`" in said


def test_each_broken_dependency_is_named_once_and_no_password_is_shown(tmp_path):
    (tmp_path / "file").touch()
    env = {
        "PURIFY_DATABASE_URL": f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db",
        "PURIFY_REDIS_URL": f"redis://:hunter2@127.0.0.1:{free_port()}",
        "PURIFY_STORAGE_URL": str(tmp_path / "file" / "storage"),
    }
    levels, said = examine(env | {"PURIFY_EMBEDDING_MODEL": "none"})
    failed = [name for name, level in levels.items() if level == "FAIL"]
    assert failed == ["postgres", "redis", "storage"]
    assert levels["schema"] == levels["backlog"] == levels["workers"] == "skip"
    assert all(variable in said for variable in env)
    assert "hunter2" not in said


def test_a_database_that_was_never_migrated(database_url, redis_url):
    env = {"PURIFY_DATABASE_URL": database_url, "PURIFY_REDIS_URL": redis_url}
    levels, said = examine(env, "pgvector", "schema", "backlog")
    assert levels.pop("pgvector") != "FAIL"
    assert levels == {"schema": "FAIL", "backlog": "skip"}
    assert "purify migrate" in said


@pytest.mark.parametrize(
    ("library", "installed", "level"),
    [
        ("0.8.7", "0.7.4", "FAIL"),
        ("0.8.2", "0.8.2", "warn"),
        ("0.8.3", "0.8.1", "ok"),
        ("0.8.10", None, "ok"),
        ("1.0.0", "1.0.0", "ok"),
    ],
)
def test_a_pgvector_that_can_corrupt_its_index_is_a_warning(library, installed, level):
    assert pgvector_finding(library, installed, may_create=True).level == level


def test_a_database_in_another_encoding(postgres, redis_url):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(
            "CREATE DATABASE ascii ENCODING SQL_ASCII LOCALE 'C' BUILTIN_LOCALE 'C' "
            "TEMPLATE template0"
        )
    env = {"PURIFY_DATABASE_URL": postgres.url("ascii"), "PURIFY_REDIS_URL": redis_url}
    assert "is in SQL_ASCII" in examine(env, "postgres")[1]


def test_a_worker_elsewhere_does_not_pass_for_this_host_s(idle):
    announce_worker(idle.service.redis, "purify", "purify-1@elsewhere", 600)
    assert examine(idle.env, "workers", "own-worker")[0] == {
        "workers": "warn",
        "own-worker": "FAIL",
    }
    announce_worker(idle.service.redis, "index", f"index-1@{socket.gethostname()}", 600)
    assert examine(idle.env, "workers", "own-worker")[0] == {"workers": "ok", "own-worker": "ok"}


def test_an_embedding_server_that_is_away_is_a_warning(database_url, redis_url):
    env = {"PURIFY_DATABASE_URL": database_url, "PURIFY_REDIS_URL": redis_url}
    env["PURIFY_EMBEDDING_URL"] = f"http://127.0.0.1:{free_port()}/v1"
    assert examine(env, "embeddings")[0] == {"embeddings": "warn"}


def test_the_model_is_really_asked_each_time(model_server):
    env = model_server.env | {"PURIFY_MODEL": "m"}
    function = {"name": "count_files", "arguments": '{"folder": "uploads"}'}
    model_server.script = [
        None,
        Reply(None, "tool_calls", {"tool_calls": [{"function": function}]}),
    ]
    assert examine(env, "llm")[0] == {"llm": "ok"}
    for reply, cause in [("Three.", "without calling"), (Refusal(400, "No tools."), "No tools")]:
        model_server.script = [None, reply]
        levels, said = examine(env, "llm")
        assert levels == {"llm": "warn"}
        assert cause in said
        assert "--enable-auto-tool-choice" in said
    model_server.key = "another"
    levels, said = examine(env, "llm")
    assert levels == {"llm": "FAIL"}
    assert "key" in said


@pytest.mark.parametrize("password", ["", "密码"])
def test_flower_does_not_start_without_a_usable_password(password, redis_url):
    env = {"PURIFY_REDIS_URL": redis_url, "PURIFY_FLOWER_PASSWORD": password}
    with pytest.raises(SettingsError, match="PURIFY_FLOWER_PASSWORD"):
        CliRunner().invoke(flower.command, ["--port=0"], env=env, catch_exceptions=False)

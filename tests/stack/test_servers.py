import os
import socket
import stat

import psutil
import psycopg
import pytest
import redis

from purify.pipelines.core.errors import ServiceError
from purify.workers.stack import account
from purify.workers.stack.postgres import Postgres
from purify.workers.stack.redis import Redis
from tests.support.servers import running_redis, server_programs

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root has to become another user")


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def test_a_fresh_database_has_utf8_and_vectors(database_url):
    ask(database_url, "CREATE EXTENSION vector")
    assert ask(database_url, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert ask(database_url, "SHOW server_encoding") == "UTF8"
    assert ask(database_url, "SELECT lower('ÉTÉ')") == "été"


def test_both_servers_want_a_password_and_listen_on_loopback_only(postgres, redis_server):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(postgres.url("postgres").replace(postgres.password, "wrong"))
    stranger = redis.Redis("127.0.0.1", redis_server.port, retry=None)
    with stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()
    for server in (postgres, redis_server):
        process = psutil.Process(server.child.pid)
        listening = [c.laddr for c in process.net_connections() if c.status == "LISTEN"]
        assert listening == [("127.0.0.1", server.port)]
        assert server.password not in " ".join(process.cmdline())


def test_postgres_survives_a_kill_in_a_private_folder_with_an_awkward_name(tmp_path):
    private = tmp_path / ("我的 folder's " + "long " * 25)
    private.mkdir(mode=0o700)
    with Postgres(server_programs(), private / "postgres", settings={"fsync": "off"}) as server:
        url = server.create_database()
        ask(url, "CREATE TABLE kept AS SELECT 7")
        server.kill()
        assert not server.answers()
        # As after a reboot, its old number now belongs to another live process.
        lock = server.data / "postmaster.pid"
        lock.write_text("1\n" + lock.read_text().partition("\n")[2])
        server.start()
        assert ask(url, "TABLE kept") == 7
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


@as_root
def test_under_root_postgres_cannot_read_roots_files(postgres, database_url, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("root's own")
    secret.chmod(0o600)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask(database_url, f"SELECT pg_read_file('{secret}')")
    assert ask(database_url, "SELECT count(*) FROM pg_timezone_names") > 100


@as_root
def test_root_with_no_way_in_is_told_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(account, "PUBLIC", tmp_path / "missing" / "cache")
    with pytest.raises(ServiceError, match="ordinary user, or choose a --home"):
        Postgres(tmp_path / "env" / "bin", tmp_path / "postgres").start()


def test_redis_restarts_empty_on_the_same_port():
    with running_redis() as server, redis.Redis.from_url(server.url()) as client:
        client.set("wake", "up")
        server.stop()
        server.start()
        client.connection_pool.disconnect()
        assert client.get("wake") is None


def test_a_server_keeps_its_port_between_runs_unless_it_is_taken(tmp_path):
    with Redis(server_programs(), tmp_path) as first:
        pass
    with Redis(server_programs(), tmp_path) as second:
        assert second.url() == first.url()
    with (
        socket.create_server(("127.0.0.1", first.port)),
        Redis(server_programs(), tmp_path) as third,
    ):
        assert third.port != first.port


def test_the_s3_server_stores_ranges_and_large_objects(s3_bucket):
    import fsspec

    data = os.urandom(11_000_000)
    with fsspec.open(f"{s3_bucket.url}/a/中文 b.bin", "wb", default_block_size=5 * 2**20) as file:
        file.write(data)
    files = s3_bucket.filesystem()
    files.mv(f"{s3_bucket.url}/a/中文 b.bin", f"{s3_bucket.url}/c.bin")
    assert (
        files.cat_file(f"{s3_bucket.url}/c.bin", start=6_000_000, end=6_000_009)
        == data[6_000_000:6_000_009]
    )

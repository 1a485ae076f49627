"""Postgres behind a pooler, Redis behind TLS, and HTTP clients that hang up or stall."""

import contextlib
import itertools
import socket
import subprocess

import psutil
import psycopg
import pytest
import redis
from kombu.exceptions import OperationalError
from sqlalchemy import text

from purify.db.engine import make_engine
from purify.workers.scheduler.celery_app import make_app
from purify.workers.stack.child import Child
from purify.workers.stack.ports import free_port
from tests.support.bench import Bench
from tests.support.corpora import jsonl
from tests.support.servers import running_pgbouncer, server_programs
from tests.support.service import until


def test_the_service_works_through_pgbouncer_in_transaction_mode(
    database_url, redis_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "none")
    with running_pgbouncer(database_url, tmp_path) as url, Bench(url, redis_url, tmp_path) as bench:
        # Two sessions of Postgres, which the pooler then hands out in turn.
        with psycopg.connect(url) as one, psycopg.connect(url) as other:
            assert one.execute("SELECT 1").fetchone() == other.execute("SELECT 1").fetchone()
        sent = [bench.add(f"{n}.jsonl", jsonl(2, n), judge="rules") for n in range(4)][-1]
        api = bench.api()
        api.post(f"/api/jobs/{sent.job_id}/corrections", json={"row": 1, "delete": [[1, 1]]})
        bench.drain()
        token = api.post(f"/api/files/{sent.file_id}/token").json()
        assert api.get(token["url"]).content.count(b"Skip to content") == 1
        assert api.get("/api/search", params={"q": "harbour"}).json()["results"]
        assert bench.sql("SELECT DISTINCT status, error FROM jobs") == [("done", None)]

        engine = make_engine(url, idle_seconds=7)
        show = "SHOW idle_in_transaction_session_timeout"
        for _ in range(3):
            with engine.begin() as ours:
                assert ours.scalar(text(show)) == "7s"
            with psycopg.connect(url) as stranger:
                assert stranger.execute(show).fetchone() == ("0",)
        engine.dispose()


@pytest.fixture
def tls_redis(tmp_path):
    """Its port, and the certificate that it shows, which names 127.0.0.1."""
    pem, private, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", private]
    programs = server_programs()
    subprocess.run(
        [programs / "openssl", *request.split(), *names], check=True, capture_output=True
    )
    settings = {"bind": "127.0.0.1", "port": 0, "tls-port": port, "tls-auth-clients": "no"}
    settings |= {"tls-cert-file": pem, "tls-key-file": private, "dir": tmp_path}
    flags = [str(word) for name, value in settings.items() for word in (f"--{name}", value)]
    child = Child(
        "redis",
        [programs / "redis-server", *flags],
        log=tmp_path / "redis.log",
        pid_file=tmp_path / "redis.pid",
        env={"LC_ALL": "C"},
    )
    child.start()
    try:
        child.wait_until(lambda: "Ready to accept" in child.log.read_text())
        yield port, pem
    finally:
        child.kill()


def test_celery_checks_the_certificate_of_redis(tls_redis, monkeypatch):
    port, pem = tls_redis

    numbers = itertools.count()

    def send(host, query=""):
        # Kombu keeps one pool for each database, whatever its TLS options.
        url = f"rediss://{host}:{port}/{next(numbers)}{query}"
        with make_app(url) as app:
            app.send_task("purify.plan", [1])
        with redis.Redis.from_url(url) as client:
            return client.llen("purify")

    trusted = f"?ssl_ca_certs={pem}"
    for untrusted in (["127.0.0.1"], ["localhost", trusted]):
        with pytest.raises(OperationalError, match="certificate verify failed"):
            send(*untrusted)
    assert send("127.0.0.1", trusted) == 1
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert send("127.0.0.1") == 1


def test_a_client_that_hangs_up_or_stalls_keeps_nothing_open(make_bench):
    bench = make_bench({"PURIFY_STALL_SECONDS": "2"})
    sent = bench.upload("large.bin", bytes(40 << 20))
    api = psutil.Process(bench.start_api().pid)
    token = bench.client().token(str(sent.file_id), "original").token
    download = f"GET /api/files/download/{token} HTTP/1.1\r\nHost: x\r\n\r\n"
    upload = (
        "POST /api/files/upload HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\n"
        f"Authorization: Bearer {bench.key}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nOne\n'
    )

    def ask(request):
        connection = socket.create_connection(("127.0.0.1", bench.port))
        connection.sendall(request.encode())
        return connection

    def stored_files():
        return [file for file in api.open_files() if "/storage/" in file.path]

    for _ in range(5):
        with ask(download) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 200")
    until(lambda: not stored_files())

    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(ask(each)) for each in (download, upload, "GET /", "")]
        ports = {connection.getsockname()[1] for connection in stalled}
        until(lambda: len(stored_files()) == 2)
        until(lambda: not any(c.raddr and c.raddr.port in ports for c in api.net_connections()))
        until(lambda: not stored_files())

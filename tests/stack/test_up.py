"""`purify up`, as a user runs it."""

import contextlib
import json
import os
import re
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

import purify
from purify.workers.stack.child import is_alive
from tests.support import corpora
from tests.support.command import PURIFY, run_purify
from tests.support.servers import share_programs
from tests.support.service import until

OPERATIONS = Path(__file__).parents[2] / "docs" / "operations.md"


class Up:
    def __init__(self, process, home, output):
        self.process, self.home, self._output = process, home, output
        until(lambda: "another terminal" in self.said or process.poll() is not None, 240)
        assert process.poll() is None, self.said
        self.kept = json.loads((home / "service.json").read_text())

    @property
    def said(self):
        return self._output.read_text()

    def client(self):
        return purify.Client(self.kept["url"], self.kept["api_key"])

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill_child(self, pid_file):
        os.kill(int((self.home / pid_file).read_text().split()[0]), signal.SIGKILL)

    def stop(self, number):
        family = self.family()
        self.process.send_signal(number)
        assert self.process.wait(120) == 0
        assert not [process for process in family if is_alive(process)]
        assert "Traceback" not in self.said


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PURIFY_HOME", str(tmp_path / "my home"))
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "none")
    return tmp_path / "my home"


@contextlib.contextmanager
def running(home, *flags, **env):
    output = home.parent / "output"
    command = [*PURIFY, "up", "--home", home, "--port=0", "--workers=1", *flags]
    with output.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | env)
    try:
        yield Up(process, home, output)
    finally:
        process.terminate()
        process.wait()


def follow_the_manual(heading, folder):
    section = OPERATIONS.read_text().partition(f"\n## {heading}\n")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, check=True)


def cleaned(client, file_id, folder):
    (folder / "out").unlink(missing_ok=True)
    client.download(file_id, folder / "out")
    return (folder / "out").read_text()


def test_a_home_lives_through_deaths_a_restart_and_a_restore(home, tmp_path):
    share_programs(home)
    page = tmp_path / "page.txt"
    page.write_text(corpora.page(1))
    expected = purify.clean(page.read_text()).text
    assert expected != page.read_text()

    with running(home) as first, first.client() as client:
        assert f"{first.kept['url']}/signin#key={first.kept['api_key']}" in first.said
        assert stat.S_IMODE((home / "service.json").stat().st_mode) == 0o600
        bound = [c for p in first.family() for c in p.net_connections() if not c.raddr]
        assert {connection.laddr.ip for connection in bound} == {"127.0.0.1"}

        second = run_purify("up", "--port=0")
        assert second.returncode == 2
        assert f"already runs in {home}, as process {first.process.pid}" in second.stderr

        upload = client.upload_file(page)
        assert client.wait(upload.job_id).status == "done"
        tasks = f"{first.kept['flower_url']}/api/tasks"
        assert httpx.get(tasks).status_code == 401
        login = ("purify", first.kept["flower_password"])
        until(lambda: "page.txt" in httpx.get(tasks, auth=login).text)

        for pid_file in ("run/worker-1.pid", "postgres/pid", "redis/pid"):
            first.kill_child(pid_file)
        until(lambda: first.said.count("was killed by SIGKILL; restarting it") == 3)
        until(lambda: httpx.get(f"{first.kept['url']}/healthz").is_success)
        assert client.wait(client.upload_file(page).job_id).status == "done"

        family = first.family()
        first.process.kill()
        until(lambda: not any(map(is_alive, family)))

    with running(home) as again, again.client() as client:
        assert again.kept["api_key"] == first.kept["api_key"]
        assert cleaned(client, upload.file_id, tmp_path) == expected
        doctor = run_purify("doctor")
        assert doctor.returncode == 0, doctor.stdout

        follow_the_manual("Back up", tmp_path)
        client.delete(upload.file_id)
        follow_the_manual("Restore", tmp_path)
        assert cleaned(client, upload.file_id, tmp_path) == expected
        again.stop(signal.SIGINT)


def test_given_servers_a_key_and_a_model_are_used(
    home, tmp_path, database_url, redis_url, model_server
):
    page = tmp_path / "page.txt"
    page.write_text("First line.\nSecond line.\n")
    model_server.rule = lambda request: [2]
    flags = ["--model=m", f"--base-url={model_server.url}", "--price=1,2", "--no-share"]
    flags += ['--extra-body={"seed": 7}']
    given = {"PURIFY_DATABASE_URL": database_url, "PURIFY_REDIS_URL": redis_url}
    with running(home, *flags, **given, PURIFY_API_KEY="my key") as up:
        with purify.Client(up.kept["url"], "my key") as client:
            upload = client.upload_file(page)
            assert client.wait(upload.job_id).status == "done"
            assert cleaned(client, upload.file_id, tmp_path) == "First line.\n"
        assert model_server.requests[-1].body["seed"] == 7
        assert not (home / "programs").exists()
        up.stop(signal.SIGTERM)
    assert not [url for url in given.values() if url in up.said]


def test_a_taken_port_is_refused_before_anything_is_installed(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_purify("up", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "already in use): choose another --port" in done.stderr
    assert not (home / "programs").exists()


def test_a_wrong_password_is_named_but_not_shown(home, postgres, redis_url):
    wrong = postgres.url("postgres").replace(postgres.password, "hunter2")
    env = {"PURIFY_DATABASE_URL": wrong, "PURIFY_REDIS_URL": redis_url}
    done = run_purify("up", "--port=0", env=env)
    assert done.returncode == 2
    assert "password authentication failed" in done.stderr
    assert "hunter2" not in done.stderr

"""What each release stored opens whole in this one."""

import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.command import run_purify
from tests.support.servers import server_programs
from tests.support.service import Cluster

RELEASES = ["0.1.0"]


@pytest.fixture(params=RELEASES)
def facts(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "facts.json").read_text())


def assert_taught(text, facts):
    """Since 0.3 a student amends the built-in judge, which may come to decide other lines anew."""
    if "lesson" not in facts:
        assert text == facts["taught"]
        return
    assert facts["lesson"] not in text
    assert all(line in text for line in facts["taught"].splitlines() if len(line) > 100)


def test_its_verdicts_are_not_paid_for_again(facts, tmp_path):
    # The model that gave them is long gone, so asking it would fail.
    env = facts["model"] | {"PURIFY_HOME": str(tmp_path / "home")}
    done = run_purify("clean", tmp_path / "page.txt", "--share", env=env)
    assert done.stdout.decode() == facts["judged"]


def test_a_verdict_that_may_have_been_shared_is_not_used_unasked(facts, tmp_path):
    env = facts["model"] | {"PURIFY_HOME": str(tmp_path / "home")}
    done = run_purify("clean", tmp_path / "page.txt", "--dry-run", env=env, check=True)
    assert re.search(r"requests: +1\n", done.stdout.decode())


def test_its_student_judges_as_it_did(facts, tmp_path):
    done = run_purify("clean", tmp_path / "page.txt", "--student", tmp_path / "student")
    assert_taught(done.stdout.decode(), facts)


def test_its_database_and_store_are_served(facts, tmp_path, database_url, redis_url):
    restore = [server_programs() / "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", "database.sql"]
    subprocess.run([*restore, database_url], cwd=tmp_path, check=True, capture_output=True)
    with Cluster(database_url, redis_url, tmp_path) as cluster:
        assert run_purify("migrate", env=cluster.env).returncode == 0
        cluster.start_worker()
        cluster.start_api()
        client = cluster.client(facts["key"])
        for file in facts["done"].values():
            assert client.token(file["file_id"]).sha256 == file["sha256"]
            client.download(file["file_id"], tmp_path / "out")
            results = zip(client.results(file["job_id"]), file["results"], strict=True)
            assert all(now.items() >= then.items() for now, then in results)
        assert len(list(client.failures(facts["done"]["rows.jsonl"]["job_id"]))) == 1
        assert client.search("渡轮")[0].filename == "说明.txt"
        talk = cluster.http(facts["key"]).get(f"/api/conversations/{facts['conversation']}")
        assert "You said: hello" in talk.text

        assert client.wait(facts["waiting"]["job_id"]).status == "done"
        output = client.download(facts["waiting"]["file_id"], tmp_path / "out")
        assert_taught(output.read_text(), facts)
        assert run_purify("audit", env=cluster.env).returncode == 0

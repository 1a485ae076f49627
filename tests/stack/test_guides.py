"""The commands of the guides, run as they are printed, and the README's demo."""

import contextlib
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import corpora
from tests.support.servers import share_programs
from tests.support.service import until

ROOT = Path(__file__).parents[2]
SMALL = "--port=0 --workers=1"


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch, own_home):
    """An empty folder with the examples, where `purify` is on the path."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "none")
    share_programs(Path(os.environ["PURIFY_HOME"]))


@pytest.fixture
def model(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    return model_server


@contextlib.contextmanager
def in_the_background(script, ready):
    log = Path("background.log")
    with log.open("w") as file:
        process = subprocess.Popen(["sh", "-ec", script], stdout=file, stderr=file)
    try:
        until(lambda: ready in log.read_text() or process.poll() is not None, 240)
        assert process.poll() is None, log.read_text()
        yield log.read_text()
    finally:
        process.terminate()
        process.wait()


def follow(guide):
    """Run each block of commands, and return all that they printed.

    In a `console` block, the lines that are not commands must be among those printed.
    """
    blocks = re.findall(r"^```(sh|console)\n(.*?)^```", (ROOT / guide).read_text(), re.M | re.S)
    variables, printed = "", ""
    with contextlib.ExitStack() as service:
        for kind, block in blocks:
            commands, shown = block.splitlines(), []
            if kind == "console":
                shown = [line for line in commands if not line.startswith(("$ ", "..."))]
                commands = [line[2:] for line in commands if line.startswith("$ ")]
            if commands[-1].startswith("purify up ") or commands[-1] == "purify up":
                script = "\n".join([*commands[:-1], f"exec {commands[-1]} {SMALL}"])
                service.enter_context(in_the_background(script, ready="Purify is up"))
                continue
            start = len(printed)
            for command in commands:
                if re.match(r"\w+=", command):
                    variables += f"{command}\n"
                    continue
                if "BATCH_ID" in command:
                    newest = re.findall(r"  batch (\S+)", printed)[-1]
                    command = command.replace("BATCH_ID", newest)
                done = subprocess.run(["sh", "-ec", variables + command], capture_output=True)
                said = (done.stdout + done.stderr).decode()
                assert done.returncode == 0, f"{command}\n{said}"
                printed += said
            assert [line for line in shown if line not in printed[start:].splitlines()] == []
    return printed


def test_one_text_and_a_criterion(model):
    model.rule = lambda asked: [n for n, line in asked.lines.items() if "Translator" in line]
    follow("docs/guide-text.md")
    novel = Path("examples/novel-zh.txt").read_text().split()
    assert Path("novel.txt").read_text().split() == [line for line in novel if "广告" not in line]
    assert "版权所有" not in Path("article.txt").read_text()
    assert "Translator" not in Path("story.txt").read_text()
    assert "Advertisement" in Path("story.txt").read_text()
    assert len(model.requests) == 1


def test_a_folder_for_rag():
    follow("docs/guide-rag.md")
    for folder in ("clean", "reviewed"):
        assert "Harbour Board" not in Path(folder, "report.md").read_text()
        mail = Path(folder, "timetable.md").read_text()
        assert "first ferry" in mail
        assert "confidential" not in mail
    assert not any(json.loads(Path("run.json").read_text())["changes"].values())


def test_a_bucket_of_shards(s3_bucket, model, monkeypatch):
    model.rule = lambda asked: [n for n, x in asked.lines.items() if "£" in x or x[-1] != "."]
    monkeypatch.setenv("BUCKET", s3_bucket.url.removeprefix("s3://"))
    files = s3_bucket.filesystem()
    for shard in range(2):
        pages = [corpora.page(f"{shard}-{n}", 3).splitlines(True) for n in range(15)]
        for n, lines in enumerate(pages):
            lines.insert(9, f"A ticket for the winter market is £{n + 3} at the door.\n")
        rows = "".join(json.dumps({"text": "".join(lines)}) + "\n" for lines in pages)
        files.pipe_file(f"{s3_bucket.url}/raw/{shard}.jsonl.gz", gzip.compress(rows.encode()))

    assert follow("docs/guide-bucket.md").count("Agreement with gpt-6-luna on 30 documents") == 2

    def tickets(folder):
        rows = gzip.decompress(files.cat_file(f"{s3_bucket.url}/{folder}/0.jsonl.gz"))
        assert rows.count(b"\n") == 15
        assert b"Sign in" not in rows
        return rows.count(b"A ticket")

    assert (tickets("trial"), tickets("clean")) == (15, 0)


def test_the_demo_cleans_the_examples_in_the_service():
    Path("scripts").mkdir()
    shutil.copy(ROOT / "scripts/demo", "scripts")
    Path("scripts/run").symlink_to(shutil.which("purify"))  # Purify is installed already.
    with in_the_background(f"exec scripts/demo {SMALL}", ready="examples are cleaned") as said:
        assert "/signin#key=" in said
        assert "examples/company/  batch" in said

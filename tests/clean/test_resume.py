"""Processes, interruptions, and picking up again."""

import fcntl
import gzip
import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from purify.pipelines.runner.output import Output
from tests.clean.corpus import (
    RULES,
    clean,
    files_in,
    jsonl,
    make_files,
    pages,
    texts_in,
    wait_until,
)
from tests.support.command import PURIFY


@pytest.fixture
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_files("in", {f"{n}.jsonl.gz": gzip.compress(jsonl(*pages(300, n)), 1) for n in range(4)})


def start(*args, **options):
    return subprocess.Popen([*PURIFY, "clean", *RULES, *args], stderr=subprocess.PIPE, **options)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def partial_size(folder):
    try:
        return sum(path.stat().st_size for path in Path(folder).glob(".purify-*"))
    except FileNotFoundError:
        return 0


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_bytes_of_an_undisturbed_one(shards, stop):
    clean("in", "-o", "whole", "--jobs", 1, "--report", "whole.json")
    arguments = ("in", "-o", "out", "--jobs", "2", "--report", "out.json")
    with start(*arguments) as process:
        wait_until(lambda: os.path.exists("out/0.jsonl.gz") and any(Path("out").glob(".purify-*")))
        workers = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert len(workers) == 2
    wait_until(lambda: all(map(is_gone, workers)))
    whole = files_in("whole")
    assert all(whole[name] == data for name, data in files_in("out").items() if name[0] != ".")

    assert "resumed" in clean(*arguments).stderr
    assert files_in("out") == whole
    resumed, undisturbed = (json.loads(Path(f"{n}.json").read_text()) for n in ("out", "whole"))
    assert resumed | {"run": None} == undisturbed | {"run": None}  # That has the date and paths.


def test_only_what_changed_is_done_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_files(
        "in", {f"{n}.jsonl": jsonl("a\nJUNK") for n in "abc"} | {"d.jsonl": jsonl("d") + b"{\n"}
    )
    clean("in", "-o", "out")
    failures, before = Path("out.failed.jsonl").read_bytes(), os.stat("in/a.jsonl")
    make_files(".", {"in/a.jsonl": jsonl("z\nJUNK"), "out/b.jsonl": b"spoilt"})
    os.utime("in/a.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    done = clean("in", "-o", "out")
    assert (done.returncode, "resumed    2 files" in done.stderr) == (1, True)
    assert [texts_in(data)[0] for data in files_in("out").values()] == ["z\n", "a\n", "a\n", "d"]
    assert Path("out.failed.jsonl").read_bytes() == failures

    assert "resumed" not in clean("in", "-o", "out", "--drop", "a").stderr
    assert texts_in(files_in("out")["c.jsonl"]) == [""]


@pytest.mark.slow
def test_a_worker_that_is_killed_costs_nothing(shards):
    with start("in", "-o", "out", "--jobs", "2") as process:
        wait_until(lambda: partial_size("out"))
        psutil.Process(process.pid).children()[0].kill()
        process.communicate()
    assert process.returncode == 0
    for number, data in enumerate(files_in("out").values()):
        assert texts_in(gzip.decompress(data)) == [
            p.replace("JUNK\n", "") for p in pages(300, number)
        ]


def test_two_runs_do_not_write_one_output_at_once(tmp_path):
    with start("-", "-o", tmp_path / "out.jsonl", "--jobs", "1", stdin=subprocess.PIPE) as first:
        first.stdin.write(jsonl(*pages(200)))
        wait_until(lambda: partial_size(tmp_path))
        second = clean("-", "-o", tmp_path / "out.jsonl", input=b"")
        first.communicate()
    assert (first.returncode, second.returncode) == (0, 2)
    assert "another `purify clean`" in second.stderr


def test_a_run_that_starts_as_another_ends_leaves_its_output_whole(tmp_path, monkeypatch):
    first, lock = Output(path := str(tmp_path / "out.txt")), fcntl.flock
    first.stream.write(b"whole")
    monkeypatch.setattr(fcntl, "flock", lambda *arguments: (first.commit(), lock(*arguments)))
    with pytest.raises(OSError, match="another `purify clean`"):
        Output(path)
    assert Path(path).read_bytes() == b"whole"


def test_a_home_that_cannot_be_written_only_costs_resuming(tmp_path):
    make_files(tmp_path, {"a.txt": b"a\nJUNK\n"})
    home = {"PURIFY_HOME": str(tmp_path / "a.txt" / "home")}
    done = clean(tmp_path / "a.txt", "-o", tmp_path / "b.txt", env=home)
    assert (done.returncode, (tmp_path / "b.txt").read_bytes()) == (0, b"a\n")
    assert "cannot be resumed" in done.stderr

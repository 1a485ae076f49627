"""Which inputs go where, and what is said when one is bad."""

import gzip
import json
import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import purify
from purify import InputError, SettingsError
from purify.pipelines.pieces import CorpusOptions
from purify.pipelines.runner.plan import make_plan
from tests.clean.corpus import RULES, clean, files_in, jsonl, make_files, pages, texts_in
from tests.formats.samples import texts_of, write
from tests.support.command import PURIFY


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_keeps_its_shape_and_failures_are_listed_beside_it():
    good = {
        "a/notes.MD": b"kept\r\nJUNK\r\n",
        "a/b/shard.jsonl": jsonl("one\nJUNK") + b"{broken\n" + jsonl("JUNK"),
        "page.html": b"<p>page<p>JUNK",
        "page.txt": b"text\n",
        ".DS_Store": b"\0",
    }
    cut = gzip.compress(jsonl(*pages(200)))[:-100]
    make_files("in", good | {"cut.jsonl.gz": cut, "paper.pdf": b"%PDF-1.4"})
    done = clean("in", "-o", "out")
    assert done.returncode == 1
    assert files_in("out") == {
        "a/notes.MD": b"kept\r\n",
        "a/b/shard.jsonl": jsonl("one\n", ""),
        "page.txt": b"text\n",
        "page-2.txt": b"page\n",
    }
    failed = [json.loads(line) for line in Path("out.failed.jsonl").read_text().splitlines()]
    assert [(each["file"], each["row"], each["record"]) for each in failed] == [
        ("in/a/b/shard.jsonl", 2, "{broken"),
        ("in/cut.jsonl.gz", None, None),
        ("in/paper.pdf", None, None),
    ]
    assert "in/a/b/shard.jsonl, row 2: not valid JSON" in done.stderr
    assert "in/cut.jsonl.gz: truncated" in done.stderr
    assert "8 in, 5 out (1 emptied, 3 failed)" in done.stderr
    assert "lines      8 in, 4 out" in done.stderr

    make_files("in", {"a/b/shard.jsonl": jsonl("one")})
    os.unlink("in/cut.jsonl.gz")
    os.unlink("in/paper.pdf")
    assert clean("in", "-o", "out").returncode == 0
    assert not os.path.exists("out.failed.jsonl")


def test_standard_input_goes_to_standard_output_unpacked():
    done = clean("-", "-q", input=gzip.compress(jsonl("a\nJUNK")))
    assert (done.returncode, done.stdout, done.stderr) == (0, jsonl("a\n"), "")


def test_several_inputs_join_in_one_file_without_any_of_a_truncated_one():
    files = {
        "a.jsonl": jsonl("a\nJUNK").rstrip(),
        "b.jsonl.gz": gzip.compress(jsonl(*pages(200)))[:-100],
        "c.csv": write("csv", ["c"]),
        "d.txt": "d\nJUNK".encode("utf-16"),
    }
    make_files(".", files)
    assert clean(*files, "missing.txt", "-o", "all.json.gz").returncode == 1
    assert texts_of("json", gzip.decompress(Path("all.json.gz").read_bytes())) == [
        "a\n",
        "c",
        "d\n",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt", "-o", "out.txt"], "missing.txt: no such file"),
        (["*.csv", "-o", "out"], "*.csv: no file matches"),
        (["a.txt", "-o", "a.txt/b.txt"], "cannot write a.txt/b.txt"),
        (["a.txt", "-o", "/dev/full"], "no space left"),
        (["a.txt", "--encoding", "klingon"], "unknown encoding 'klingon'"),
        (["a.txt", "--report", "out.xls"], "ends in .json"),
    ],
)
def test_a_wrong_call_exits_2_and_writes_nothing(arguments, message):
    if "/dev/full" in arguments and not os.path.exists("/dev/full"):
        pytest.skip("only Linux has a device that is always full")
    make_files(".", {"a.txt": b"a\n"})
    done = clean(*arguments)
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr
    assert os.listdir() == ["a.txt"]


def places(*inputs, output="out/", **options):
    plan = make_plan(inputs, output, CorpusOptions(**options))
    return [target.path for target in plan.targets]


def test_inputs_are_placed_as_a_copy_would_place_them():
    make_files(".", dict.fromkeys(["x/a.txt", "x/deep/b.txt", "y/a.txt", "odd[1].txt"], b""))
    os.symlink("..", "x/deep/loop")
    assert places("x") == ["out/a.txt", "out/deep/b.txt"]
    assert places("x", "y") == ["out/x/a.txt", "out/x/deep/b.txt", "out/y/a.txt"]
    assert places("x/deep/b.txt", "y/a.txt", "./y/a.txt") == ["out/b.txt", "out/a.txt"]
    assert places("x/a.txt", "y/a.txt") == places("*/a.txt") == ["out/x/a.txt", "out/y/a.txt"]
    assert places("odd[1].txt") == ["out/odd[1].txt"]
    assert places("y", output_format="jsonl", compression="gz") == ["out/a.jsonl.gz"]


def test_an_output_inside_the_input_folder_is_not_read_back():
    make_files("in", dict.fromkeys(["a.txt", "clean/a.txt", "clean.failed.jsonl"], b""))
    assert places("in", output="in/clean") == ["in/clean/a.txt"]
    assert places("in/**/*.*", output="in/clean") == ["in/clean/a.txt"]


@pytest.mark.parametrize(
    ("inputs", "output", "extra"),
    [
        (["in/a.json"], "in/a.json", {}),
        (["in/a.json"], "in", {}),
        (["in/a.json"], "soft.json", {}),
        (["in/a.json"], "hard.json", {}),
        (["in"], "in/../in", {}),
        (["in"], "in/a.json", {}),
        (["in/*.json"], "in/", {}),
        (["in/a.json"], "b.json", {"report": "in/a.json"}),
        (["in"], "out", {"report": "in/a.json"}),
        (["in/a.json"], "b.json", {"failed_list": "in/a.json"}),
    ],
)
def test_an_input_is_never_overwritten(inputs, output, extra):
    make_files("in", {"a.json": b"[]", "b.json": b"[]"})
    os.symlink("in/a.json", "soft.json")
    os.link("in/a.json", "hard.json")
    with pytest.raises(SettingsError, match=r"overwrite|input folder"):
        make_plan(inputs, output, CorpusOptions(), **extra)


def test_appending_to_the_input_is_refused():
    make_files(".", {"a.txt": b"a\n"})
    with open("a.txt", "ab") as file:
        done = subprocess.run([*PURIFY, "clean", "a.txt"], stdout=file, stderr=subprocess.PIPE)
    assert (done.returncode, Path("a.txt").read_bytes()) == (2, b"a\n")


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("b.html", {}, "read but not written"),
        ("b.txt", {"annotate": True}, "plain text has none"),
        ("b.csv", {"output_format": "jsonl"}, "contradicts"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_at_once(output, options, message):
    with pytest.raises(SettingsError, match=message):
        places("a.txt", output=output, **options)


def test_a_reader_that_leaves_early_ends_the_run_quietly():
    make_files(".", {"a.jsonl": jsonl(*pages(100))})
    with subprocess.Popen(
        [*PURIFY, "clean", *RULES, "a.jsonl"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("rest", "status", "said"),
    [
        ("a.jsonl -o out.jsonl --diff | head -1", 0, ""),
        ("a.jsonl bad.jsonl -o out.jsonl 2>&1 | true", 1, ""),
        ("a.jsonl -o out.jsonl <&- >&- 2>&-", 0, ""),
        ("a.jsonl >&-", 2, "purify: cannot write standard output: it is closed\n"),
        ("- <&-", 2, "purify: standard input: it is closed\n"),
    ],
)
def test_a_closed_stream_costs_no_output_file_and_is_otherwise_named(rest, status, said):
    make_files(".", {"a.jsonl": jsonl(*["kept\nJUNK" + "x" * 200] * 2000), "bad.jsonl": b"{\n"})
    command = f"{shlex.join(PURIFY)} clean -q --judge rules --drop JUNK {rest}"
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, said)
    if "-o" in rest:
        assert texts_in(Path("out.jsonl").read_bytes()) == ["kept\n"] * 2000


def test_runs_into_one_folder_keep_each_others_failures():
    def listed_after(source):
        with suppress(InputError):
            purify.clean_file(source, "out/", judge="rules")
        lines = Path("out.failed.jsonl").read_text().splitlines()
        return [json.loads(line)["file"] for line in lines]

    bad = jsonl("a") + b"{}\n"
    make_files(".", {"a.jsonl": bad, "b.jsonl": jsonl("b"), "in/c.jsonl": bad, "in/d.txt": b"d"})
    assert listed_after("a.jsonl") == listed_after("b.jsonl") == ["a.jsonl"]
    assert listed_after("in") == listed_after("in") == ["a.jsonl", "in/c.jsonl"]
    os.unlink("in/c.jsonl")
    assert listed_after("in") == ["a.jsonl"]
    make_files(".", {"a.jsonl": jsonl("a")})
    purify.clean_file("./a.jsonl", "out/", judge="rules")
    assert not os.path.exists("out.failed.jsonl")


@pytest.mark.slow
def test_s3_prefixes_are_read_written_and_resumed(s3_bucket):
    filesystem, url = s3_bucket.filesystem(), s3_bucket.url
    filesystem.pipe(f"{url}/in/a/one.jsonl", jsonl("a\nJUNK") + b"{\n")
    filesystem.pipe(f"{url}/in/two.parquet", write("parquet", ["b\nJUNK"]))
    assert clean(f"{url}/in", "-o", f"{url}/out").returncode == 1
    filesystem.invalidate_cache()
    assert texts_in(filesystem.cat(f"{url}/out/a/one.jsonl")) == ["a\n"]
    assert texts_of("parquet", filesystem.cat(f"{url}/out/two.parquet")) == ["b\n"]
    assert json.loads(filesystem.cat(f"{url}/out.failed.jsonl"))["row"] == 2

    filesystem.pipe(f"{url}/in/a/one.jsonl", jsonl("c\nJUNK"))
    assert "resumed    1 file" in clean(f"{url}/in", "-o", f"{url}/out").stderr
    done = clean(f"{url}/out/*/*.jsonl", f"{url}/nothing.jsonl")
    assert (done.returncode, texts_in(done.stdout)) == (1, ["c\n"])
    assert f"{url}/nothing.jsonl: no such file" in done.stderr

"""Only what changed is cleaned again, and --sync removes only what Purify wrote."""

import json
import os
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import purify
from purify.pipelines.core.home import home
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.runner.checkpoint import Checkpoint
from purify.pipelines.runner.claims import claimed
from purify.pipelines.runner.plan import make_plan
from tests.clean.corpus import clean, files_in, jsonl, make_files

RULES = {"judge": "rules", "drop": "JUNK"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_files("in", {f"{name}.jsonl": jsonl(f"{name}\nJUNK") for name in ("a", "b", "sub/c", "d")})


def written():
    return {name: os.stat(f"out/{name}").st_mtime_ns for name in files_in("out")}


def test_the_report_lists_what_was_added_changed_and_removed():
    def changes(*flags):
        done = clean("in", "-o", "out", "--report", "report.json", *flags)
        found = json.loads(Path("report.json").read_text())["changes"]
        return {key: [each["output"] for each in own] for key, own in found.items() if own}, done

    purify.clean_file("in", "out", threshold=1, drop="JUNK")
    make_files("in", {"a.jsonl": jsonl("z\nJUNK"), "e.jsonl": jsonl("e")})
    os.remove("in/sub/c.jsonl")
    assert changes()[0] == {"added": ["e.jsonl"], "changed": ["a.jsonl"], "stale": ["sub/c.jsonl"]}
    found, done = changes("--sync")
    assert found == {"removed": ["sub/c.jsonl"]}
    assert "0 added, 0 changed, 1 removed" in done.stderr
    assert list(files_in("out")) == ["a.jsonl", "b.jsonl", "d.jsonl", "e.jsonl"]


@pytest.mark.parametrize("more", [{}, {"drop_repeated": 3}])
def test_a_copy_with_the_same_content_is_skipped(more):
    with zipfile.ZipFile("in/e.zip", "w") as archive:
        archive.writestr("e.txt", "e\nJUNK\n")
    purify.clean_file("in", "out", **RULES, **more)
    before = written()
    shutil.move("in", "old")
    shutil.copytree("old", "in", copy_function=shutil.copy)
    purify.clean_file("in", "out", **RULES, **more)
    assert written() == before
    make_files("in", {"a.jsonl": jsonl("z\nJUNK")})  # Of the same size.
    purify.clean_file("in", "out", **RULES, **more)
    again = {name for name, at in written().items() if at != before[name]}
    assert again == (set(before) if more else {"a.jsonl"})


def test_sync_leaves_what_purify_did_not_write():
    purify.clean_file("in", "out", **RULES)
    make_files("out", {"mine.jsonl": b"mine", "a.jsonl": b"edited"})
    for name in ("a", "b"):
        os.remove(f"in/{name}.jsonl")
    for record in (home() / "runs").iterdir():
        os.utime(record, (0, 0))
    purify.clean_file("in/d.jsonl", "other.jsonl", **RULES)  # It sweeps old records away.
    purify.clean_file("in", "out", sync=True, **RULES)
    assert list(files_in("out")) == ["a.jsonl", "d.jsonl", "mine.jsonl", "sub/c.jsonl"]


@pytest.mark.parametrize("fault", ["missing", "empty", "broken link"])
def test_sync_does_not_act_on_a_listing_that_failed(fault):
    purify.clean_file("in", "out", **RULES)
    shutil.rmtree("in/sub" if fault == "broken link" else "in")
    if fault == "empty":
        os.mkdir("in")
    elif fault == "broken link":
        os.symlink("unmounted", "in/sub")
    with pytest.raises(purify.InputError):
        purify.clean_file("in", "out/", sync=True, **RULES)
    assert len(files_in("out")) == 4


def test_sync_is_refused_for_files_named_one_by_one():
    with pytest.raises(purify.SettingsError, match="a glob in quotes"):
        purify.clean_file("in/a.jsonl", "out/", sync=True, **RULES)


def test_inputs_of_one_stem_keep_their_outputs_as_others_come_and_go():
    def synced():
        purify.clean_file("in", "out", sync=True, **RULES)
        return {name: Path("out", name).read_text() for name in files_in("out") if name[0] == "r"}

    make_files("in", {"r.htm": b"<p>first", "r.html": b"<p>second"})
    assert synced() == {"r.txt": "first\n", "r-2.txt": "second\n"}
    os.remove("in/r.htm")
    assert synced() == {"r-2.txt": "second\n"}
    make_files("in", {"r.xhtml": b"<p>third"})
    assert synced() == {"r.txt": "third\n", "r-2.txt": "second\n"}


def test_a_run_does_not_replace_the_output_of_another_input():
    make_files("other", {"a.jsonl": jsonl("other"), "e.jsonl": jsonl("e")})
    shutil.copy("in/b.jsonl", "other")
    purify.clean_file("in", "out", **RULES)
    first = Path("out/a.jsonl").read_bytes()
    done = clean("other", "-o", "out", check=False)
    assert done.returncode == 1
    assert f"other/a.jsonl: out/a.jsonl is the output of {Path.cwd()}/in/a.jsonl" in done.stderr
    assert "b.jsonl" not in done.stderr  # A copy is the same input.
    assert Path("out/a.jsonl").read_bytes() == first
    assert "e.jsonl" in files_in("out")
    os.remove("out/a.jsonl")
    purify.clean_file("other", "out", **RULES)
    with pytest.raises(purify.InputError, match="is the output of"):
        purify.clean_file("in/a.jsonl", "out/", **RULES)
    assert Path("out/a.jsonl").read_bytes() == jsonl("other")


def test_a_folder_that_was_moved_keeps_its_outputs(caplog):
    purify.clean_file("in", "out", **RULES)
    shutil.move("in", "moved")
    make_files("moved", {"a.jsonl": jsonl("edited")})
    purify.clean_file("moved", "out", **RULES)
    assert Path("out/a.jsonl").read_bytes() == jsonl("edited")
    assert "replacing the outputs of inputs that are gone: 4" in caplog.text


def test_an_output_is_taken_while_its_run_has_yet_to_write_it():
    make_files("other", {"a.jsonl": jsonl("other")})
    with closing(Checkpoint(["a run"], "out")) as going:
        claimed(make_plan(["in"], "out/", CorpusOptions()), going)
        with pytest.raises(purify.InputError, match="is the output of"):
            purify.clean_file("other", "out/", **RULES)
    purify.clean_file("other", "out/", **RULES)
    assert list(files_in("out")) == ["a.jsonl"]

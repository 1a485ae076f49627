"""What earlier runs left behind: their outputs, and their records in the home folder."""

import os
import resource
import time
from contextlib import closing

from purify.pipelines.core.home import home
from purify.pipelines.runner.checkpoint import Checkpoint, key_of
from tests.clean.corpus import files_in, make_files
from tests.support.command import run_purify


def record(name):
    with closing(Checkpoint([name], name)) as checkpoint:
        checkpoint.finish("key", name, {})
    return home() / "runs" / f"{key_of([name])}.v1.sqlite"


def is_recorded(name):
    with closing(Checkpoint([name], name)) as checkpoint:
        return checkpoint.finished("key") == (name, {})


def test_a_text_that_is_now_dropped_takes_its_earlier_output_with_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_files("in", {"a.txt": b"SECRET\n", "b.txt": b"b\nSECRET\n", "c.txt": b"\0\1\2"})
    make_files("out", {"a.txt": b"SECRET\n", "c.txt": b"good\n"})
    command = "clean in -o out --judge rules --drop SECRET --drop-empty"
    for resumed in (False, True):
        done = run_purify(*command.split())
        assert files_in("out") == {"b.txt": b"b\n", "c.txt": b"good\n"}
        assert "out/c.txt is from before" in done.stderr
        assert "1 dropped as empty" in done.stderr
        assert ("resumed    2 files" in done.stderr) == resumed


def test_a_full_disk_does_not_cost_the_record(caplog):
    record("out")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        Checkpoint(["out"], "out").close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot be resumed" in caplog.text
    assert is_recorded("out")


def test_a_damaged_record_is_replaced_at_once(caplog):
    record("out").write_bytes(b"no database" * 1000)
    assert not is_recorded("out")
    record("out")
    assert is_recorded("out")
    assert not caplog.text


def test_records_that_nobody_has_used_for_a_month_are_removed():
    paths = {name: record(name) for name in ("old", "recent", "running", "resumed")}
    with closing(Checkpoint(["running"], "running")):
        for path in (home() / "runs").iterdir():
            days = 29 if path.name.startswith(key_of(["recent"])) else 31
            os.utime(path, (time.time() - days * 86400,) * 2)
        assert is_recorded("resumed")
    assert [name for name, path in paths.items() if not path.exists()] == ["old"]
    assert not list((home() / "runs").glob(f"{key_of(['old'])}*"))


def test_a_saved_piece_that_a_power_cut_damaged_is_not_taken_for_done():
    with closing(Checkpoint(["out"], "out")) as checkpoint:
        for number, piece in enumerate([b"whole", b"changed", b"cut short"]):
            checkpoint.add_piece("key", 0, number, piece, True)
    (journal,) = (home() / "runs").glob("*.pieces")
    journal.write_bytes(journal.read_bytes().replace(b"changed", b"\0" * 7)[:-1])
    with closing(Checkpoint(["out"], "out")) as checkpoint:
        checkpoint.keep_only({"key"})
        assert [checkpoint.has_piece("key", 0, n) for n in range(4)] == [True, False, False, False]
        checkpoint.add_piece("key", 0, 1, b"second", True)
        checkpoint.add_piece("key", 0, 2, b"third", True)
        assert list(checkpoint.pieces("key", 0)) == [b"whole", b"second", b"third"]


def test_a_finished_file_gives_back_the_room_of_its_pieces():
    with closing(Checkpoint(["out"], "out")) as checkpoint:
        checkpoint.add_piece("unfinished", 0, 0, b"kept", True)
        checkpoint.add_piece("finished", 0, 0, b"gone", True)
        checkpoint.drop_pieces("finished")
        (journal,) = (home() / "runs").glob("*.pieces")
        assert journal.read_bytes() == checkpoint.piece("unfinished", 0, 0) == b"kept"
        checkpoint.drop_pieces("unfinished")
        assert not journal.exists()

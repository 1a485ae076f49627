"""The installer, against a conda channel of one tiny package in a local folder."""

import hashlib
import io
import json
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from rattler import Subdir

from purify.pipelines.core.errors import ServiceError, SettingsError
from purify.workers.stack.programs import install


@pytest.fixture
def package(tmp_path, monkeypatch):
    about = {"name": "hello", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch"}
    files = {"bin/hello": "hi", "info/files": "bin/hello\n", "info/index.json": json.dumps(about)}
    channel = tmp_path / "channel"
    for subdir in ("noarch", str(Subdir.current())):
        (channel / subdir).mkdir(parents=True)
        (channel / subdir / "repodata.json").write_text('{"packages": {}}')
    path = channel / "noarch" / "hello-1-0.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    about["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (channel / "noarch" / "repodata.json").write_text(json.dumps({"packages": {path.name: about}}))
    monkeypatch.setenv("PURIFY_CONDA_CHANNEL", channel.as_uri())
    return path


def test_several_at_once_fetch_once(package, tmp_path):
    fetches = []

    def one(_):
        programs = install(tmp_path / "a b", ["hello"], announce=lambda: fetches.append(1))
        return (programs / "hello").read_text()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(one, range(3))) == ["hi"] * 3
    assert fetches == [1]


def test_a_failed_install_says_what_to_do_and_the_next_starts_clean(package, tmp_path):
    whole = package.read_bytes()
    package.write_bytes(whole[:40])
    with pytest.raises(ServiceError, match=r"(?s)Could not install hello.*PURIFY_CONDA_CHANNEL"):
        install(tmp_path / "programs", ["hello"])
    half_written = tmp_path / "programs/env/bin/hello"
    half_written.parent.mkdir(parents=True, exist_ok=True)
    half_written.write_text("h")
    package.write_bytes(whole)
    assert (install(tmp_path / "programs", ["hello"]) / "hello").read_text() == "hi"


def test_a_moved_install_is_made_again(package, tmp_path):
    install(tmp_path / "old", ["hello"])
    shutil.move(tmp_path / "old", tmp_path / "new")
    fetches = []
    install(tmp_path / "new", ["hello"], announce=lambda: fetches.append(1))
    assert fetches == [1]


@pytest.mark.parametrize("name", ["a$b", "x" * 250], ids=["shell character", "too long"])
def test_a_folder_that_postgres_cannot_run_from_is_refused_at_once(name, package, tmp_path):
    with pytest.raises(SettingsError, match="--home"):
        install(tmp_path / name, ["hello"])

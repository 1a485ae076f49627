"""Installs the last commit outside the checkout, with no C compiler on the path, and runs it.

python -m benchmarks.installing [wheel] [git]

`wheel` installs a wheel that was built here from the source distribution, and `git` installs from
this repository's URL. Each must hold all of the package's files and nothing else, and must clean a
page and a PDF to the same bytes as the checkout does, with `purify clean` and through `purify up`.
It takes some minutes.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import purify
from tests.support.servers import share_programs

ROOT = Path(__file__).resolve().parents[1]
FILES = [ROOT / "tests/release/students/page.html", ROOT / "examples/company/report.pdf"]
_ONLY_COMPILED = (".pxd", ".c", ".h")
_LIST_INSTALLED = "from importlib.metadata import files; print(*files('purify'), sep='\\n')"
_COMPILER = re.compile(r"(?:.*-)?(?:cc|c\+\+|c[89]9|gcc|g\+\+|clang|cpp|ccache|ld|as)(?:[-.+].*)?")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def package_files():
    """The committed files of the package, by their paths through the links in purify/."""
    patterns = "purify/*.*", "pipelines", "workers", "db", "docs/*.md"
    paths = output_of("git", "ls-files", *patterns, cwd=ROOT, text=True).splitlines()
    return {path if path.startswith("purify/") else f"purify/{path}" for path in paths}


def check_sdist(path):
    with tarfile.open(path) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    missing = package_files() - held
    assert not missing, f"not in the source distribution: {sorted(missing)}"


def check_installed(python, folder):
    listed = output_of(python, "-c", _LIST_INSTALLED, cwd=folder, text=True).splitlines()
    others = re.compile(r"__pycache__|\.dist-info/|/bin/purify$")
    held = {re.sub(r"\.[\w-]+\.so$", ".pyx", path) for path in listed if not others.search(path)}
    wanted = {path for path in package_files() if not path.endswith(_ONLY_COMPILED)}
    assert not wanted - held, f"not installed: {sorted(wanted - held)}"
    extra = held - package_files()
    assert not extra, f"installed, but no part of the package: {sorted(extra)}"
    print(f"  it holds the package's {len(wanted)} files, and no others")


def wheel(folder):
    output_of("git", "clone", "--quiet", ROOT, folder / "clone")
    output_of(sys.executable, "-m", "build", "--outdir", folder / "dist", folder / "clone")
    check_sdist(next(folder.glob("dist/*.tar.gz")))
    return next(folder.glob("dist/*.whl"))


def git(folder):
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT, text=True).strip()
    return f"git+{ROOT.as_uri()}@{commit}"


def without_compilers(folder):
    """A folder of links to the system's other programs."""
    folder.mkdir()
    programs = {path.name: path for place in ("/bin", "/usr/bin") for path in Path(place).iterdir()}
    for name, path in programs.items():
        if not _COMPILER.fullmatch(name):
            (folder / name).symlink_to(path)
    return str(folder)


def through_service(command, folder, env):
    home = Path(env["PURIFY_HOME"])
    share_programs(home)
    up = [command, "up", "--port=0", "--workers=1"]
    with subprocess.Popen(
        up, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as service:
        try:
            assert any("another terminal" in line for line in service.stdout), "it did not start"
            kept, outputs = json.loads((home / "service.json").read_text()), {}
            for path in FILES:
                output_of(command, "upload", path, "--wait", cwd=folder, env=env)
                with purify.Client(kept["url"], kept["api_key"]) as client:
                    (job,) = {job.job_id for job in client.jobs()} - set(outputs)
                output_of(command, "download", job, "-o", f"{job}.txt", cwd=folder, env=env)
                outputs[job] = (folder / f"{job}.txt").read_bytes()
            return list(outputs.values())
        finally:
            service.terminate()
            service.communicate()


def try_install(source, folder):
    env = {name: value for name, value in os.environ.items() if name not in ("CC", "PYTHONPATH")}
    env |= {"PATH": without_compilers(folder / "path"), "PURIFY_HOME": str(folder / "home")}
    env |= {"PURIFY_EMBEDDING_MODEL": "none", "PURIFY_MODEL": ""}
    output_of(sys.executable, "-m", "venv", folder / "venv")
    started, command = time.perf_counter(), folder / "venv/bin/purify"
    pip = [folder / "venv/bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt"]
    output_of(*pip, source, cwd=folder, env=env)
    print(f"  installed in {time.perf_counter() - started:.0f} s")
    check_installed(folder / "venv/bin/python", folder)

    def cleaned(*program, options=()):
        runs = ([*program, "clean", "--quiet", path, *options] for path in FILES)
        return [output_of(*run, cwd=folder, env=env) for run in runs]

    checkout, markdown = (sys.executable, "-m", "purify"), ("--markdown", "--metadata")
    expected = cleaned(*checkout)
    assert all(expected)
    assert cleaned(command) == expected
    assert cleaned(command, options=markdown) == cleaned(*checkout, options=markdown)
    assert through_service(command, folder, env) == expected
    print("  `purify clean` and `purify up` gave the checkout's bytes for a page and a PDF")


def main():
    ways = {"wheel": wheel, "git": git}
    for name in sys.argv[1:] or ways:
        print(f"From {name}:", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            try_install(ways[name](Path(folder)), Path(folder))


if __name__ == "__main__":
    main()

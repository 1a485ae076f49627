"""PDF to clean text beside `pdftotext`, how it grows with the pages, and how a bomb is refused.

python -m benchmarks.formats.office_speed [PDF...]
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support.office import report

PURIFY = [sys.executable, "-m", "purify", "clean", "--jobs", "1"]
CAP = 1 << 30


def measure(*command: object, capped: bool = False) -> tuple[float, float, str]:
    """CPU seconds, peak MB, and what it said."""

    def cap() -> None:
        if capped:
            resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))

    with tempfile.TemporaryFile("w+") as said:
        arguments = list(map(str, command))
        child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=said, preexec_fn=cap)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        said.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said.read()


def speed(paths: list[str]) -> None:
    infos = (subprocess.check_output(["pdfinfo", path], text=True) for path in paths)
    pages = sum(int(re.findall(r"Pages: +(\d+)", info)[0]) for info in infos)
    ours = measure(*PURIFY, *paths)[0]
    theirs = sum(measure("pdftotext", path, "-")[0] for path in paths)
    print(f"{pages:,} pages: {pages / ours:.0f} a CPU second, {theirs / ours:.2f}× pdftotext")


def growth(folder: Path) -> None:
    for pages in (5, 500, 5000):
        (path := folder / f"{pages}.pdf").write_bytes(report(pages, paragraphs=10))
        seconds, memory, _ = measure(*PURIFY, path)
        print(f"{pages:,} pages: {seconds:.2f} CPU s, {memory:.0f} MB")


def bomb(folder: Path) -> None:
    with (
        zipfile.ZipFile(path := folder / "bomb.docx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(1500):
            member.write(b"<p/>" * (1 << 18))
    seconds, memory, said = measure(*PURIFY, path, capped=True)
    print(f"1.5 GB in a DOCX, under a 1 GB cap: {seconds:.2f} CPU s, {memory:.0f} MB\n{said}")


if __name__ == "__main__":
    if sys.argv[1:]:
        speed(sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
        bomb(Path(folder))

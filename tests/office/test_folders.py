"""A company's folder, through the command."""

import json
import zipfile

import pytest

from purify.pipelines.streams.filters import FileFilter
from tests.support.command import run_purify
from tests.support.office import PICTURE, docx, mail, paragraph, pdf, prose, report, zipped


def test_a_folder_of_everything(tmp_path):
    files = {
        "report.pdf": report(),
        "memo.DOCX": docx(paragraph("Tides")),
        "~$memo.docx": b"\x07Ann Lee\0\0\0\0",
        "scan.pdf": pdf(PICTURE),
        "mail/1.eml": mail("Six."),
        "old/report.pdf": report(),
        "site/logo.png": b"\x89PNG",
        "site/app.js?v=3": b"let a\n",
        "more.zip": zipped({"a.pdf": report(), "a.css": "p {}", "old/b.txt": "b"}),
    }
    for name, data in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    flags = "--exclude", "old", "--markdown", "--metadata", "--report", "report.json"
    done = run_purify("clean", "in", "-o", "out", *flags, cwd=tmp_path)
    assert done.returncode == 1
    assert "in/scan.pdf: no page has a text layer" in done.stderr
    out = tmp_path / "out"
    written = {str(path.relative_to(out)) for path in out.rglob("*.*")}
    assert written == {"report.md", "memo.md", "mail/1.md", "more.zip"}
    with zipfile.ZipFile(out / "more.zip") as archive:
        assert archive.namelist() == ["a.md"]
    assert (
        (out / "report.md")
        .read_text()
        .startswith(
            '---\ntitle: "Tides"\nauthors: ["Ann Lee", "Bo Wu"]\ndate: "2024-03-05"\n'
            f'source: "in/report.pdf"\n---\n\n<!-- page 1 -->\n\n{prose(1)}\n\n<!-- page 2 -->'
        )
    )
    assert json.loads((tmp_path / "report.json").read_text())["summary"]["skipped"] == 6


def test_annotations_give_pages():
    done = run_purify("clean", "-", "--annotate", "--output-format", "jsonl", input=report(2))
    note = json.loads(done.stdout)["purify"]
    assert note["pages"] == [{"first": 1, "last": 3, "page": 1}, {"first": 4, "last": 6, "page": 2}]
    assert note["reasons"][0] == {"first": 1, "last": 1, "reason": "running header"}


PATHS = ["a.pdf", "docs/B.PDF", "docs/old/c.md", "old/d.md", "docs/e.js", "docs/f.png"]


@pytest.mark.parametrize(
    ("include", "exclude", "taken"),
    [
        ([], [], "aBcd"),
        (["*.pdf"], [], "aB"),
        (["**/*.pdf"], [], "aB"),
        (["docs/**"], [], "Bc"),
        (["./docs/"], ["*.md"], "B"),
        (["docs/**/*.pdf", "*.js"], [], "Be"),
        ([], ["old"], "aB"),
        ([], ["/old"], "aBc"),
    ],
)
def test_which_files_are_read(include, exclude, taken):
    paths = filter(FileFilter(include, exclude).takes, PATHS)
    assert "".join(path.rpartition("/")[2][0] for path in paths) == taken


def test_an_archive_that_was_included_is_read_whole():
    files = FileFilter(["*.zip", "*.pdf"], ["old"]).within("in/more.zip")
    assert (files.takes("a.txt"), files.takes("old/a.txt")) == (True, False)
    assert not FileFilter(["*.pdf"]).within("more.zip").takes("a.txt")

"""Markdown and metadata in each kind of output."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.pipelines.core.errors import InputError
from purify.pipelines.teaching.evaluation.gold import to_document

HTML = '<title>Tides: "high"</title><p>AD<h2>Tides</h2><p>See <a href="/t">the table</a>.'
URL = "https://coast.example/a"
MARKDOWN = "## Tides\n\nSee [the table](https://coast.example/t).\n"
PAGE = {"title": 'Tides: "high"', "authors": [], "date": None, "url": URL}
PAGE |= {"site": "coast.example", "language": None, "description": None, "source": None}
RULES = {"judge": "rules", "drop": "^AD$"}
BOTH = RULES | {"markdown": True, "metadata": True}


def write(path, record):
    if path.suffix == ".jsonl":
        path.write_text(json.dumps(record) + "\n")
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([record, record.values()])
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([record]), path)
    else:
        block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{record['html']}"
        head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {record['url']}\r\n"
        path.write_bytes(f"{head}Content-Length: {len(block)}\r\n\r\n{block}\r\n\r\n".encode())
    return path


def read(path):
    if path.suffix == ".jsonl":
        return json.loads(path.read_text())
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()[0]
    with path.open(newline="", encoding="utf-8-sig") as file:
        (record,) = csv.DictReader(file)
    return record | {"page": json.loads(record["page"])}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((kind, kind) for kind in ("jsonl", "csv", "parquet")),
        *((kind, "jsonl") for kind in ("csv", "parquet", "warc")),
        ("jsonl", "csv"),
        ("jsonl", "parquet"),
    ],
)
def test_a_record_gains_markdown_and_page(source, target, tmp_path):
    given = write(tmp_path / f"in.{source}", {"url": URL, "html": HTML})
    counts = purify.clean_file(given, tmp_path / f"out.{target}", annotate=True, **BOTH)
    record = read(tmp_path / f"out.{target}")
    page = PAGE | {"source": str(given)}
    assert (record["text"], record["page"], "purify" in record) == (MARKDOWN, page, True)
    assert counts["bytes_out"] == len("Tides\nSee the table.\n")


@pytest.mark.parametrize(
    ("output", "options", "written"),
    [
        ("b.md", {}, "b.md"),
        ("out/", {"output_format": "md"}, "out/a.md"),
        ("out/", {"markdown": True}, "out/a.md"),
    ],
)
def test_a_markdown_file_gains_front_matter(output, options, written, tmp_path):
    (tmp_path / "a.html").write_text(f'<link rel=canonical href="{URL}">{HTML}')
    purify.clean_file(tmp_path / "a.html", f"{tmp_path}/{output}", metadata=True, **RULES | options)
    _, front, text = (tmp_path / written).read_text().split("---\n")
    page = PAGE | {"source": str(tmp_path / "a.html")}
    assert yaml.safe_load(front) == {key: value for key, value in page.items() if value}
    assert text == f"\n{MARKDOWN}"


def test_python_gets_both_and_the_plain_lines():
    result = purify.clean({"url": URL, "html": HTML}, **BOTH)
    assert (result.text, result.metadata, result.deleted) == (MARKDOWN, PAGE, [1])
    assert result.lines == ["AD\n", "Tides\n", "See the table.\n"]


def test_a_text_that_is_no_page_is_left_as_it_is():
    result = purify.clean("AD\n# a *b\n", **BOTH)
    assert (result.text, result.metadata) == ("# a *b\n", None)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_a_field_called_page_is_not_replaced(kind, tmp_path):
    given = write(tmp_path / f"in.{kind}", {"page": 7, "html": HTML})
    with pytest.raises(purify.InputError, match=r"row \d: metadata=True would replace its field"):
        purify.clean_file(given, tmp_path / f"out.{kind}", **BOTH)


def test_a_page_that_yields_no_text_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", {"html": "<script>show('words')</script>"})
    done = CliRunner().invoke(cli, ["clean", "a.jsonl", "--judge=rules", "--report=r.json"])
    assert "emptied    a.jsonl, row 1" in done.stderr
    (named,) = json.loads((tmp_path / "r.json").read_text())["worst_documents"]
    assert (named["row"], named["emptied"]) == (1, True)


def test_labels_carry_their_own_lines_and_take_their_markup_from_the_page():
    record = {"html": "<b style='display:block'>a</b>b<p class=ad>AD", "junk": [2]}
    page = to_document(record | {"text": "ab\nAD\n"}, "x", 1)
    assert page.lines == ["ab\n", "AD\n"]
    assert page.markup.labels[page.markup.owners[1]] == "p ad"
    with pytest.warns(UserWarning, match=r'x: .*add "text"'):
        assert to_document(record, "x", 1).lines == ["a\n", "b\n", "AD\n"]
    with pytest.raises(InputError, match=r'x, row 1: .*earlier release: add "text"'):
        to_document(record | {"reader": 2}, "x", 1)

"""One verdict at every entry point, and each says what happened."""

import csv
import json
from io import BytesIO
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import purify
from purify.cli.main import cli
from purify.pipelines.core import sections
from purify.pipelines.formats import text as text_format
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import split
from tests.documents import texts
from tests.formats.trip import trip
from tests.judge.texts import junk_of, unmarked
from tests.support.corpora import page

PRINTED = texts.printed(*texts.MARGINS["words"], feeds=True)
BLOCKS = [
    *map(unmarked, (PRINTED, texts.LICENSED["marked"], texts.novel(*texts.NOTICES["site"][::-1]))),
    *(page(1) * 3, texts.WHOLE["install log"], "```\n", "\n\n\n", "x = 1\n\n\ny = 2\n", "no end"),
]


def jsonl(*texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def built_in():
    return make_judge(JudgeSettings())


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    st.integers(2000, 40_000),
    st.integers(1, 8),
)
def test_a_file_a_record_and_a_string_agree(blocks, end, encoding, section, surveyed):
    text = "".join(blocks).replace("\n", end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sections, "SECTION_BYTES", section)
        patch.setattr(sections, "_SURVEY_BYTES", surveyed * section)
        patch.setattr(text_format, "PIECE_BYTES", 3000)
        for module in (sections, text_format):
            patch.setattr(module, "WHOLE_BYTES", 2 * section)
        result = purify.clean(text)
        file = trip(text.encode(encoding), "a.txt", built_in(), encoding=encoding)
        record = trip(jsonl(text), "a.jsonl", built_in())
    assert file.output.decode(encoding) == json.loads(record.output)["text"] == result.text
    (of_file,), (of_record,) = file.outcomes, record.outcomes
    assert (of_file.deletions, of_file.kind) == (of_record.deletions, of_record.kind)
    assert list(of_file.reasons) == list(of_record.reasons)


def sparse_novel():
    """Its address comes once in a section, so that only the whole text shows it to recur."""
    return texts.novel(["www.shuwu.example.com"], han=True, chapters=3, paragraphs=1050)


def test_evidence_comes_from_the_whole_of_a_large_file():
    marked = sparse_novel()
    (outcome,) = trip(unmarked(marked).encode(), "a.txt", built_in()).outcomes
    assert outcome.reasons == [(n, n, "recurring notice") for n in junk_of(marked)]


def test_progress_does_not_run_ahead_with_the_survey():
    text = unmarked(PRINTED) * 25
    first, _, *_ = split(BytesIO(text.encode()), "a.txt", CorpusOptions())
    assert first.position < len(text) / 2


@pytest.mark.parametrize("size", [1, 30])
def test_the_service_agrees_and_stores_the_reasons(chat_cluster, tmp_path, size):
    random = Random(size)
    text = unmarked(PRINTED) * size + "".join(random.choices(BLOCKS, k=size // 2))
    expected, key = purify.clean(text), chat_cluster.new_key()
    client = chat_cluster.client(key)
    for name, data in (("a.txt", text.encode()), ("a.jsonl", jsonl(text))):
        (tmp_path / name).write_bytes(data)
        upload = client.upload_file(tmp_path / name, judge="local", index=False)
        assert client.wait(upload.job_id).counts["taken_as_documents"] == 1
        output = client.download(upload.file_id, tmp_path / "out").read_bytes().decode()
        assert (output if name == "a.txt" else json.loads(output)["text"]) == expected.text
        (row,) = client.results(upload.job_id)
        assert row["kind"] == "document"
        found = {n: why for first, last, why in row["reasons"] for n in range(first, last + 1)}
        assert found == expected.reasons


def test_the_command_says_what_happened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scripted = json.dumps({"html": texts.SCRIPTED_PAGE}).encode()
    Path("a.jsonl").write_bytes(jsonl(page(1), unmarked(PRINTED)) + scripted)

    def run(*arguments):
        done = CliRunner().invoke(cli, ["clean", "a.jsonl", *arguments])
        assert done.exit_code == 0, done.output
        return done.output

    summary = run("-o", "b.jsonl", "--annotate", "--report", "report.json")
    assert "2 texts judged as web pages, 1 text judged as a document" in summary
    assert "unread     a.jsonl, row 3" in summary
    notes = [json.loads(line)["purify"] for line in Path("b.jsonl").read_text().splitlines()]
    assert [(note["kind"], note.get("unread")) for note in notes] == [
        ("page", None),
        ("document", None),
        ("page", True),
    ]
    first = junk_of(PRINTED)[0]
    assert notes[1]["reasons"][0] == {"first": first, "last": first, "reason": "running header"}
    report = json.loads(Path("report.json").read_text())
    assert report["summary"]["taken_as_pages"] == 2
    assert report["unread"] == [{"name": "a.jsonl", "row": 3, "id": None}]
    assert "local    Page 2 of 12  [page number]\n" in run("--diff")


def test_the_kind_can_be_given():
    assert [purify.clean(page(1), kind=kind).kind for kind in ("auto", "document")] == [
        "page",
        "document",
    ]
    assert purify.clean("One line.", kind="page").kind == "page"
    assert purify.clean(page(1), judge="rules").kind is None


def test_records_that_are_pages_lose_their_headers_wherever_a_batch_ends(tmp_path):
    marked = texts.printed(*texts.MARGINS["words"], feeds=True).replace("!\f", "\f!").split("\f")
    pages = list(map(unmarked, marked))
    wanted = [result.text for result in purify.clean_many(pages)] * 24
    assert "River Board" not in "".join(wanted)
    assert [result.text for result in purify.clean_many(pages * 24)] == wanted
    (tmp_path / "a.jsonl").write_bytes(jsonl(*pages * 24))
    purify.clean_file(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    lines = (tmp_path / "b.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == wanted


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_they_do_so_in_tables_and_arrays(suffix, tmp_path):
    marked = texts.printed(*texts.MARGINS["words"], pages=5, feeds=True).replace("!\f", "\f!")
    pages = list(map(unmarked, marked.split("\f")))
    wanted = [result.text for result in purify.clean_many(pages)] * 100
    assert "River Board" not in "".join(wanted)
    path, rows = tmp_path / f"a.{suffix}", [{"text": text} for text in pages * 100]
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, use_dictionary=False)
    elif suffix == "json":
        path.write_text(json.dumps(rows))
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([["text"], *([text] for text in pages * 100)])
    purify.clean_file(path, tmp_path / "b.jsonl")
    lines = (tmp_path / "b.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == wanted

"""Each option has one name and one meaning on the command, in Python and in the service."""

import inspect
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.pipelines.options.model import OPTIONS
from purify.workers.job_request import JobRequest
from purify.workers.web.rendering import fragment
from tests.documents.pages import PAGES as WEB_PAGES
from tests.judge.texts import unmarked
from tests.support.corpora import jsonl
from tests.support.office import zipped
from tests.support.service import until
from tests.support.sites import manual_records

STUDENTS = Path(__file__).parents[1] / "release/students"
HTML = "<title>Tides</title><nav><a href='/'>Home</a></nav><h1>Tides</h1><p>High at <b>six</b>.</p>"
RULES, LOCAL = {"judge": "rules"}, {"judge": "local"}
ANNOTATED = LOCAL | {"threshold": 0.5, "annotate": True, "output_format": "jsonl"}
PAGES = ("a.jsonl", jsonl(3))
FOLDER = ("a.zip", zipped({"a.md": "a\n", "drafts/b.md": "b\n", "c.txt": "c\n"}))
PAGE = ("a.html", (STUDENTS / "page.html").read_bytes())


def records(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


# For each option: a value, a file on which it makes a difference, and the options beside it.
# A new option needs a row here.
CASES = {
    "criteria": ("Keep the sport.", PAGES, {"judge": "llm"}),
    "only_criteria": (True, PAGES, {"criteria": "删除以'Home'开头的行"}),
    "cut": (["o", "[A-Z]"], PAGES, LOCAL),
    "trim": (True, ("a.jsonl", records({"text": "他走了。www.moxiangshu.com"})), LOCAL),
    "judge": ("rules", PAGES, {}),
    "student": (STUDENTS / "1.npz", PAGE, ANNOTATED),
    "kind": ("document", ("a.txt", unmarked(WEB_PAGES["news"]).encode()), LOCAL),
    "no_sites": (True, ("a.jsonl", records(*manual_records())), LOCAL | {"threshold": 0.02}),
    "threshold": (1, PAGES, LOCAL),
    "llm_share": (0, PAGE, {"judge": "cascade", "threshold": 0, "student": STUDENTS / "3.npz"}),
    "keep": (["^Home$", "Sport|,"], PAGES, LOCAL),
    "drop": (["^Home$", "Sport|,"], PAGES, RULES),
    "drop_repeated": (3, PAGES, RULES),
    "text_field": ("b.c", ("a.jsonl", records({"text": "a", "b": {"c": "x\n\n\ny"}})), RULES),
    "html": (True, ("a.jsonl", records({"text": HTML})), RULES),
    "markdown": (True, ("a.html", HTML.encode()), RULES),
    "no_links": (True, ("a.html", HTML.encode()), RULES | {"markdown": True}),
    "select": (["h1", "nav, b"], ("a.html", HTML.encode()), RULES),
    "remove": (["h1", "nav, b"], ("a.jsonl", records({"html": HTML})), RULES | {"annotate": True}),
    "metadata": (True, ("a.jsonl", records({"html": HTML})), RULES),
    "encoding": ("cp1251", ("a.txt", "é\nb\n".encode()), RULES | {"drop": ["Г"]}),
    "input_format": ("text", PAGES, RULES | {"drop": ["d1"]}),
    "quoting": ("none", ("a.csv", b'id,text\n1,"a\n2,b"\n'), RULES | {"drop": ["b"]}),
    "header_row": (2, ("a.csv", b"id,text\nid,text\n1,text\n"), RULES | {"drop": ["text"]}),
    "include": (["*.MD"], FOLDER, RULES),
    "exclude": (["drafts", "*.log"], FOLDER, RULES),
    "exact_cells": (True, ("a.jsonl", records({"text": "=A1"})), RULES | {"output_format": "csv"}),
    "output_format": ("csv.gz", PAGES, LOCAL),
    "annotate": (True, PAGES, LOCAL),
    "drop_empty": (True, ("a.jsonl", records({"text": "a"}, {"text": "b"})), RULES | {"drop": "a"}),
}


def flags(options):
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")


def run(*arguments):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def only_file(folder):
    (path,) = folder.iterdir()
    return path.name, path.read_bytes()


@pytest.fixture
def client(chat_cluster, monkeypatch):
    key = chat_cluster.new_key()
    service = {"PURIFY_URL": chat_cluster.url, "PURIFY_API_KEY": key}
    for name, value in (chat_cluster.model.env | service).items():
        monkeypatch.setenv(name, value)
    return chat_cluster.client(key)


@pytest.mark.parametrize("name", [each.name for each in OPTIONS])
def test_an_option_gives_the_same_bytes_at_every_entry_point(
    name, client, chat_cluster, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # A record made from a file has the file's name as its id.
    value, (filename, data), beside = CASES[name]
    options, source = beside | {name: value}, Path(filename)
    source.write_bytes(data)
    asked = len(chat_cluster.model.requests)

    run("clean", source, "-o", f"{tmp_path}/command/", "--no-cache", *flags(options))
    purify.clean_file(source, f"{tmp_path}/python/", cache=False, **options)
    job = json.loads(run("upload", source, "--wait", "--json", "--no-index", *flags(options)))
    (tmp_path / "service").mkdir()
    client.download(job["file_id"], tmp_path / "service")

    filename, expected = only_file(tmp_path / "command")
    assert only_file(tmp_path / "python") == (filename, expected)
    assert (job["output_path"], only_file(tmp_path / "service")[1]) == (filename, expected)
    if (
        name == "criteria"
    ):  # The stand-in does not follow them, but each entry point must pass them on.
        assert [value in str(r.messages) for r in chat_cluster.model.requests[asked:]] == [True] * 9
    else:
        purify.clean_file(source, f"{tmp_path}/without/", **beside)
        assert only_file(tmp_path / "without")[1] != expected


def test_every_option_is_at_the_other_doors_too(chat_cluster):
    names = {each.name for each in OPTIONS}
    for function in (purify.clean, purify.aclean, purify.clean_many, purify.aclean_many):
        assert names <= inspect.signature(function).parameters.keys()
    given = {name: value for name, (value, _, _) in CASES.items()}
    request = JobRequest(**given | {"student": "0" * 64, "judge": "cascade"})
    settings, students = chat_cluster.service.settings, [{"student": "0" * 64, "name": "a"}]
    form = fragment("controls.html", "settings_fields", settings, students, request)
    assert names <= set(re.findall(r'name="(\w+)"', form))
    assert request.with_criteria("Others.") == request.model_copy(update={"criteria": "Others."})


def test_a_rerun_changes_the_judge_only_if_it_cannot_follow_the_criteria():
    was = JobRequest(judge="local", threshold=0.9, keep=["a"])
    assert was.with_criteria(None) == was
    assert was.with_criteria("No prices.") == JobRequest(criteria="No prices.", keep=["a"])


@pytest.mark.parametrize("transport", ["http", "nplt"])
def test_repeated_lines_are_counted_over_the_whole_batch(client, tmp_path, transport):
    for n in range(4):
        (path := tmp_path / f"in/{n}.txt").parent.mkdir(exist_ok=True)
        path.write_text(f"Story {n}\n" + "In three\n" * (n < 3) + "In two\nIn two\n" * (n < 2))
    (tmp_path / "in/bad.jsonl.gz").write_bytes(b"In two\n")
    options = {"judge": "rules", "drop_repeated": 3, "keep": ["^x", "^y"], "index": False}
    batch = client.upload_folder(tmp_path / "in", transport=transport, **options)
    client.wait_batch(batch.batch_id)
    client.download_batch(batch.batch_id, tmp_path / "out")
    expected = [f"Story {n}\n" + "In two\nIn two\n" * (n < 2) for n in range(4)]
    assert [(tmp_path / f"out/{n}.txt").read_text() for n in range(4)] == expected

    file_id = next(job.file_id for job in client.jobs() if job.path == "0.txt")
    client.wait(client.purify_again(file_id, **options | {"drop_repeated": 2}).job_id)
    assert client.download(file_id, tmp_path / "again").read_text() == "Story 0\n"


def test_counting_waits_for_the_files_that_were_announced(client, chat_cluster, tmp_path):
    (source := tmp_path / "a.txt").write_text("Own\nShared\n")
    (other := tmp_path / "b.txt").write_text("Shared\n")
    options = {"judge": "rules", "drop_repeated": 2, "index": False}

    def opened(**fields):
        return {"batch_id": client._post("/api/batches", fields)["batch_id"]} | options

    with pytest.raises(purify.ServiceError, match="give `files`"):
        client.upload_file(source, **opened())
    batch = opened(files=2)
    first = client.upload_file(source, **batch)
    waiting = "SELECT 1 FROM steps WHERE job_id = :id AND kind = 'count' AND due_at > now()"
    until(lambda: chat_cluster.sql(waiting, id=first.job_id))
    client.upload_file(other, **batch)
    assert client.wait(first.job_id).status == "done"
    assert client.download(first.file_id, tmp_path / "out").read_text() == "Own\n"


def test_a_slow_pattern_fails_its_job_and_a_huge_one_is_refused(client, tmp_path):
    (source := tmp_path / "a.jsonl").write_bytes(records(*[{"text": "a" * 60 + "b"}] * 1000))
    job = client.wait(client.upload_file(source, judge="rules", drop="^(a|a)+$").job_id)
    assert job.status == "failed"
    assert "row 1: the pattern '^(a|a)+$' took too long" in job.error
    for pattern in ("((a{999}){999}){999}", "(?R)", "(?x)a{9 9 9}"):
        with pytest.raises(purify.ServiceError, match=re.escape(pattern)):
            client.upload_file(source, judge="rules", keep=[pattern])


def test_a_page_that_was_not_declared_gives_a_warning_at_every_entry_point(client, tmp_path):
    (source := tmp_path / "a.jsonl").write_bytes(records({"text": f"<html>{HTML}"}, {"text": "a"}))
    words = "1 text looks like an HTML page, but was cleaned as text: set the option html"
    for command in (["clean"], ["clean", "--quiet"], ["upload", "--wait"]):
        assert words in CliRunner().invoke(cli, [*command, str(source), "--judge=rules"]).stderr
    assert next(client.jobs()).counts["undeclared_html"] == 1
    with pytest.warns(UserWarning, match=words.replace("the option html", "html=True")):
        purify.clean_file(source, tmp_path / "out.jsonl", judge="rules")

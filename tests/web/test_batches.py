"""A batch on the pages: how files get into one, and what is done to it as a whole."""

import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from purify.workers.web.wording import in_page_terms
from tests.support.service import until
from tests.web.steps import STORY, button, choose, jsonl, saved


def zipped(page, name="Download all"):
    with zipfile.ZipFile(io.BytesIO(saved(page, name))) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def folder(parent, name, files):
    (parent / name).mkdir()
    for filename, text in files.items():
        (parent / name / filename).write_text(text)
    return parent / name


def test_a_batch_is_run_again_exported_and_deleted_as_a_whole(page, account):
    batch = account.post("/api/batches", json={"name": "birds", "files": 3})["batch_id"]
    files = {"a.html": "<p>A page</p>", "a.txt": "JUNK\nText\n", "b.jsonl": jsonl(["B\n"]) + "{\n"}
    jobs = [account.upload(name, text, batch_id=batch, path=name) for name, text in files.items()]
    _, text, _ = map(account.wait, jobs)

    page.goto(f"/jobs/{text['job_id']}")
    page.get_by_text("Run again with other settings").click()
    page.get_by_label("Judge").select_option("rules")
    button(page, "Run again").click()
    expect(page.locator(".facts")).to_contain_text(re.compile("Done.*Only your patterns", re.S))
    page.get_by_role("link", name="Batch").click()
    found = zipped(page)
    assert (found["a.txt"], found["a-2.txt"].strip()) == ("JUNK\nText\n", "A page")
    page.get_by_role("link", name="See why").click()
    expect(page.locator("#files tbody tr")).to_have_text([re.compile("Row 2: not valid JSON")])

    account.correct(text, delete=[[2, 2]])
    page.get_by_text("Run again with other settings").click()
    expect(page.get_by_label("Judge")).to_have_value("llm")
    button(page, "Run again").click()
    page.wait_for_url(f"**/batches/{batch}")
    page.locator("main:not([aria-busy]) [data-status=done]").wait_for()
    assert zipped(page)["a.txt"] == "JUNK\n"  # It has kept its own judge.
    page.locator(".menu summary").click()
    (label,) = map(json.loads, saved(page, "Export corrections as labels").splitlines())
    assert (label["id"], label["junk"]) == ("a.txt", [2])

    page.locator(".menu summary").click()
    button(page, "Delete the batch").click()
    button(page, "Delete").click()
    expect(page.locator(".empty")).to_contain_text("No jobs yet")
    assert account.http.get("/api/files").json()["files"] == []


def test_a_cancelled_batch_says_what_its_zip_lacks(page, account):
    batch = account.post("/api/batches", json={})["batch_id"]
    account.clean("a.jsonl", jsonl(["A\n"] * 3), batch_id=batch)
    account.wait(account.upload("b.jsonl", jsonl(["B\n"]), batch_id=batch, budget="0"), "paused")
    page.goto(f"/batches/{batch}")
    button(page, "Cancel").click()
    expect(page.locator(".facts .status")).to_have_text("Cancelled")
    expect(page.locator(".notice")).to_contain_text("1 of 2 files was cancelled")
    expect(page.locator(".figure dd").first).to_have_text("3")
    assert list(zipped(page, "Download the 1 done")) == ["INCOMPLETE.txt", "a.jsonl"]
    button(page, "Retry").click()
    button(page, "Resume").click()
    expect(page.locator(".facts .status")).to_have_text("Done")


def test_a_refused_folder_leaves_nothing_and_no_file_replaces_another(page, account, tmp_path):
    refusal = page.locator("form .refusal")
    page.set_input_files("#folder", folder(tmp_path, "first", {"a.txt": STORY, "b.txt": STORY}))
    button(page, "Try on a sample").click()
    expect(page.locator("#trial .figures")).to_be_visible()
    page.get_by_text("More settings").click()
    page.get_by_label("Always keep").fill("(--html")
    expect(page.get_by_text("You have changed the settings")).to_be_visible()
    for name in ("Try on a sample", "Purify"):
        with page.expect_response(lambda response: response.status == 400):
            button(page, name).click()
        expect(refusal).to_contain_text("“Always keep” '(--html' is not a regular expression")
        expect(page.locator("#trial")).to_be_hidden()
    page.get_by_label("Always keep").fill("")
    page.get_by_label("Judge").select_option("local")
    page.get_by_label("Threshold").fill("7")
    button(page, "Try on a sample").click()
    expect(refusal).to_contain_text("“Threshold”: Input should be less than or equal to 1")
    page.get_by_label("Judge").select_option("llm")
    expect(page.get_by_label("Threshold")).to_be_hidden()
    page.route("**/ui/upload", lambda route: route.abort(), times=2)
    button(page, "Purify").click()
    expect(refusal).to_contain_text("2 files could not be uploaded")
    owner = account.cluster.caller(account.key).owner
    assert account.cluster.sql("SELECT name FROM batches WHERE owner = :owner", owner=owner) == []

    button(page, "Clear").click()
    for year in ("2023", "2024", "2023"):
        choose(page, "data.jsonl", jsonl([f"{year}\n"]))
    expect(page.locator(".chosen li bdi")).to_have_text(["data-2.jsonl", "data.jsonl"])
    button(page, "Purify").click()
    expect(page.locator("h1")).to_have_text("data.jsonl and 1 more file")
    assert zipped(page) == {"data.jsonl": jsonl(["2023\n"]), "data-2.jsonl": jsonl(["2024\n"])}


def test_a_folder_does_not_go_into_the_batch_of_one_that_came_in_part(page, account, tmp_path):
    account.post("/api/batches", json={"name": "never reached"})
    page.route("**/ui/upload", lambda route: route.abort(), times=1)
    page.set_input_files("#folder", folder(tmp_path, "first", {"a.txt": "A\n", "b.txt": "B\n"}))
    button(page, "Purify").click()
    expect(page.locator("form .refusal")).to_contain_text("1 file could not be uploaded")
    page.set_input_files("#folder", folder(tmp_path, "second", {"c.txt": "C\n"}))
    expect(page.locator(".chosen li")).to_have_count(2)
    button(page, "Purify").click()
    rows = [re.compile(r"second\s+1 file\b(?! missing)"), re.compile(r"first\s+2 files")]
    expect(page.locator(".work tbody tr")).to_have_text(rows)


def test_a_paused_job_shows_its_progress_and_a_budget_that_finishes_it(page, account):
    def corpus(mark):
        lines = (f"Line {n} of {mark}, on the ferries that cross the bay.\n" for n in range(2400))
        return jsonl("".join(next(lines) for _ in range(200)) for _ in range(12))

    whole = account.clean("a.jsonl", corpus("a"))["cost"]["dollars"]
    job = account.wait(account.upload("b.jsonl", corpus("b"), budget=str(0.7 * whole)), "paused")
    until(lambda: account.wait(job, "paused")["progress"])
    job = account.wait(job, "paused")
    assert 0.2 < job["progress"] == pytest.approx(job["cost"]["dollars"] / whole, abs=0.1)
    page.goto(f"/jobs/{job['job_id']}")
    expect(page.locator(".advancing strong")).to_have_text(f"{job['progress']:.0%}")
    left = page.locator(".notice data").nth(1)
    expect(left).to_have_text(re.compile(r"^about \$0\.\d\d$"))
    assert float(left.get_attribute("value")) == pytest.approx(
        whole - job["cost"]["dollars"], rel=0.3
    )
    assert whole < float(page.get_by_label("New budget").input_value()) < 2 * whole
    button(page, "Resume").click()
    expect(page.locator(".facts .status")).to_have_text("Done")


def test_a_paused_batch_that_has_judged_nothing_shows_no_progress(page, account):
    batch = account.post("/api/batches", json={})["batch_id"]
    account.wait(account.upload("a.json", "[{" * 9000, batch_id=batch), "failed")
    repeats = jsonl(["The same again.\n"] * 20)
    job = account.wait(account.upload("b.jsonl", repeats, batch_id=batch, budget="1e-5"), "paused")
    assert job["progress"] == 0
    page.goto(f"/batches/{batch}")
    expect(page.locator(".advancing strong")).to_have_text("0%")
    expect(page.locator(".figure .note").first).to_have_text("1 file failed")
    expect(page.locator(".notice").first).to_contain_text("budget of $0.00001:")


def test_progress_counts_each_part_by_its_size(bench):
    bench.upload("a.jsonl", jsonl(["x" * 1000] * 3200), judge="rules")
    bench.step()
    shares = [row[0]["share"] for row in bench.sql("SELECT notes FROM steps ORDER BY number")]
    assert sum(shares) == pytest.approx(1)
    assert shares[:2] == pytest.approx([shares[2]] * 2, rel=0.02)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("name the text with --text-field", "name the text with “Fields that hold the text”"),
        ("say so with --header-row 3", "say so with “Header row in CSV and TSV” set to 3"),
        ("cannot follow it: use --judge llm", "cannot follow it: use “Judge” set to “The model”"),
        ("--drop REGEX needs no model", "“Always delete” needs no model"),
        ("set the option html (--html)", "set “The text is HTML”"),
        ("one line (--max-line-mb)", "one line (the service’s PURIFY_MAX_LINE_MB)"),
        ("name it with --model or PURIFY_MODEL", "name it with the service’s PURIFY_MODEL"),
        ("a--html.txt has 'x --html', says `purify up --model M` and --jinja", None),
    ],
)
def test_messages_name_the_pages_controls(message, shown):
    assert in_page_terms(message) == (shown or message)


def test_a_folder_leaves_out_the_files_that_the_command_does(page, tmp_path):
    names = ("_notes.txt", "_metadata.txt", "_metadata", "_committed_12", ".crc", "Thumbs.db")
    page.set_input_files("#folder", folder(tmp_path, ".table", dict.fromkeys(names, "Text\n")))
    expect(page.locator(".chosen [role=status]")).to_contain_text("4 hidden files")
    listed = page.locator(".chosen bdi").all_inner_texts()
    assert sorted(listed) == [".table/_metadata.txt", ".table/_notes.txt"]


def test_a_batch_without_files_is_called_empty(page, account):
    page.goto(f"/batches/{account.post('/api/batches', json={'files': 2})['batch_id']}")
    expect(page.locator(".facts .status")).to_have_text("Empty")

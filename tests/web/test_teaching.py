"""Correct, teach and run again: on the pages, and through the client and the commands."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import purify
from purify.workers.operations.audit import Audit
from purify.workers.storage import layout
from tests.support.browser import violations
from tests.support.command import run_purify
from tests.support.corpora import page as made_up_page
from tests.web.steps import button, choose, jsonl, saved

RELEASED = Path(__file__).parents[1] / "release/students/1.npz"


def site_page(seed, mark="kicker"):
    """The HTML, and the paragraph that only its markup tells from the story."""
    paragraphs, aside = made_up_page(seed, 6).split("\n")[7:13], 1 + seed % 4
    body = "".join(
        f"<p class={mark if n == aside else 'story'}>{text}" for n, text in enumerate(paragraphs)
    )
    topics = ["news", "sport", "jobs", "shop", "weather", "travel", "contact", "archive", "video"]
    links = "".join(f"<li><a href=/>Harbour {topic}</a>" for topic in topics)
    return f"<nav><ul>{links}</ul></nav><article>{body}</article>", paragraphs[aside]


def output(page, name):
    with zipfile.ZipFile(io.BytesIO(saved(page, "Download all"))) as archive:
        return archive.read(name).decode().splitlines()


def test_a_mistake_corrected_on_three_pages_goes_from_a_fourth(page, account):
    batch = account.post("/api/batches", json={"name": "harbour", "files": 4})["batch_id"]
    htmls, asides = zip(*map(site_page, (0, 1, 2, 7)), strict=True)
    jobs = [
        account.clean(f"{n}.html", html, batch_id=batch, path=f"{n}.html", judge="local")
        for n, html in enumerate(htmls)
    ]
    page.goto(f"/batches/{batch}")
    before = output(page, "3.txt")
    assert asides[3] in before

    for job, aside in zip(jobs[:3], asides, strict=False):
        page.goto(f"/jobs/{job['job_id']}/review")
        page.locator(".line", has_text=aside).click()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.locator("[data-do=delete]").click()

    page.goto(f"/batches/{batch}")
    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_label("Name optional").fill("<b>Harbour</b>")
    assert violations(page) == []
    button(page, "Teach").click()
    wrong_lines = page.get_by_role("table", name="Agreement").locator("td:last-child")
    expect(wrong_lines).to_have_text(["3", "0"])
    expect(page.locator("h1")).to_have_text("<b>Harbour</b>")
    assert violations(page) == []
    button(page, "Run the batch again with it").click()
    page.wait_for_url(f"**/batches/{batch}")
    page.locator("main:not([aria-busy]) [data-status=done]").wait_for()
    assert output(page, "3.txt") == [line for line in before if line != asides[3]]
    expect(page.locator(".facts")).to_contain_text("Student “<b>Harbour</b>”")
    page.get_by_role("link", name="What changed since the last run").click()
    expect(page.locator(".changed del")).to_have_count(4)
    assert sorted(page.locator(".changed del").all_inner_texts()) == sorted(asides)
    assert violations(page) == []
    page.locator(".changed", has_text="3.html").get_by_role("link").click()
    expect(page.locator(".found")).to_contain_text("deleted by student")

    # A second round, on pages that never had the first round's mistake.
    page.get_by_role("link", name="Students").click()
    expect(page.locator(".students .facts")).to_contain_text("Taught from harbour")
    page.get_by_role("link", name="Use it").click()
    htmls = [site_page(seed, "note")[0] for seed in (3, 4, 5)]
    choose(page, "more.jsonl", "\n".join(json.dumps({"html": html}) for html in htmls))
    button(page, "Try on a sample").click()
    expect(page.locator("#trial h3")).to_have_count(3)
    expect(page.locator("#trial .gone .who").first).to_contain_text("student")
    button(page, "Purify").click()
    page.get_by_role("link", name="Review").wait_for()
    job = {"job_id": page.url.rpartition("/")[2]}
    for row, seed in enumerate((3, 4, 5), 1):
        account.correct(job, row=row, delete=[[11 + seed % 4] * 2])
    for name in ("Second", "Again"):
        page.goto(f"/jobs/{job['job_id']}/teach")
        expect(page.locator("form.card")).to_contain_text("builds on the student “<b>Harbour</b>”")
        page.get_by_label("Name optional").fill(name)
        button(page, "Teach").click()
        expect(page.locator(".agreement tbody tr").first).to_contain_text("Before: “<b>Harbour")
        expect(page.locator("h1")).to_have_text("Second")
    second = account.http.get("/api/students").json()["students"][0]["student"]
    htmls, junk = zip(site_page(8), site_page(9, "note"), strict=True)
    rows = "\n".join(json.dumps({"html": html}) for html in htmls)
    for fields, stays in (({"judge": "local"}, True), ({"student": second}, False)):
        cleaned = account.download(account.clean("last.jsonl", rows, **fields)).decode()
        assert [line in cleaned for line in junk] == [stays, stays]
    account.cluster.client(account.key).delete_student(second)

    page.goto("/students")
    page.get_by_label("Name", exact=True).fill("harbour")
    assert violations(page) == []
    with page.expect_response("**/ui/students"):
        button(page, "Rename").click()
    (student,) = account.http.get("/api/students").json()["students"]
    assert student["name"] == "harbour"
    assert saved(page) == account.http.get(f"/api/students/{student['student']}").content
    button(page, "Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.locator(".empty")).to_contain_text("No students yet")


def stories(count):
    """The model deletes the paragraph that holds JUNK, which reads like the others."""
    texts = []
    for seed in range(count):
        paragraphs = made_up_page(seed, 6).split("\n")[7:13]
        paragraphs[1 + seed % 4] = paragraphs[1 + seed % 4].replace(" ", " JUNK ", 1)
        texts.append("\n".join(paragraphs) + "\n")
    return jsonl(texts)


def test_a_teaching_pauses_at_its_budget_is_paid_once_and_goes_with_its_file(account):
    client, sql = account.cluster.client(account.key), account.cluster.sql
    job = account.clean("a.jsonl", stories(24), judge="local")
    account.correct(job, row=1, delete=[[6, 6]])
    with pytest.raises(purify.ServiceError, match="nothing to teach from"):
        client.teach(job_id=job["job_id"], corrections=False)

    asked = {"job_id": job["job_id"], "criteria": "Delete junk"}
    first = client.teach(**asked, budget=0).teaching_id
    assert client.wait_teaching(first).status == "paused"
    assert [each.job_id for each in client.jobs()] == [job["job_id"]]
    client.resume_teaching(first, budget=1)
    taught = client.wait_teaching(first)
    assert (taught.status, taught.name, taught.lessons["corrections"]) == ("done", "a.jsonl", 1)
    assert taught.after["wrong_lines"] < taught.before["wrong_lines"]
    assert taught.cost["dollars"] > 0
    second = client.wait_teaching(client.teach(**asked).teaching_id)
    assert (second.status, second.cost["requests"]) == ("done", 0)
    assert [each["job_id"] for each in account.http.get("/api/feed").json()["jobs"]] == [
        job["job_id"]
    ]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(account.cluster.model, "rule", lambda _request: "I would rather not.")
        lost = client.teach(**asked | {"criteria": "Unheard"}, sample=2).teaching_id
        assert "the model judged no document" in client.wait_teaching(lost).error

    third = client.teach(**asked | {"criteria": "Other"}, budget=0).teaching_id
    assert client.cancel_teaching(third).status == "cancelled"
    other = account.cluster.http(account.cluster.new_key())
    assert other.get(f"/api/teachings/{first}").status_code == 404
    assert other.post("/api/teachings", json=asked).status_code == 404

    client.delete(job["file_id"])
    assert sql("SELECT 1 FROM jobs WHERE id = ANY(CAST(:ids AS uuid[]))", ids=[first, third]) == []
    assert client.students()[-1].criteria == "Delete junk"


def test_upload_teaches_from_criteria_and_cleans_with_the_student(account, tmp_path):
    (tmp_path / "a.jsonl").write_text(stories(30))
    env = account.cluster.env | {"PURIFY_API_KEY": account.key}
    flags = ("--criteria", "Delete junk", "--teach", "--no-index", "--json")
    done = run_purify("upload", tmp_path / "a.jsonl", *flags, env=env, check=True)
    job = json.loads(done.stdout)
    assert re.search(r"built-in judge.*\n +student", done.stderr)
    assert job["cost"]["requests"] == 0
    cleaned = account.download(job)
    assert (cleaned.count(b"\n"), cleaned.count(b"JUNK")) == (30, 0)


def test_a_student_is_its_owners_and_is_not_lost_under_a_job(account, tmp_path):
    cluster, content = account.cluster, RELEASED.read_bytes()
    mine, theirs = cluster.client(account.key), cluster.client(key := cluster.new_key())
    student = account.post("/api/students", content=content)["student"]
    for method in ("GET", "DELETE"):
        assert cluster.http(key).request(method, f"/api/students/{student}").status_code == 404
    assert theirs.students() == []
    cluster.http(key).post("/api/students", content=content)

    mine.rename_student(student[:8], "old")
    (tmp_path / "a.txt").write_text("JUNK\nA line that nobody else sends.\n")
    upload = mine.upload_file(tmp_path / "a.txt", "Junk", budget=0, index=False)
    mine.wait(upload.job_id)
    job = mine.purify_again(upload.file_id, student="old", inherit=True)
    assert account.wait({"job_id": job.job_id})["judge"] == "local"
    state = "UPDATE jobs SET status = :status, finished_at = NULL WHERE id = :id"
    cluster.sql(state, status="paused", id=job.job_id)
    with pytest.raises(purify.ServiceError, match="in use"):
        mine.delete_student("old")
    mine.cancel(job.job_id)
    mine.delete_student("old")
    with pytest.raises(purify.ServiceError, match="has been deleted"):
        mine.retry(job.job_id)

    assert theirs.download_student(student, tmp_path / "s.npz").read_bytes() == content
    assert theirs.download_student(student, tmp_path) == tmp_path / f"{student[:12]}.npz"
    theirs.delete_student(student)
    is_owned = bool(cluster.sql("SELECT 1 FROM students WHERE sha256 = :id", id=student))
    assert cluster.service.store.exists(layout.student(student)) == is_owned
    problems = Audit(cluster.service, checksums=False).problems()
    assert [each for each in problems if each.what.startswith("students/")] == []

"""The pages of jobs and batches name the real cause, and offer the way on."""

import asyncio
import threading

from playwright.sync_api import expect

from purify.workers.stack.ports import free_port
from tests.support.browser import open_page, violations
from tests.support.model_server import Refusal
from tests.support.service import until
from tests.web.steps import STORY, button, choose


def test_a_stopped_job_names_its_cause_and_is_run_again(page, account, monkeypatch):
    model, released = account.cluster.model, threading.Event()
    notice, status = page.locator(".notice").first, page.locator(".facts .status")
    job = account.wait(account.upload("a.txt", STORY, budget="0", criteria=account.key), "paused")
    page.goto(f"/jobs/{job['job_id']}")

    def answer(reply):
        monkeypatch.setattr(model, "rule", reply if callable(reply) else lambda _request: reply)

    async def slowly(_request):
        while not released.is_set():
            await asyncio.sleep(0.05)
        return [1]

    answer(Refusal(429, "You exceeded your current quota", "insufficient_quota"))
    page.get_by_label("New budget").fill("2")
    button(page, "Resume").click()
    expect(notice).to_contain_text("This is not your budget")
    expect(page.get_by_label("New budget")).to_have_count(0)
    answer(Refusal(401, "Incorrect API key provided", "invalid_api_key"))
    button(page, "Resume").click()
    expect(notice).to_contain_text("and not your text")
    answer(slowly)
    try:
        button(page, "Retry").click()
        until(lambda: model.in_flight)
        button(page, "Cancel").click()
        expect(status).to_have_text("Cancelled")
        page.get_by_text("Run again with other settings").click()
        expect(page.get_by_label("Budget")).to_have_value("2")
        page.get_by_role("textbox", name="Criteria").fill("")
        page.get_by_label("Judge", exact=True).select_option("rules")
        page.get_by_text("More settings").click()
        page.get_by_label("Always delete").fill("JUNK")
    finally:
        released.set()
    expect(page.locator(".figure").last).to_contain_text("under $0.01")
    expect(page.get_by_label("Kind of text")).to_be_hidden()
    button(page, "Try on a sample").click()
    expect(page.locator("#trial del")).to_have_text(STORY.splitlines()[::2])
    assert violations(page) == []
    button(page, "Run again").click()
    expect(status).to_have_text("Done")

    account.correct({"job_id": page.url.rpartition("/")[2]}, delete=[[2, 2]])
    changes = {"drop": ["Home", "鹭"], "cut": ["shallows"]}
    again = account.post(f"/api/files/{job['file_id']}/jobs", json=changes)
    page.goto(f"/jobs/{account.wait(again)['job_id']}")
    expect(page.locator("main")).to_contain_text("without the 1 line that you corrected")
    expect(page.locator("#runs .status")).to_have_text(["Done", "Done", "Cancelled"])
    expect(page.locator("#settings")).to_contain_text("Always deleteHome\n鹭")
    page.get_by_role("link", name="What changed").click()
    expect(page.locator(".changed ins")).to_have_text(["JUNK but a true line"])
    expect(page.locator(".changed del")).to_have_text(["shallows", "鹭鸟在浅水里觅食。"])
    page.goto("/jobs")
    expect(page.get_by_text("An earlier run")).to_have_count(2)


def test_a_batch_that_lacks_files_takes_them_or_goes_on(page, account):
    batch = account.post("/api/batches", json={"name": "birds", "files": 4})["batch_id"]
    for name in ("b.txt", "c.txt"):
        account.upload(name, STORY, batch_id=batch, judge="rules", drop_repeated="3")
    account.clean("lone.txt", STORY, judge="rules")
    names = page.locator(".work bdi")
    page.goto(f"/batches/{batch}")
    expect(page.locator(".advancing")).to_contain_text("Waiting for the missing files")
    assert violations(page) == []
    page.get_by_role("link", name="Add the missing files").click()
    expect(page.locator("h1")).to_have_text("Add files to birds")
    choose(page, "a.txt", STORY)
    button(page, "Purify").click()
    expect(page.locator(".notice")).to_contain_text("1 of 4 files has not arrived")
    button(page, "Go on without them").click()
    expect(page.locator(".facts .status")).to_have_text("Done")
    expect(names).to_have_text(["a.txt", "b.txt", "c.txt"])
    expect(page.locator(".figure").nth(1)).to_contain_text("100%")

    page.get_by_label("Filter by name").fill("B.")
    button(page, "Filter").click()
    expect(names).to_have_text(["b.txt"])
    for query, found in (
        ("name=c.t", ["birds"]),
        ("name=LONE", ["lone.txt"]),
        ("status=paused", []),
    ):
        page.goto(f"/jobs?{query}")
        page.locator(".filter").wait_for()
        assert names.all_inner_texts() == found


def test_flower_shows_a_failure_and_an_operators_job_links_to_it(browser, own_cluster):
    port = free_port()
    flower, login = f"http://127.0.0.1:{port}", {"username": "purify", "password": "open"}
    env = {"PURIFY_FLOWER_URL": flower, "PURIFY_FLOWER_PASSWORD": "open"}
    env |= {"PURIFY_EMBEDDING_MODEL": "/no/such/model"}
    cluster = own_cluster(env, workers=0)
    cluster.start("flower", "--port", port)
    cluster.start_worker("--queue", "purify")
    http = cluster.http()

    def upload(name, text):
        job = http.post("/api/files/upload", files={"file": (name, text)}, data={"judge": "rules"})
        return job.json()["job_id"]

    until(lambda: "Flower is at" in cluster.logs())
    until(lambda: "purify-" in http.get(f"{flower}/workers?json=1", auth=(*login.values(),)).text)
    long, broken = upload("long.txt", "A line of a long book.\n" * 50_000), upload("a.json", "[{")
    with open_page(browser, cluster.url, cluster.key, http_credentials=login) as page:
        page.goto(f"/jobs/{long}")
        expect(page.locator(".notice")).to_contain_text("needs about 2 minutes more")
        page.goto(f"/jobs/{broken}")
        expect(page.locator(".facts .status")).to_have_text("Failed")
        link = page.get_by_role("link", name="Tasks in Flower").get_attribute("href")
        tasks = f"{flower}/api/tasks?state=FAILURE"
        until(lambda: broken in http.get(tasks, auth=(*login.values(),)).text)
        page.goto(link)
        table = page.locator("#tasks-table tbody")
        expect(table.locator("tr", has_text="FAILURE")).to_contain_text(f"job {broken}")
        assert "long.txt" not in table.inner_text()
    with open_page(browser, cluster.url, cluster.new_key("default", "read")) as page:
        for address in ("/jobs", f"/jobs/{broken}"):
            page.goto(address)
            expect(page.locator("main")).to_contain_text("a.json")
            expect(page.get_by_role("link", name="Flower")).to_have_count(0)
        expect(page.locator("#access")).to_have_text("read only")

"""What a user does, in a real browser."""

import io
import json
import re
import zipfile

from aiohttp import web
from playwright.sync_api import expect

from tests.support.browser import open_page, violations
from tests.support.model_server import ModelServer
from tests.support.scripted_model import call, teach
from tests.support.service import until
from tests.web.conftest import Account
from tests.web.steps import STORY, button, choose, jsonl, saved


def test_from_signing_in_to_a_download_with_the_restored_line(browser, account):
    with open_page(browser, account.cluster.url) as page:
        page.goto("/upload")
        page.get_by_label("API key").fill("pk_wrong")
        button(page, "Sign in").click()
        expect(page.locator(".refusal")).to_contain_text("unknown or revoked")
        page.get_by_label("API key").fill(account.key)
        button(page, "Sign in").click()

        choose(page, "story.txt", STORY)
        page.get_by_role("textbox", name="Criteria").fill("Keep the birds")
        button(page, "Try on a sample").click()
        expect(page.locator("#trial del")).to_have_text(STORY.splitlines()[::2])
        expect(page.locator("#trial .figure").first).to_contain_text("under $0.01")
        assert account.http.get("/api/jobs").json()["jobs"] == []

        # A budget of nothing holds the job, so that the page is sure to see it before it ends.
        page.get_by_label("Budget").fill("0")
        button(page, "Purify").click()
        page.get_by_label("New budget").fill("1")
        button(page, "Resume").click()
        expect(page.locator(".status")).to_have_text("Done")

        page.get_by_role("link", name="Review").click()
        expect(page.locator("#L3")).to_contain_text("deleted by model")
        page.locator("#L3").hover()
        page.locator(".chip").click()
        expect(page.locator("#L3")).to_contain_text("restored")
        assert saved(page).decode() == STORY.partition("\n")[2]
        assert page.faults == []


def test_review_by_keyboard(page, account):
    menu = "".join(f"JUNK link {n}\n" for n in range(1, 21))
    job = account.clean("a.jsonl", jsonl(["Fine\n", menu + "Body\n" * 30, "JUNK only\n"]))
    press = page.keyboard.press
    page.goto(f"/jobs/{job['job_id']}/review")
    expect(page.locator("aside li small bdi")).to_have_text(["d3", "d2", "d1"])
    expect(page.locator("aside .emptied")).to_have_count(1)
    press("a")
    expect(page.locator(".place")).to_have_text("d2")
    expect(page.locator(".lines .fold")).to_have_text(
        ["16 more deleted lines", "22 more kept lines"]
    )
    expect(page.locator("#L10")).to_be_hidden()

    for key in ("j", "j", "Shift+J", "r"):
        press(key)
    expect(page.locator(".corrected:visible .number")).to_have_text(list(map(str, range(2, 19))))
    press("u")
    expect(page.locator(".line.corrected")).to_have_count(0)
    page.locator("#L21").click()
    page.locator("#L23").click(modifiers=["Shift"])
    press("d")
    for key in ("ArrowDown", "Space", "Space", "n"):
        press(key)
    expect(page.locator(".place")).to_have_text("d1")
    expect(page.locator("aside .tag:visible")).to_have_text(["Checked", "Corrected"])

    page.goto(f"/jobs/{job['job_id']}")
    expect(page.locator(".facts")).to_contain_text("3 lines corrected")
    page.locator(".menu summary").click()
    labels = map(json.loads, saved(page, "Export corrections as labels").splitlines())
    assert {row["id"]: row["junk"] for row in labels} == {"d2": list(range(1, 24)), "d3": [1]}


def test_a_search_result_opens_at_its_lines_and_more_lines_load(page, account):
    lines = [f"Row {n} of the ledger.\n" for n in range(1, 1001)]
    lines[499] = "The kingfisher dives at dawn.\n"
    job = account.clean("ledger.txt", "".join(lines), index="true")
    until(lambda: account.wait(job)["index"] == "done")
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("kingfisher")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("kingfisher")
    page.locator(".hits a").first.click()
    expect(page.locator("#L500.found")).to_be_in_viewport()
    expect(page.locator("#L1")).to_have_count(0)

    for side in ("earlier", "later"):
        for _ in range(2):
            page.locator(f"[data-do={side}]").dispatch_event("click")
    expect(page.locator(".line")).to_have_count(1000)
    assert page.locator(".line .number").all_text_contents() == list(map(str, range(1, 1001)))


def test_search_shows_and_finds_a_records_id(page, account):
    texts = ["Terns fish here.\n", "Unlike d1, gulls follow the boats.\n"]
    job = account.clean("birds.jsonl", jsonl(texts), index="true")
    until(lambda: account.wait(job)["index"] == "done")
    for query, ids in (("gulls", ["d2"]), ("d1", ["d1", "d2"]), ("birds.jsonl", ["birds.jsonl"])):
        page.goto(f"/search?q={query}")
        expect(page.locator(".hits a")).to_have_text(ids)
    assert [hit.id for hit in account.cluster.client(account.key).search("d2")] == ["d2"]


def test_search_says_that_nothing_matches_and_folds_what_is_only_near(browser, own_cluster):
    async def embeddings(request):
        texts = (await request.json())["input"]
        data = [{"index": n, "embedding": [1, len(text)]} for n, text in enumerate(texts)]
        return web.json_response({"data": data})

    with ModelServer(routes={("POST", "/v1/embeddings"): embeddings}) as server:
        cluster = own_cluster({"PURIFY_EMBEDDING_URL": server.url, "PURIFY_EMBEDDING_MODEL": "any"})
        account = Account(cluster)
        job = account.clean("a.txt", "Terns fish here.\n", judge="rules", index="true")
        until(lambda: account.wait(job)["index"] == "done")
        until(lambda: account.http.get("/api/search?q=qzxwv").json()["results"])
        with open_page(browser, cluster.url, account.key) as page:
            page.goto("/search?q=qzxwv")
            expect(page.locator("h2")).to_have_text("Nothing matches “qzxwv”")
            expect(page.locator(".hits")).to_be_hidden()
            page.get_by_text("Show the nearest in meaning").click()
            expect(page.locator(".hits")).to_contain_text("Terns fish here.")
            assert violations(page) == []


def test_chat_with_a_download_and_an_approval(page, account):
    account.clean("old.txt", STORY)
    words = teach(
        "Send me old.txt, then delete it",
        call("file_download", file_path="old.txt"),
        call("file_manager", action="delete", file_path="old.txt"),
        "It is **gone**.",
    )
    page.get_by_role("link", name="Chat").click()
    page.get_by_label("Message").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator(".approval")).to_contain_text("old.txt")
    expect(page.locator(".meter")).to_contain_text(
        re.compile(r"[\d,]+ of [\d,]+ tokens · under \$0.01")
    )
    expect(page.locator("aside li")).to_contain_text(words)
    assert saved(page).decode() == STORY

    page.reload()
    expect(page.locator(".tool")).to_contain_text("old.txt")
    assert len(account.http.get("/api/files").json()["files"]) == 1
    button(page, "Approve").click()
    expect(page.locator(".reply strong")).to_have_text("gone")
    assert account.http.get("/api/files").json()["files"] == []


def test_a_folder_is_one_corpus(page, tmp_path):
    folder = tmp_path / "corpus"
    (folder / "deep").mkdir(parents=True)
    for name, text in {"a.txt": STORY, "deep/b.txt": STORY, ".env": "x", "c.pdf": "%PDF-"}.items():
        (folder / name).write_text(text)
    page.set_input_files("#folder", folder)
    expect(page.locator(".chosen [role=status]")).to_contain_text(re.compile("3 files.*1 hidden"))
    button(page, "Purify").click()
    expect(page.locator(".heading .status")).to_have_text("Incomplete")
    expect(page.locator("#files")).to_contain_text("no PDF file")
    expect(page.locator(".ranking .count")).to_have_text(["2", "2"])

    page.get_by_role("link", name="Review").click()
    expect(page.locator("aside li")).to_have_count(2)
    corrected = page.locator(".place").inner_text()
    page.locator("#L1").click()
    page.keyboard.press("r")
    expect(page.locator("#L1")).to_contain_text("restored")
    page.get_by_role("link", name="corpus").click()
    with zipfile.ZipFile(io.BytesIO(saved(page, "Download the 2 done"))) as archive:
        starts = {name: archive.read(name)[:4] for name in archive.namelist()}
    assert starts.pop("INCOMPLETE.txt")
    assert starts == {"a.txt": b"Hero", "deep/b.txt": b"Hero"} | {corrected: b"JUNK"}


def test_cancel_retry_run_again_and_delete(page, account):
    job = account.wait(account.upload("a.jsonl", jsonl([STORY]) + "{oops\n", budget="0"), "paused")
    page.get_by_role("link", name="Jobs").click()
    page.get_by_role("link", name="a.jsonl").click()
    for name, status in (("Cancel", "Cancelled"), ("Retry", "Paused"), ("Cancel", "Cancelled")):
        button(page, name).click()
        expect(page.locator(".facts .status")).to_have_text(status)
    page.get_by_text("Run again with other settings").click()
    page.get_by_label("Budget").fill("")
    button(page, "Run again").click()
    expect(page.locator(".facts .status")).to_have_text("Done")
    expect(page.locator(".failures")).to_contain_text(re.compile("row 2.*not valid JSON"))

    page.locator(".menu summary").click()
    button(page, "Delete the file").click()
    button(page, "Delete").click()
    expect(page.locator(".empty")).to_contain_text("No jobs yet")
    page.goto(f"/jobs/{job['job_id']}")
    expect(page.locator("h1")).to_have_text("Not found")


def test_a_refused_upload_says_why_and_can_be_sent_again(page):
    dragged = page.evaluate_handle("new DataTransfer()")
    dragged.evaluate("(data, text) => data.items.add(new File([text], 'a.txt'))", STORY)
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dragged})
    page.get_by_text("More settings").click()
    page.get_by_label("Encoding").fill("klingon")
    button(page, "Purify").click()
    expect(page.locator(".chosen li")).to_contain_text("Unknown encoding 'klingon'")
    page.get_by_label("Encoding").fill("")
    button(page, "Purify").click()
    expect(page.locator(".status")).to_have_text("Done")

"""The review page on long documents, slow connections and the end of the queue."""

import json

from playwright.sync_api import expect

from tests.support.browser import violations
from tests.web.steps import button, held_back, jsonl


def test_a_long_document_is_reviewed_to_its_end(page, account):
    lines = [f"{'JUNK' if n in (5, 310, 1500) else 'Row'} {n}\n" for n in range(1, 2001)]
    job = account.clean("long.txt", "".join(lines), judge="rules", drop="JUNK")
    press, hint, tag = page.keyboard.press, page.locator("#hint"), page.locator("aside .tag")
    page.goto(f"/jobs/{job['job_id']}/review")
    expect(page.locator(".lines")).to_be_focused()
    for key, line in zip("]]][[", (5, 310, "1,500", 310, 5), strict=True):
        press(key)
        expect(hint).to_have_text(f"Line {line}")
    # The keys are faster than the lines that they need.
    for key in "]]r]":
        press(key)
    expect(page.locator("#toast")).to_have_text("There is no later deletion in this document.")
    expect(page.locator(".line.corrected .number")).to_have_text(["1500"])
    expect(tag).to_have_text("Corrected")

    page.get_by_label("Go to line").fill("100")
    press("Enter")
    expect(page.locator("#L100")).to_be_in_viewport()
    page.locator("[data-do=delete]").click()
    expect(page.locator("#L100")).to_contain_text("deleted by you")
    press("ArrowDown")
    expect(hint).to_have_text("Line 101")
    press("u")
    press("u")
    expect(page.locator("#L1500.gone")).to_be_in_viewport()
    expect(tag).to_be_hidden()

    with page.expect_download() as download, held_back(page, "**/corrections"):
        press("r")
        button(page, "Download").click()
        page.wait_for_timeout(300)
    assert download.value.path().read_text().count("JUNK") == 1


def test_the_queue_ends_and_its_marks_outlast_a_run_that_agrees(page, account):
    texts = ["JUNK\nJUNK\nOne\n", "JUNK\nTwo\nMore of two\n", "JUNK\nThree, the longest\nAd\n"]
    job = account.clean("a.jsonl", jsonl(texts), judge="rules", drop="JUNK")
    press, ending = page.keyboard.press, page.locator(".ending")

    def find(wanted):
        page.get_by_role("searchbox").fill(wanted)
        press("Enter")

    def flags():
        page.locator("aside li").first.wait_for()
        items = page.locator("aside li").all()
        return {
            i.locator("small bdi").inner_text(): i.locator(".tag").text_content() for i in items
        }

    page.goto(f"/jobs/{job['job_id']}/review")
    *others, last = flags()
    find("d9")
    expect(page.locator("aside [role=alert]")).to_contain_text("has “d9” as its title")
    find(last)
    expect(page.locator(".place")).to_have_text(last)
    press("n")
    expect(page.locator("#toast")).to_have_text("This is the last document of the queue.")
    press("a")
    ending.get_by_role("link", name="Go to the first of them").click()
    for name in others:
        expect(page.locator(".place")).to_have_text(name)
        page.locator("[data-do=check]").click()
    expect(ending).to_contain_text("Every document is checked")

    # The new run agrees on d1, and on d2 as corrected. Nobody has seen what it does to d3.
    account.correct(job, row=2, delete=[[3, 3]])
    page.goto(f"/jobs/{job['job_id']}")
    page.get_by_text("Run again with other settings").click()
    page.get_by_text("More settings").click()
    page.get_by_label("Always delete").fill("JUNK\nMore\nAd")
    button(page, "Run again").click()
    page.wait_for_url(lambda url: job["job_id"] not in url)
    page.locator("main:not([aria-busy])").get_by_role("link", name="Review").click()
    assert flags() == {"d1": "Checked", "d2": "Checked", "d3": ""}
    find("d1")
    expect(page.locator(".place")).to_have_text("d1")
    page.locator(".menu summary").click()
    button(page, "Mark as not checked").click()
    expect(button(page, "Looks right")).to_be_visible()
    # This run agrees with the first, where d3 was checked too.
    again = account.wait(account.post(f"/api/files/{job['file_id']}/jobs", json={"drop": "JUNK"}))
    assert [row["id"] for row in account.rows(again, "labels")] == ["d2", "d3"]


def test_the_review_shows_what_is_saved_and_takes_it_back(page, account):
    text = "JUNK\nOne\nTwo\nThree\n"
    rows = [
        {"title": title, "url": f"https://www.{site}/{n}", "id": n, "text": text + "More\n" * n}
        for n, (title, site) in enumerate(
            [("Tides", "sea.example"), ("Gulls", "sea.example"), ("Oaks", "wood.example")]
        )
    ]
    job = account.clean("a.jsonl", "\n".join(map(json.dumps, rows)), judge="rules", drop="JUNK")
    press, title, gone = page.keyboard.press, page.locator("h1"), page.locator(".gone .number")

    def labels():
        return {row["id"]: row["junk"] for row in account.rows(job, "labels")}

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.goto(f"/jobs/{job['job_id']}/review")
    expect(page.locator("aside li > a > bdi")).to_have_text(["Tides", "Gulls", "Oaks"])
    page.get_by_role("searchbox").fill("SEA.example")
    press("Enter")
    expect(page.locator(".matches small bdi")).to_have_text(["sea.example"] * 2)

    page.route("**/corrections", lose_the_answer, times=1)
    page.locator("#L2").click()
    press("d")
    expect(page.locator(".unsaved")).to_contain_text("line 2 may not be saved")
    assert violations(page) == []
    button(page, "Save again").click()
    expect(gone).to_have_text(["1", "2"])
    account.correct(job, row=1, delete=[[3, 3]])
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(gone).to_have_text(["1", "2", "3"])

    # A check waits for the change, and of two clicks the second is not for the next document.
    page.route("**/corrections", lambda route: route.abort())
    page.locator("#L4").click()
    press("d")
    with page.expect_request("**/corrections"):
        expect(page.locator(".unsaved")).to_be_visible()
        press("a")
    expect(title).to_have_text("Tides")
    assert not account.cluster.sql("SELECT 1 FROM checked_documents WHERE job_id = :job_id", **job)
    page.unroute("**/corrections")
    page.evaluate("""new MutationObserver((_, seen) => {
        document.querySelector("[data-do=check]").click();
        seen.disconnect();
    }).observe(document.querySelector("main"), {childList: true})""")
    page.locator("[data-do=check]").click()
    expect(title).to_have_text("Gulls")
    press("p")
    expect(title).to_have_text("Tides")
    press("a")
    expect(title).to_have_text("Gulls")
    expect(page.locator("aside .tag:visible")).to_have_text(["Checked"])
    assert labels() == {"0": [1, 2, 3, 4]}

    press("Control+z")
    expect(button(page, "Looks right")).to_be_visible()
    expect(title).to_have_text("Tides")
    page.locator("#L2").click()
    press("x")
    expect(gone).to_have_text(["1", "3", "4"])
    page.locator(".menu summary").click()
    page.get_by_role("button", name="Reset the document").click()
    expect(gone).to_have_text(["1"])
    assert labels() == {}
    page.reload()
    page.locator("[data-do=undo]").click()
    expect(gone).to_have_text(["1", "3", "4"])
    page.get_by_role("link", name="Teach").click()
    expect(title).to_have_text("Teach a student")

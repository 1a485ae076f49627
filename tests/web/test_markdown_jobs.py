from playwright.sync_api import expect

from tests.support.browser import violations

HTML = "<title>Tides</title><h1>Tides</h1><ol><li>Low <b>tide</b><li>AD slack<li>High</ol><p>End"


def test_a_markdown_job_is_reviewed_by_its_lines_and_rebuilt_as_markdown(account, page):
    job = account.clean("a.html", HTML, judge="rules", drop="AD", markdown="true", metadata="true")
    front = '---\ntitle: "Tides"\nsource: "a.html"\n---\n\n'
    first = "# Tides\n\n1. Low **tide**\n\n<!-- -->\n\n3. High\n\nEnd\n"
    assert (job["output_path"], account.download(job).decode()) == ("a.md", front + first)
    page.goto(f"/jobs/{job['job_id']}/review")
    expect(page.get_by_text("2. AD slack")).to_be_visible()

    account.correct(job, restore=[[3, 3]], delete=[[5, 5]])
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview li")).to_have_text(["Low tide", "AD slack", "High"])
    assert (page.locator("h1").inner_text(), violations(page)) == ("Tides", [])
    corrected = "# Tides\n\n1. Low **tide**\n2. AD slack\n3. High\n"
    assert account.download(job).decode() == front + corrected
    (result,) = account.rows(job, "results")
    assert (result["text"], result["page"]["title"]) == (corrected, "Tides")

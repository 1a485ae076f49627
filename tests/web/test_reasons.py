import json

from playwright.sync_api import expect

from tests.documents import texts
from tests.judge.texts import unmarked


def test_a_job_names_what_was_not_read_and_the_review_says_why_a_line_went(page, account, tmp_path):
    rows = {"text": unmarked(texts.printed(*texts.MARGINS["total"]))}, {"html": texts.SCRIPTED_PAGE}
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    client = account.cluster.client(account.key)
    upload = client.upload_file(tmp_path / "a.jsonl", judge="local", index=False)
    job = client.wait(upload.job_id)
    assert (job.counts["unread"], job.unread) == (1, [{"name": "a.jsonl", "row": 2, "id": None}])

    page.goto(f"/jobs/{job.job_id}")
    expect(page.locator(".unread li")).to_have_text(["a.jsonl, row 2"])
    expect(page.locator("main")).to_contain_text("1 text judged as a web page, 1 text judged as")
    page.goto(f"/jobs/{job.job_id}/review/0-0-1")
    expect(page.locator(".line.gone", has_text="2 / 12").first).to_contain_text("page number")
    expect(page.locator(".line.gone", has_text="second draft").first).to_contain_text(
        "running header"
    )

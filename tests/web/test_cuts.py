"""A job's cuts are in its results, the tool's answer and the review, where they can be undone."""

from playwright.sync_api import expect

TEXT = "他推开了那扇门。www.moxiangshu.com\n这是广告\n她便<b>走了。（本章完）\n"


def test_cuts_are_stored_shown_and_undone(page, account, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    client, http = account.cluster.client(account.key), account.cluster.http(account.key)
    options = {"criteria": "移除所有包含'广告'的行", "only_criteria": True, "trim": True}
    job = client.wait(client.upload_file(tmp_path / "a.txt", index=False, **options).job_id)
    assert (job.understood, job.counts["cuts"]) == ('delete the lines that contain "广告"', 2)
    (result,) = client.results(job.job_id)
    assert result["text"] == "他推开了那扇门。\n她便<b>走了。\n"
    assert result["cuts"] == [[1, 8, 26, "trim"], [3, 8, 13, "trim"]]

    page.goto(f"/jobs/{job.job_id}/review/0-0-0")
    expect(page.locator(".line.cut del")).to_have_text(["www.moxiangshu.com", "（本章完）"])
    page.locator("#L3").click()
    page.keyboard.press("Enter")
    expect(page.locator("#L3")).to_contain_text("restored")
    expect(page.locator("#L3 del")).to_have_count(0)
    page.locator("#L2").click()
    page.keyboard.press("r")
    expect(page.locator("#L2")).to_contain_text("restored")

    wanted = TEXT.replace("www.moxiangshu.com", "")
    assert client.download(job.file_id, tmp_path / "out").read_text() == wanted
    assert next(iter(client.results(job.job_id)))["cuts"] == [[1, 8, 26, "trim"]]
    arguments = {"file_path": "a.txt", **options}
    told = http.post("/api/tools/purify", json={"arguments": arguments}).json()
    assert told["remark"].endswith("deleted 0 of 3 lines, 1 piece of text cut from inside a line")
    assert "went:\ncut from line 1: www.moxiangshu.com\nThe purified text" in told["content"]

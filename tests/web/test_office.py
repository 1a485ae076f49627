"""A PDF, from the upload page to its corrected download."""

import io
import zipfile

from playwright.sync_api import expect

from tests.support.office import mail, mbox, prose, report
from tests.support.service import until
from tests.web.steps import button, saved


def test_a_pdfs_header_is_struck_out_with_its_page_and_can_be_restored(page, account, tmp_path):
    folder = tmp_path / "board"
    folder.mkdir()
    for name, data in {"report.pdf": report(), "logo.png": b"\x89PNG", "old.txt": b"x"}.items():
        (folder / name).write_bytes(data)
    page.set_input_files("#folder", folder)
    page.locator("#option-judge").select_option("local")
    page.get_by_text("More settings").click()
    page.locator("#option-exclude").fill("old.*")
    button(page, "Purify").click()
    expect(page.locator(".heading .status")).to_have_text("Done")
    page.get_by_role("link", name="Review").click()
    header = page.locator("#L4")
    expect(header.locator("del")).to_have_text("Harbour Board Annual Report")
    expect(header.locator(".reason, .folio")).to_have_text(["running header", "page 2"])
    header.click()
    page.keyboard.press("r")
    expect(header).to_contain_text("restored")
    page.get_by_role("link", name="board").click()
    with zipfile.ZipFile(io.BytesIO(saved(page, "Download all"))) as archive:
        assert archive.namelist() == ["report.txt"]
        assert archive.read("report.txt").decode() == (
            f"{prose(1)}\n\fHarbour Board Annual Report\n{prose(2)}\n\f{prose(3)}\n"
        )


def test_results_and_search_cite_the_page(account):
    job = account.clean("report.pdf", report(), judge="local", markdown="true", index="true")
    (result,) = account.rows(job, "results")
    assert result["pages"][2] == {"first": 7, "last": 9, "page": 3}
    assert result["text"].endswith(f"<!-- page 3 -->\n\n{prose(3)}\n")

    def hits():
        found = account.http.get("/api/search", params={"q": "ferry gulls piers", "top_k": 9})
        return [hit for hit in found.json()["results"] if hit["lines"]]

    assert all(hit["text"] in prose(hit["page"]) for hit in until(hits))


def test_a_mailbox_is_corrected_from_its_stored_lines(account):
    job = account.clean("a.mbox", mbox(mail("One.\nTwo."), mail("Three.")), judge="local")
    before = account.download(job)
    account.correct(job, row=1, delete=[[6, 6]])
    assert account.download(job) == before.replace(b"Two.\\n", b"") != before

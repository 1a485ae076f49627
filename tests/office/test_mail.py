"""Mails, mailboxes and saved pages."""

import json
import quopri
import textwrap

import pytest

import purify
from tests.support.office import mail, mbox, prose, report

HEAD = "Subject: Tides\nFrom: Ann Lee <ann@example.org>\nDate: Tue, 05 Mar 2024 10:00:00 +0000\n\n"
BODY = "Dear Bo,\n\nThe ferry leaves at six.\n\nAnn\n"
DISCLAIMER = (
    "This message is confidential and meant only for the intended recipient. If it has reached you "
    "in error, please notify the sender and delete it. Any other use is prohibited."
)


@pytest.mark.parametrize(
    "content",
    [{"cte": "base64"}, {"cte": "quoted-printable"}, {"charset": "gb2312", "cte": "8bit"}],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_mail_is_decoded(content, line_end):
    data = mail("渡轮六点出发。\n", subject="潮汐", **content).replace(b"\n", line_end)
    result = purify.clean(data, metadata=True)
    assert result.text == HEAD.replace("Tides", "潮汐") + "渡轮六点出发。\n"
    about = result.metadata
    assert (about["title"], about["authors"], about["date"]) == ("潮汐", ["Ann Lee"], "2024-03-05")


def test_of_two_forms_the_fuller_is_read_once():
    html = "<h1>Ferry</h1><p>It leaves at six."
    text = purify.clean(mail("Ferry\n\nIt leaves at six.", html=html), markdown=True).text
    assert text.endswith("+0000\n\n# Ferry\n\nIt leaves at six.\n")
    assert purify.clean(mail(BODY, html="<p>Open the app")).text == HEAD + BODY


@pytest.mark.parametrize(
    ("footer", "reason"),
    [
        ("\n" + DISCLAIMER, "disclaimer"),
        (textwrap.fill(DISCLAIMER), "disclaimer"),
        ("\n-----\nDisclaimer:\n" + textwrap.fill(DISCLAIMER), "disclaimer"),
        ("\n本邮件含有保密信息，仅限指定的收件人阅读。如误收，请通知发件人并删除。", "disclaimer"),
        (
            "____\nferry mailing list\nferry@example.org\nhttps://example.org/listinfo/ferry",
            "list footer",
        ),
        ("\n-- \nYou received this message because you joined Ferries.", "list footer"),
        (
            "\nPS: this message is confidential, so I beg you: delete it, and notify the sender.",
            None,
        ),
        (f"\n{DISCLAIMER}\n\n{prose(1)}", None),
        (f"\nPlease use this wording from Monday:\n\n{DISCLAIMER}", None),
        ("\nThis email is confidential. Copies are prohibited, so delete it on Friday.", None),
        ("\nTo unsubscribe a customer, open the admin page.", None),
        ("\nFor more options, see the price list.", None),
        ("\nYou received this message because your invoice is overdue.", None),
        ("\n请大家周五前退订酒店房间。", None),
        ("\n如不想再收到此类邮件，请点击这里退订。", "list footer"),
        ("\n-- \nAnn Lee, harbour master\n+44 131 496 0000", None),
    ],
)
def test_disclaimers_and_list_footers_go(footer, reason):
    result = purify.clean(mail(BODY + footer))
    assert result.text.rstrip() == (HEAD + BODY + ("" if reason else footer)).rstrip()
    assert set(result.reasons.values()) == ({reason} if reason else set())


def test_attachments_are_read_or_counted(tmp_path):
    files = {"report.pdf": report(), "cut.pdf": report()[:900], "map.bin": bytes(9)}
    (tmp_path / "a.eml").write_bytes(mail(BODY, attachments=files))
    with pytest.warns(UserWarning, match="2 attachments"):
        purify.clean_file(tmp_path / "a.eml", tmp_path / "a.txt")
    text = (tmp_path / "a.txt").read_text()
    assert f"Attachment: report.pdf\n{prose(1)}\n{prose(2)}\n" in text
    assert "Attachment: cut.pdf (not read: truncated" in text


def test_a_mailbox_gives_a_record_for_each_mail(tmp_path):
    bodies = [f"Mail {n}.\n\nFrom here we sail at 6:30.\n{prose(n, 900)}\n" for n in range(70)]
    (tmp_path / "Inbox").write_bytes(mbox(*map(mail, bodies)))
    purify.clean_file(tmp_path / "Inbox", tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [record["text"] for record in records] == [HEAD + body for body in bodies]
    with pytest.raises(purify.InputError, match="many documents"):
        purify.clean(tmp_path / "Inbox")


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_a_mailbox_may_have_any_line_ends(line_end, tmp_path):
    (tmp_path / "a.mbox").write_bytes(mbox(mail("One."), mail("Two.")).replace(b"\n", line_end))
    purify.clean_file(tmp_path / "a.mbox", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == f"{HEAD}One.\n\n{HEAD}Two.\n"


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \t\r\n"])
def test_a_saved_page_is_a_web_page(line_end):
    html = '<meta charset="utf-8"><h1>潮汐</h1><p>See the <a href="b.html">table</a>.'
    data = (
        b"From: <Saved by Blink>\r\nMIME-Version: 1.0\r\n"
        b'Content-Type: multipart/related; boundary="B"\r\n\r\n--B\r\n'
        b"Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n"
        b"Content-Location: https://example.org/a.html\r\n\r\n%b\r\n--B--\r\n"
    ) % quopri.encodestring(html.encode()).replace(b"the", b"th=\r\ne").replace(b"=\n", b"=\r\n")
    data = data.replace(b"\r\n", line_end).replace(b"\n \t\r\n", b"\n\r\n")
    result = purify.clean(data, markdown=True, metadata=True, threshold=1)
    assert result.text == "# 潮汐\n\nSee the [table](https://example.org/b.html).\n"
    assert result.metadata["url"] == "https://example.org/a.html"
    with pytest.raises(purify.InputError, match="truncated"):
        purify.clean(data[:-20])


def test_a_text_that_opens_like_a_mail_stays_a_text():
    memo = "From: Ann\nSubject: Tides\nCopies: none\n\nThe ferry leaves at six.\n"
    assert purify.clean(memo.encode()).text == memo


def test_a_mail_that_is_cut_off_is_counted_as_unread():
    data = mail(BODY, attachments={"tides.txt": b"High water at six. " * 50})
    assert not purify.clean(data).unread
    result = purify.clean(data[:-300])
    assert result.unread
    assert result.text.startswith(HEAD + BODY)


def test_a_binary_attachment_that_is_called_text_does_not_cost_the_mail():
    data = mail(BODY, attachments={"log.txt": bytes(range(32)) * 9})
    text = purify.clean(data.replace(b"application/octet-stream", b"text/plain")).text
    assert text.startswith(f"{HEAD}{BODY}\nAttachment: log.txt (not read: not text")

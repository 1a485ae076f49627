import gzip
import zlib

import brotli
import pytest

from purify.pipelines.pieces import Limits
from tests.formats.samples import crawl, read, texts_of, write
from tests.formats.trip import trip

CHINESE = "图书馆本周起延长开放时间，周末晚上九点才闭馆。"
HTML = ("Content-Type", "text/html")


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        (CHINESE, "utf-8", "gb2312"),
        (CHINESE, "gbk", "utf-8"),
        (CHINESE, "gbk", "nonsense"),
        (CHINESE, "utf-16", "utf-8"),
        ("L’été à Paris", "cp1252", "iso-8859-1"),
        ("L’été à Paris", "cp1252", "utf-16"),
        ("Привет мир", "cp1251", "windows-1251"),
        ("Całą noc padał śnieg", "iso8859-2", "iso-8859-2"),
    ],
)
def test_a_page_is_read_rightly_if_its_label_is_true_or_impossible(text, encoding, declared):
    page = f'<meta charset="{declared}"><p>{text}</p><p>JUNK</p>'
    assert trip(page.encode(encoding), "a.HTM").output.decode() == f"{text}\n"


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("big5", "佢哋嘅嘢".encode("big5hkscs"), "佢哋嘅嘢"),
        ("euc-jp", b"\xad\xa1" + "番目".encode("euc_jp"), "①番目"),
        ("tis-620", "“สวัสดี”".encode("cp874"), "“สวัสดี”"),
        ("windows-1258", "đơn ăn".encode("cp1258"), "đơn ăn"),
        ("gbk", "价格".encode("gbk") + b"\x805", "价格€5"),
        ("iso-2022-jp", "日本語".encode("iso2022_jp"), "日本語"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(label, data, text):
    page = b"<meta charset=%b><p>%b" % (label.encode(), data)
    assert trip(page, "a.html").output.decode() == f"{text}\n"
    served = [("Content-Type", f"text/html; charset={label}")]
    archive = crawl([("response", b"<meta charset=koi8-r><p>" + data, served)])
    assert texts_of("warc", trip(archive, "a.warc").output) == [f"{text}\n"]


def test_the_encoding_option_outranks_a_label():
    page = f"<meta charset=iso-8859-1><p>{CHINESE}".encode("gbk")
    assert trip(page, "a.html", encoding="gbk").output.decode() == f"{CHINESE}\n"


def test_a_crawl_gives_its_pages_however_they_were_sent():
    body = b"<p>kept</p><p>JUNK</p>"
    packed = gzip.compress(body)
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    records = [
        (
            "response",
            chunked,
            [HTML, ("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")],
        ),
        ("response", zlib.compress(body), [HTML, ("Content-Encoding", "deflate")]),
        ("response", brotli.compress(body), [HTML, ("Content-Encoding", "br")]),
        ("response", body, [HTML, ("Transfer-Encoding", "chunked"), ("Content-Encoding", "br")]),
        ("response", b"kept\nJUNK\n", [("Content-Type", "text/plain")]),
        ("response", b"\x89PNG", [("Content-Type", "image/png")]),
    ]
    missing = crawl([("response", body, [HTML])], status="404 Not Found")
    done = trip(crawl(records) + missing, "a.warc")
    assert texts_of("warc", done.output) == ["kept\n"] * 5
    assert read("warc", done.output)[0]["url"] == "http://example.org/0"
    assert (done.skipped, done.failures) == (2, [])


def test_a_huge_video_is_passed_over_and_a_huge_page_fails_alone():
    huge = b"x" * 3_000_000
    records = [
        ("response", huge, [("Content-Type", "video/mp4")]),
        ("response", huge, [HTML]),
        ("response", gzip.compress(huge), [HTML, ("Content-Encoding", "gzip")]),
        ("response", b"<p>kept", [HTML]),
    ]
    done = trip(crawl(records), "a.warc", limits=Limits(record_mb=1))
    assert (texts_of("warc", done.output), done.skipped) == (["kept\n"], 1)
    assert [(f.row, "--max-record-mb" in f.reason) for f in done.failures] == [(3, True), (4, True)]


def test_a_wet_file_with_nothing_to_delete_is_unchanged():
    data = write("wet", ["one\n", "two"])
    assert trip(data, "a.warc.wet").output == data

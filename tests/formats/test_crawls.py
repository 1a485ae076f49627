"""Web archives as crawlers write them."""

import gzip
import random

import pytest

from purify.pipelines.streams.compression import zstd_module
from tests.formats.samples import read, texts_of
from tests.formats.trip import trip

PAGE = b"<p>kept</p><p>JUNK</p>"
GZIP = "Content-Encoding: gzip\r\n"


def record(block, kind="response", url="http://example.org/", fields=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: <{url}>\r\n{fields}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(body, media="text/html", headers="", **details):
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {media}\r\n{headers}\r\n"
    return record(head.encode() + body, **details)


def test_truncated_pages_are_marked_and_counted():
    long = gzip.compress(PAGE + b"<!--" + random.Random(0).randbytes(2000).hex().encode())
    chunked = b"%x\r\n%b" % (len(long), long[:-900])
    cut = {"fields": "WARC-Truncated: length\r\n"}
    records = [
        response(PAGE, **cut),
        response(long[:-900], headers=GZIP, **cut),
        response(chunked, headers=GZIP + "Transfer-Encoding: chunked\r\n", **cut),
        response(PAGE),
        response(long[:-900], headers=GZIP),
    ]
    done = trip(b"".join(records), "a.warc")
    pages = [(page["text"], page.get("truncated")) for page in read("warc", done.output)]
    assert pages == [*[("kept\n", "length")] * 3, ("kept\n", None)]
    assert done.counts == {"truncated_pages": 3}
    assert [(f.row, "truncated" in f.reason) for f in done.failures] == [(5, True)]


def test_a_line_end_may_follow_a_packed_body():
    data = response(gzip.compress(PAGE) + b"\r\n", headers=GZIP)
    assert texts_of("warc", trip(data, "a.warc").output) == ["kept\n"]


def identified(body, served, found):
    return response(body, served, fields=f"WARC-Identified-Payload-Type: {found}\r\n")


def test_the_identified_type_outranks_the_servers():
    records = [
        identified(b"%PDF-1.4", "text/html", "application/pdf"),
        identified(PAGE, "text/plain", "text/html"),
        identified(PAGE, "text/html", "application/octet-stream"),
    ]
    done = trip(b"".join(records), "a.warc")
    assert (texts_of("warc", done.output), done.skipped) == (["kept\n"] * 2, 1)


def test_a_crawlers_log_and_robots_txt_are_no_documents():
    log = "metadata://gnu.org/software/wget/warc/wget.log"
    records = [
        response(b"Disallow: /\n", "text/plain", url="http://example.org/robots.txt"),
        response(b"About robots\n", "text/plain", url="http://example.org/help/robots.txt"),
        record(b"Saving to\n", "resource", log, "Content-Type: text/plain\r\n"),
    ]
    done = trip(b"".join(records), "a.warc")
    assert (texts_of("warc", done.output), done.skipped) == (["About robots\n"], 2)


@pytest.mark.parametrize("is_packed", [False, True])
def test_zstandard_with_a_dictionary(is_packed):
    zstd = zstd_module()
    records = [response(b"<p>page %d<p>JUNK" % n) for n in range(30)]
    dictionary = zstd.train_dict(records, 500)
    stored = zstd.compress(dictionary.dict_content) if is_packed else dictionary.dict_content
    frames = [zstd.compress(each, zstd_dict=dictionary) for each in records]
    data = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames)
    done = trip(data, "a.warc.zst", compression="none")
    assert texts_of("warc", done.output) == [f"page {n}\n" for n in range(30)]

"""Input from a web server that is slow, busy or behind a proxy."""

import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from purify.pipelines.core.errors import InputError
from purify.pipelines.runner import download, remote

BODY = b"".join(b"line %d\n" % n for n in range(100))


class Flaky(BaseHTTPRequestHandler):
    """Each request takes the next of `script`: a status, or (the file, the bytes sent of it)."""

    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        step = server.script.pop(0) if server.script else (BODY, None)
        if isinstance(step, int):
            return self.send_error(step)
        (body, sent), start = step, 0
        tag = f'"{hash(body)}"'
        if server.resumes and self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.starts.append(start)
        self.send_response(206 if start else 200)
        if server.resumes:
            self.send_header("ETag", tag)
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        time.sleep(server.pause)
        with suppress(OSError):
            self.wfile.write(body[start:][:sent])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(download, "_LONGEST_WAIT", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as server:
        server.asked, server.script, server.starts = [], [], []
        server.pause, server.resumes = 0, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read(url):
    with remote.open_url(url) as stream:
        return b"".join(iter(lambda: stream.read(100), b""))


@pytest.mark.parametrize(("resumes", "starts"), [(True, [0, 100, 150]), (False, [0, 0, 0])])
def test_a_download_outlasts_a_busy_server_and_dropped_connections(server, resumes, starts):
    server.resumes, server.script = resumes, [503] * 5 + [(BODY, 100), 429, (BODY, 50), 502]
    assert read(f"{server.url}/a.txt") == BODY
    assert server.starts == starts


@pytest.mark.parametrize("resumes", [True, False])
def test_two_versions_of_a_file_are_never_mixed(server, resumes):
    server.resumes, server.script = resumes, [(BODY, 100), (BODY.upper(), None)]
    with pytest.raises(InputError, match=r"a\.txt: it changed on the server"):
        read(f"{server.url}/a.txt")


def test_a_server_that_stays_silent_is_given_up(server, monkeypatch):
    monkeypatch.setattr(download, "_SILENT_SECONDS", 0.05)
    monkeypatch.setattr(download, "_PATIENCE_SECONDS", 0.1)
    server.pause = 2
    with pytest.raises(InputError, match=r"a\.txt: the server stopped answering"):
        read(f"{server.url}/a.txt")


def test_a_signed_address_is_sent_as_it_is(server):
    path = "/a%3Db/c%20d+e.txt?Credential=AK%2F2026%2Fs3&Signature=x%2By%3D%3D&Policy=a~b%7E"
    assert read(server.url + path) == BODY
    assert server.asked == [path]


def test_the_proxy_variables_are_followed(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    url = f"{server.url}/a.txt"
    assert read(url) == BODY
    assert set(server.asked) == {url}  # Only a proxy is told the whole address.
    server.asked.clear()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert read(url) == BODY
    assert set(server.asked) == {"/a.txt"}


def test_a_refusal_does_not_quote_a_signature(server):
    server.script = [403]
    with pytest.raises(InputError, match="403") as refusal:
        read(f"{server.url}/forbidden.txt?signature=secret")
    assert "secret" not in str(refusal.value)


def test_an_address_that_ends_in_a_slash_is_named_by_its_last_part():
    assert remote.list_url("http://127.0.0.1:9/blog/?a=1", "")[1][0].relative == "blog"

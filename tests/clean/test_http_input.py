"""Input from a web server, on a slow line or behind a proxy."""

import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import aiohttp
import pytest

from purify.pipelines.core.errors import InputError
from purify.pipelines.runner import remote

LINES = [b"line %d\n" % n for n in range(5)]


class Dripping(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(403 if "forbidden" in self.path else 200)
        self.send_header("Content-Length", str(len(b"".join(LINES))))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(OSError):
            for line in LINES:
                self.wfile.write(line)
                time.sleep(self.server.pause)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Dripping) as server:
        server.asked, server.pause = [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read(url):
    with remote.open_url(url) as stream:
        return b"".join(iter(lambda: stream.read(100), b""))


def test_a_download_may_outlast_the_total_time_out_of_aiohttp(server, monkeypatch):
    monkeypatch.setattr("aiohttp.client.DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.1))
    monkeypatch.setattr(remote, "_SILENT_SECONDS", 299)  # So that fsspec makes a new session.
    server.pause = 0.06
    assert read(f"{server.url}/a.txt") == b"".join(LINES)


def test_a_server_that_falls_silent_is_given_up(server, monkeypatch):
    monkeypatch.setattr(remote, "_SILENT_SECONDS", 0.1)
    server.pause = 5
    with pytest.raises(InputError, match=r"a\.txt: the server stopped answering"):
        read(f"{server.url}/a.txt")


def test_the_proxy_variables_are_followed(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    url = f"{server.url}/a.txt"
    assert read(url) == b"".join(LINES)
    assert set(server.asked) == {url}  # Only a proxy is told the whole address.
    server.asked.clear()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert read(url) == b"".join(LINES)
    assert set(server.asked) == {"/a.txt"}


def test_a_refusal_does_not_quote_a_signature(server):
    with pytest.raises(InputError, match="403") as refusal:
        read(f"{server.url}/forbidden.txt?signature=secret")
    assert "secret" not in str(refusal.value)

"""Text stays text, other origins get nowhere, and every page can be used by everyone."""

import json
import re
import subprocess
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_page, violations
from tests.support.command import PURIFY
from tests.support.scripted_model import call, teach
from tests.support.service import until

MARKUP = "\"'></textarea></title><img src=x onerror=alert(1) data-live><script>alert(2)</script>"
NAME = "<img src=x onerror=alert(3) data-live>'&amp;.jsonl"
TEXTS = [f"zebra {MARKUP}\nJUNK {MARKUP}\n鹭鸟\ud800\0\n" + "JUNK\n" * n for n in (0, 12)]
CORPUS = "".join(json.dumps({"id": MARKUP, "text": text}) + "\n" for text in TEXTS)
CORPUS += json.dumps({"<img data-live>": 1}) + "\n"


def inspect(page, shown):
    """The page shows this as text, holds nothing made from it, and passes axe-core."""
    expect(page.locator("body")).to_contain_text(shown)
    assert page.locator("[data-live], body script, img, [href^=javascript]").count() == 0
    assert violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_markup_stays_text_on_every_page_and_axe_finds_nothing(page, account):
    batch = account.post("/api/batches", json={"name": MARKUP, "files": 3})["batch_id"]
    job = account.clean(NAME, CORPUS, criteria=MARKUP, index="true", batch_id=batch)
    until(lambda: account.wait(job)["index"] == "done")
    reply = f"{MARKUP}\n\n[a](javascript:alert(4)) ![b](/b.png) [![c](http://127.0.0.1:9/c.png)](mailto:c)\n\n|a|\n|-:|\n|1|"
    words = teach(
        f"Show {MARKUP}",
        call("file_semantic_search", query="zebra"),
        call("file_download", file_path=NAME),
        reply,
    )
    deleting = teach(f"Delete {NAME}", call("file_manager", action="delete", file_path=NAME))

    page.set_input_files("#files", {"name": NAME, "mimeType": "", "buffer": CORPUS.encode()})
    page.get_by_role("button", name="Try on a sample").click()
    inspect(page, f"JUNK {MARKUP}")
    page.goto("/chat")
    for message, shown in ((words, ".reply table"), (deleting, ".approval")):
        page.get_by_label("Message").fill(message)
        page.get_by_role("button", name="Send").click()
        page.locator(shown).wait_for()
    expect(page.locator(".reply")).to_contain_text(MARKUP)
    inspect(page, NAME)

    here = f"/jobs/{job['job_id']}"
    pages = {
        page.url: MARKUP,
        "/jobs": MARKUP,
        f"/batches/{batch}": f"JUNK {MARKUP}",
        here: "'<img data-live>'",
        f"{here}/review?find=2": f"zebra {MARKUP}",
        f"{here}/review?find={quote('x' + MARKUP)}": MARKUP,
        f"/search?q={quote('zebra ' + MARKUP)}": f"zebra {MARKUP}",
        "/upload": "Drop files",
        "/signin": "API key",
    }
    for address, shown in pages.items():
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(address)
        inspect(page, shown)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 700})
        inspect(page, shown)
    for address, shown in (
        ("/jobs", "2 files missing"),
        (f"/batches/{batch}", "2 of 3 files have"),
    ):
        page.goto(address)
        expect(page.locator("main")).to_contain_text(shown)


def test_the_report_is_one_inert_file(browser, tmp_path):
    (tmp_path / NAME).write_text(CORPUS)
    command = [*PURIFY, "clean", NAME, "-o", "out.jsonl", "--drop", "JUNK", "--report", "r.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    address = (tmp_path / "r.html").as_uri()
    with open_page(browser, address) as page:
        page.goto(address)
        expect(page.locator(".sample[open] del", has_text=f"JUNK {MARKUP}")).to_be_visible()
        ranked = page.locator(".ranking li", has_text=f"JUNK {MARKUP}")
        expect(ranked.locator(".count")).to_have_text("2")
        expect(page.locator(".histogram li")).to_have_count(10)
        expect(page.locator(".histogram")).to_have_css("display", "flex")
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            inspect(page, NAME)
        for words in (f"Input{NAME}", f"Date{date.today().year}", "Always deleteJUNK"):
            assert words in re.sub(r"\n *", "", page.locator(".settings").text_content())
        expect(page.locator(".card", has_text="not in the output")).to_contain_text("row")
        assert page.faults == []


def test_the_policy_and_axe_would_catch_a_slip(page):
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>x</b>'")
    policy = page.goto("/upload").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
    assert "unsafe" not in policy
    page.get_by_role("button", name="Purify").evaluate("button => button.replaceChildren()")
    assert any("button-name" in found for found in violations(page))
    page.faults.clear()


@pytest.fixture
def neighbour():
    """Another site on this host, which notes the headers that it is sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers).lower())
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<form method=post><button>Send</button></form>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", heard
        server.shutdown()


TRY_EVERY_WAY = """async (address) => {
  const read = [];
  for (const mode of ["cors", "no-cors"])
    for (const headers of [{}, {"Purify-Session": localStorage.getItem("purify.secret") ?? ""}])
      await fetch(address, {method: "POST", mode, headers, credentials: "include", body: "{}"})
        .then((response) => read.push(response.status), () => {});
  return read.filter(Boolean);
}"""


def test_another_origin_changes_nothing(page, account, neighbour):
    url, (address, heard) = account.cluster.url, neighbour
    job = account.clean("a.txt", "Keep me\n")
    deleting = f"{url}/ui/files/{job['file_id']}/delete"
    other = page.context.new_page()
    other.goto(address)
    assert other.evaluate(TRY_EVERY_WAY, deleting) == []
    for target in (deleting, f"{url}/ui/jobs/{job['job_id']}/labels"):
        other.goto(address)
        other.locator("form").evaluate("(form, action) => form.action = action", target)
        with other.expect_response(target) as answer:
            other.get_by_role("button").click()
        assert answer.value.status == 401
    assert account.download(job) == b"Keep me\n"
    assert not any("cookie" in headers or "ps_" in headers for headers in heard)

    other.goto(f"{url}/signin#key={account.cluster.new_key()}")
    expect(other.locator(".refusal")).to_contain_text("Sign in to switch")
    # The very same calls do work from the pages' own origin, where the session still stands.
    assert 200 in page.evaluate(TRY_EVERY_WAY, deleting)
    assert account.http.get("/api/files").json()["files"] == []


def test_a_session_is_no_key_and_ends_with_its_key(page, account):
    assert account.key not in page.url + page.evaluate("JSON.stringify(localStorage)")
    secret = page.evaluate("localStorage.getItem('purify.secret')")
    assert account.cluster.http(secret).get("/api/jobs").status_code == 401
    key_id = account.cluster.caller(account.key).key_id
    account.cluster.sql("UPDATE api_keys SET revoked_at = now() WHERE id = :id", id=key_id)
    page.get_by_role("link", name="Jobs").click()
    expect(page.locator(".refusal")).to_contain_text("Your session has ended")


def test_every_route_checks_the_session_its_owner_and_its_scope(account, chat_cluster):
    from purify.workers.web import routes

    def session(key):
        http = chat_cluster.http("")
        secret = http.post("/ui/session", json={"key": key}).json()["secret"]
        http.headers["Purify-Session"] = secret
        return http

    batch = account.post("/api/batches", json={})["batch_id"]
    job = account.clean("a.txt", "One\n", batch_id=batch)
    talk = account.post("/api/conversations")["conversation_id"]
    ids = job | {"address": "0-0-0", "conversation_id": talk, "approval_id": talk}
    account.correct(job, delete=[[1, 1]])
    client = chat_cluster.client(account.key)
    taught = client.wait_teaching(client.teach(batch_id=batch).teaching_id)
    ids |= {"teaching_id": taught.teaching_id, "student": taught.student}
    ids["check_id"] = taught.teaching_id
    bodies = {
        "rename": {"name": "mine"},
        "corrections": {"delete": [[1, 1]]},
        "check": {"checked": True},
        "messages": {"message": "Hello"},
        "model": {"model": "second"},
        talk: {"approved": True},
    }
    stranger, left, expired = (session(key) for key in (chat_cluster.new_key(), *[account.key] * 2))
    reader = session(chat_cluster.new_key(chat_cluster.caller(account.key).owner, "read"))
    left.delete("/ui/session")
    chat_cluster.sql(
        "UPDATE page_sessions SET expires_at = now() WHERE hash = sha256(:secret)",
        secret=expired.headers["Purify-Session"].encode(),
    )

    def status(http, route):
        path, (method,) = "/ui" + route.path.format(**ids), route.methods
        last = path.rpartition("/")[2]
        query = {"first": 1, "last": 1, "line": 1, "side": "later"}
        sent = {"json": {} if route in routes.buttons.router.routes else bodies.get(last, {})}
        if last in ("labels", "zip", "file"):
            sent = {"data": {"secret": http.headers["Purify-Session"]}}
        return http.request(method, path, params=query, **sent).status_code

    modules = (
        routes.upload,
        routes.jobs,
        routes.batches,
        routes.buttons,
        routes.review,
        routes.changes,
        routes.students,
        routes.search,
        routes.chat,
    )
    guarded = [route for module in modules for route in module.router.routes]
    assert len(guarded) > 25
    for route in guarded:
        assert (status(left, route), status(expired, route)) == (401, 401), route.path
        if "{" in route.path:
            assert status(stranger, route) == 404, route.path
        only_reads = route.path.startswith("/chat") or route.path.endswith(
            ("labels", "zip", "download", "file")
        )
        if "POST" in route.methods and not only_reads:
            assert status(reader, route) == 403, route.path

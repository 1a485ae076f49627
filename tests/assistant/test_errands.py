"""Whole errands. The scripted model takes each path from the result before, as a real one does."""

import asyncio
import hashlib
import json
import re
import threading

import pytest

from purify.workers.assistant import tools
from purify.workers.assistant.events import EntryPoint
from purify.workers.assistant.tools.base import Call
from purify.workers.assistant.tools.download import transport
from tests.support.scripted_model import call, script, teach

LOG = "INFO started\r\nDEBUG x=1\r\nERROR 磁盘已满\r\nDEBUG x=2\r\n"


def content(request):
    return json.loads(request.messages[-1]["content"])["content"]


def with_found_path(name, **arguments):
    def step(request):
        return call(name, file_path=re.search(r"path: ([^,\n]+)", content(request))[1], **arguments)

    return step


def test_find_then_download(user):
    user.upload("notes.txt", "Nothing here.\n")
    user.upload("config.yaml", "port: 8080\n")
    search = call("file_semantic_search", query="config")
    turn = user.say(teach("把配置文件发给我", search, with_found_path("file_download"), "好了。"))
    offer = turn.one("download")
    data = user.cluster.http("").get(offer["url"]).content
    assert (offer["filename"], offer["transport_mode"]) == ("config.yaml", "http")
    assert data == b"port: 8080\n"
    assert (offer["size"], offer["sha256"]) == (len(data), hashlib.sha256(data).hexdigest())

    user.say("thanks")
    stored = user.cluster.sql(
        "SELECT c::text, e::text FROM conversations c "
        "JOIN conversation_entries e ON e.conversation_id = c.id WHERE c.id = :id",
        id=user.id,
    )
    stored = "".join(text for row in stored for text in row)
    assert offer["sha256"] in stored
    assert offer["token"] not in f"{stored}{user.last_sent}{user.cluster.logs()}"


def test_find_then_purify_with_criteria_then_download(user):
    user.upload("old.log", "DEBUG old\n")
    user.upload("app.log", LOG)
    steps = [
        call("file_semantic_search", query="the log I just uploaded"),
        with_found_path("purify", criteria="drop the debug lines"),
        with_found_path("file_download"),
    ]
    turn = user.say(teach("clean the log I just uploaded, and drop the debug lines", *steps))
    purified = turn.all("tool_result")[1]
    assert purified["remark"] == "Purified app.log: deleted 2 of 4 lines"
    assert "INFO started\nERROR 磁盘已满" in purified["detail"]
    offer = turn.one("download")
    assert offer["filename"] == "app_purified.log"
    assert user.http.get(offer["url"]).text == "INFO started\r\nERROR 磁盘已满\r\n"
    judged = next(r for r in reversed(user.cluster.model.requests) if r.lines)
    assert "drop the debug lines" in str(judged.messages)
    again = user.tool("purify", file_path="app.log", criteria="drop the debug lines")
    assert again["remark"] == purified["remark"]
    assert len(user.http.get("/api/jobs").json()["jobs"]) == 3
    user.tool("purify", file_path="app_purified.log", criteria="and the ads")
    newest = user.http.get("/api/jobs").json()["jobs"][0]
    assert newest["criteria"] == "drop the debug lines\nand the ads"


def test_a_question_is_answered_from_the_manual(user):
    search = call("rag_search", query="PURIFY_CHAT_STEPS")
    turn = user.say(teach("How many steps may a turn take?", search, content))
    assert "path: documents/manual/assistant.md" in turn.text
    assert "PURIFY_CHAT_STEPS" in turn.text


def test_a_blank_file_needs_no_model_call(user):
    user.upload("blank.txt", " \n\n")
    before = len(user.cluster.model.requests)
    assert user.tool("purify", file_path="blank.txt", criteria="drop ads")["success"]
    assert len(user.cluster.model.requests) == before


def test_a_long_output_is_previewed_and_failures_are_told(user):
    rows = [json.dumps({"text": f"Kept line {n}.\nJUNK"}) for n in range(200)]
    user.upload("c.jsonl", "\n".join([*rows, "{broken"]), index="false")
    result = user.tool("purify", file_path="c.jsonl", criteria="junk")
    assert result["remark"].endswith(
        "200 of 400 lines, 200 documents cleaned, 1 failed and left out"
    )
    assert "row 201" in result["content"]
    assert "A preview" in result["content"]
    assert len(result["content"]) < 2600


def test_a_slow_job_is_left_running(user, monkeypatch):
    file_id, released = user.upload("slow.txt", "Slow.\n"), threading.Event()

    async def slowly(request):
        await asyncio.to_thread(released.wait, 60)
        return []

    monkeypatch.setattr(user.cluster.model, "rule", slowly)
    arguments = {"file_path": file_id, "criteria": "take your time"}
    result = asyncio.run(
        tools.run(
            "purify", arguments, Call(user.cluster.service, user.caller, EntryPoint(), wait=0)
        )
    )
    released.set()
    assert result.remark.startswith("slow.txt is still")
    assert user.tool("purify", **arguments)["remark"].endswith("deleted 0 of 1 line")
    assert len(user.http.get("/api/jobs").json()["jobs"]) == 2


def test_a_failed_job_is_a_result(user):
    user.upload("photo.txt", bytes(range(256)) * 10)
    assert "binary" in user.tool("purify", file_path="photo.txt")["error"]
    assert "binary" in user.run("cat", "photo.txt")


def test_a_system_document_is_copied_once_to_be_sent(user):
    (user.cluster.handbook / "leave.md").write_text("Thirty days.\n")
    sending = call("file_download", file_path="documents/handbook/leave.md")
    first, second = user.say(script(sending, sending)).all("download")
    assert user.http.get(second["url"]).text == "Thirty days.\n"
    assert first["file_id"] == second["file_id"]


@pytest.mark.parametrize(
    ("client", "running", "asked", "chosen"),
    [
        ("cli", "rdt nplt", "auto", "rdt"),
        ("desktop", "rdt nplt", "auto", "rdt"),
        ("web", "rdt nplt", "auto", "http"),
        ("web", "rdt nplt", "rdt", "http"),
        ("cli", "nplt", "auto", "nplt"),
        ("cli", "", "auto", "http"),
        ("cli", "", "rdt", "http"),
        ("cli", "rdt nplt", "nplt", "nplt"),
        ("cli", "rdt nplt", "http", "http"),
    ],
)
def test_the_transport_fits_the_client(client, running, asked, chosen):
    assert transport(asked, EntryPoint(client, dict.fromkeys(running.split(), 1))) == chosen


def test_files_are_listed_and_described(user):
    user.upload("a|b*.txt", "A sentence.\n", wait=True)
    newest = user.upload("z.txt", "z")
    listed = user.tool("file_manager", action="list")
    assert listed["content"].splitlines()[1].startswith(f"{newest}/z.txt: 1 B")
    assert r"| a\|b\*.txt | 12 B |" in listed["detail"]
    info = user.tool("file_manager", action="info", file_path="a|b*.txt")["content"]
    assert "done (100%)" in info
    assert info.endswith("/a|b*_purified.txt")


def test_the_host_is_shown_to_admins_alone(user, new_user):
    admin = new_user("admin")
    rows = admin.tool("sys_monitor", metric="all")["content"]
    assert re.search(
        r"(?s)CPU: .*Memory: .*Disk /: .*Queue purify: \d+ steps? to do, 1 worker", rows
    )
    assert "Disk" not in admin.tool("sys_monitor", metric="memory")["content"]
    assert re.fullmatch(r"(Queue .*\n){2}.*admin scope", user.tool("sys_monitor")["content"])
    assert f" {user.cluster.api.pid} " in admin.run("ps", "aux")
    for command in ("ps", "df", "free"):
        assert not admin.run(command).startswith("error")
        assert user.run(command) == "error: this needs a key with the admin scope"


def test_a_reading_key_changes_nothing(user, new_user):
    file_id, reader = user.upload("a.txt", "a"), new_user("read", owner=user.caller.owner)
    assert reader.run("cat", "a.txt") == "a"
    assert "write scope" in reader.tool("purify", file_path="a.txt")["error"]
    body = {"arguments": {"action": "delete", "file_path": "a.txt"}, "approved": True}
    assert "write scope" in reader.http.post("/api/tools/file_manager", json=body).json()["error"]
    assert user.has(file_id)

import asyncio
import hashlib
import os
import pty
import select
import signal
import subprocess
import termios
import threading
from contextlib import closing

import pytest

from purify import InputError
from purify.cli.chat.offers import free_path
from purify.client import saving
from purify.client.assistant import assistant_of
from purify.workers.transports.frames import Kind
from tests.support.command import PURIFY, run_purify
from tests.support.model_server import Refusal
from tests.support.scripted_model import call, follow_script, script, teach
from tests.support.service import until
from tests.transports.listeners import Peer, nplt_port

FETCH = script(call("file_download", file_path="my notes_purified.txt"), "Here it is.")
DELETE = script(call("file_manager", action="delete", file_path="my notes.txt"), "As you wish.")
both = pytest.mark.parametrize("transport", ["http", "nplt"])


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "my notes.txt").write_text("keep\nJUNK\n")
    return path


@pytest.fixture
def uploaded(client, notes):
    return client.wait(client.upload_file(notes).job_id)


@pytest.fixture
def chat(chat_cluster, key, tmp_path):
    def run(lines, *flags):
        env = chat_cluster.env | {"PURIFY_API_KEY": key}
        typed = "\n".join(lines).encode()
        done = run_purify("chat", *flags, env=env, input=typed, cwd=tmp_path)
        done.stdout = done.stdout.decode()
        return done

    return run


@both
def test_a_piped_session(chat, client, notes, tmp_path, transport):
    lines = ['/upload "my notes.txt" drop the junk', "你好\u2028\x1b[2J", "", FETCH, FETCH]
    lines += [DELETE, "yes please", "/model second", "/model", "/list", DELETE, "n", DELETE, "y"]
    done = chat(lines, "--transport", transport, "-o", "got")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("You said: 你好\u2028\ufffd[2J\nHere it is.\nHere it is.\n")
    assert "You said: yes please\n" in done.stdout
    assert "\n* second\n* " in done.stdout
    assert done.stdout.endswith("As you wish.\n" * 2)
    assert done.stderr.count(" bytes, by RDT)") == 2
    assert done.stderr.count("✓ file_manager: ") == 1
    assert done.stderr.count("\n? ") == 3
    assert done.stderr.count(" tokens (") == 9
    assert [path.read_text() for path in (tmp_path / "got").iterdir()] == ["keep\n"] * 2
    assert list(client.jobs()) == []


@both
def test_conversations_and_faults(chat, client, uploaded, transport):
    refused = teach("fail", Refusal(400, "no such thing", "invalid_request_error"))
    first = chat(
        ["HEARTBEAT", "/nope", "/switch", "/upload x", refused, DELETE], "--transport", transport
    )
    assert (first.returncode, first.stdout.strip()) == (1, "You said: HEARTBEAT")
    for words in ("no command /nope", "is /switch ID", "x: No such file", "no such thing"):
        assert words in first.stderr
    conversation = first.stderr.split()[-1]
    assert len(list(client.jobs())) == 1
    lines = ["y", "/history", "/clear", "/history", f"/delete {conversation[:6]}", "/list"]
    second = chat(lines, "--transport", transport, "--conversation", conversation)
    assert second.returncode == 0, second.stderr
    assert second.stdout.startswith("As you wish.\n> HEARTBEAT")
    assert "No messages yet." in second.stderr
    assert second.stderr.endswith("No conversations yet.\n")
    assert list(client.jobs()) == []


def test_on_a_terminal(chat_cluster, key, uploaded, tmp_path, monkeypatch):
    """Ctrl-C stops an answer, the next message is answered, and a download has a bar."""
    asked = threading.Event()

    async def slow_at_first(request):
        if request.messages[-1]["content"] == "take your time":
            asked.set()
            await asyncio.Event().wait()
        return follow_script(request)

    monkeypatch.setattr(chat_cluster.model, "rule", slow_at_first)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    env = os.environ | chat_cluster.env | {"PURIFY_API_KEY": key, "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shown = bytearray()

    def see(words):
        while words.encode() not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown.extend(os.read(ours, 4096))
        del shown[: shown.index(words.encode()) + len(words.encode())]

    with subprocess.Popen(
        [*PURIFY, "chat", "--transport=nplt"], env=env, cwd=tmp_path, **streams
    ) as process:
        try:
            see("> ")
            os.write(ours, b"take your time\n")
            see("thinking…")
            until(asked.is_set)
            process.send_signal(signal.SIGINT)
            see("Stopped.")
            see("> ")
            os.write(ours, FETCH.encode() + b"\n")
            for words in ("file_download…", "Here it is.", " tokens (", "%|", "by RDT", "> "):
                see(words)
            os.write(ours, b"/quit\n")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_the_frames_of_an_answer(ports, key, uploaded):
    with Peer(ports["nplt"], key) as peer:
        peer.send(Kind.CHAT_TEXT, FETCH.encode())
        frames = peer.answer()
    thoughts = [body["type"] for kind, body in frames if kind == Kind.AGENT_THOUGHT]
    assert list(dict.fromkeys(thoughts)) == ["stream_start", "thinking", "tool_call", "generating"]
    assert "".join(body for kind, body in frames if kind == Kind.CHAT_TEXT) == "Here it is."
    (offer,) = (body for kind, body in frames if kind == Kind.DOWNLOAD_OFFER)
    assert offer["checksum"] == hashlib.md5(b"keep\n").hexdigest()
    assert offer["sha256"] == hashlib.sha256(b"keep\n").hexdigest()
    place = offer["transport_mode"], offer["server_host"], offer["server_port"], offer["size"]
    assert place == ("rdt", "127.0.0.1", ports["rdt"], 5)


def test_another_owners_conversation_is_not_found(chat_cluster, ports, key):
    with Peer(ports["nplt"], key) as peer, Peer(ports["nplt"], chat_cluster.new_key()) as other:
        session = {"session_id": peer.ask(Kind.SESSION_NEW)["conversation_id"]}
        for kind in (Kind.SESSION_SWITCH, Kind.SESSION_DELETE):
            other.send(kind, session)
            assert other.error()["code"] == 404
        assert peer.ask(Kind.HISTORY_REQUEST)["conversation_id"] == session["session_id"]


def test_a_client_that_idled_too_long_connects_again(chat_cluster, client, reroute):
    with (
        nplt_port(chat_cluster.service, silence=0.5) as port,
        closing(assistant_of(client, "nplt")) as assistant,
    ):
        reroute("nplt", port)
        conversation = assistant.create()["conversation_id"]
        assert select.select([assistant._nplt._tcp], [], [], 60)[0]
        assert assistant.read(conversation)["conversation_id"] == conversation


@pytest.mark.parametrize(
    ("offered", "saved"),
    [
        ("../../a.txt", "a.txt"),
        ("/etc/a\0\n\x1b.txt", "a\ufffd_\ufffd.txt"),
        ("..\\a.txt", "a.txt"),
        ("..", "_.."),
        (".bashrc", "_.bashrc"),
        ("a/", "download"),
        ("taken.jsonl.gz", "taken_2.jsonl.gz"),
        ("dangling", "dangling_2"),
    ],
)
def test_an_offer_gets_a_new_name_within_the_folder(tmp_path, offered, saved):
    (tmp_path / "taken.jsonl.gz").touch()
    (tmp_path / "dangling").symlink_to(tmp_path / "elsewhere")
    assert free_path(tmp_path, offered) == tmp_path / saved


def test_a_file_that_appears_during_the_download_is_kept(tmp_path):
    path, empty = tmp_path / "a.txt", hashlib.sha256().hexdigest()
    with pytest.raises(InputError, match="exists"), saving.verified(path, empty, overwrite=False):
        path.write_text("mine")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]

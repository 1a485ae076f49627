import json
import random
import re
import socket
import struct
from pathlib import Path

import pytest

from purify.workers.service import Service
from purify.workers.transports import frames
from purify.workers.transports.frames import Kind
from tests.support.service import until
from tests.transports.listeners import Peer, nplt_port

METADATA = (Kind.FILE_METADATA, {"filename": "a.txt", "size": 5})


@pytest.fixture
def peer(ports, key):
    with Peer(ports["nplt"], key) as signed_in:
        yield signed_in


@pytest.fixture
def limited(chat_cluster, tmp_path):
    """The same database, with a store and limits of its own."""
    changes = {"storage_url": str(tmp_path), "max_upload_size": 10**7, "max_requests_per_minute": 3}
    service = Service(chat_cluster.service.settings.model_copy(update=changes))
    yield service
    service.close()


def files_in(service):
    return [path for path in Path(service.settings.storage_url).rglob("*") if path.is_file()]


def test_an_upload_and_a_download_on_one_connection(peer, client):
    peer.send(Kind.FILE_METADATA, {"filename": "../(ID: x).txt", "size": 10})
    peer.send(Kind.FILE_DATA, b"keep\nJ")
    peer.send(Kind.CHAT_TEXT, b"HEARTBEAT")
    peer.send(Kind.FILE_DATA, b"UNK\n")
    file_id = re.search(r"\(ID: (.*?)\)", peer.text())[1]
    (job,) = client.jobs(file_id=file_id)
    assert client.wait(job.job_id).path == "(ID: x).txt"
    token = client.token(file_id, single_use=True)
    peer.send(Kind.DOWNLOAD_REQUEST, {"download_token": token.token})
    kind, metadata = peer.receive()
    assert (kind, json.loads(metadata)["size"]) == (Kind.FILE_METADATA, 5)
    assert peer.receive() == (Kind.FILE_DATA, b"keep\n")
    peer.send(Kind.DOWNLOAD_REQUEST, {"download_token": token.token})
    assert peer.error()["code"] == 404
    assert peer.ask(Kind.SESSION_LIST)["conversations"] == []


@pytest.mark.parametrize(
    ("frame", "code", "words"),
    [
        ((Kind.CHAT_TEXT, b"hi"), 401, "AUTH must come first"),
        ((Kind.AUTH, {"api_key": "pk_wrong", "client": "cli"}), 401, "unknown or revoked"),
        ((Kind.AUTH, {"api_key": "pk_wrong", "client": "fax"}), 422, "client"),
        ((Kind.AUTH, b"\xff"), 422, "Invalid JSON"),
        ((Kind.AUTH, bytes(5000)), 413, "may hold 4,096"),
    ],
)
def test_a_bad_sign_in_ends_the_connection(ports, frame, code, words):
    with Peer(ports["nplt"]) as peer:
        peer.send(*frame)
        error = peer.last_error()
    assert (error["code"], words in error["message"]) == (code, True), error
    assert "pk_wrong" not in error["message"]


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ([(0x7F, b"")], "unexpected type 0x7F"),
        ([(Kind.AGENT_THOUGHT, b"{}")], "unexpected type 0x0A"),
        ([(Kind.SESSION_LIST, b"x")], "may hold 0"),
        ([(Kind.CHAT_TEXT, b"a\xff")], "not UTF-8 at byte 1"),
        ([(Kind.AUTH, b"{}")], "a second time"),
        ([(Kind.APPROVAL, {"id": "0" * 32, "approved": "yes"})], "approved"),
        ([(Kind.FILE_DATA, b"x")], "outside an upload"),
        ([(Kind.FILE_METADATA, {"filename": "a", "size": -1})], "size"),
        ([(Kind.FILE_METADATA, {"filename": "a", "size": 10**7 + 1})], "MAX_UPLOAD_SIZE"),
        ([(Kind.FILE_METADATA, {"filename": "a", "size": 1, "critera": "x"})], "critera"),
        ([METADATA, (Kind.FILE_DATA, b"123456")], "more than the 5 bytes"),
        ([METADATA, (Kind.FILE_DATA, b"12"), METADATA], "after 2 of the upload's 5 bytes"),
        ([METADATA, (Kind.FILE_DATA, b"12")], "ended after 2 of 5 bytes"),
        ([METADATA, b"\x0d\x00\x02\x00\x05123"], "cut off after 8 bytes"),
        ([b"\x14\x00\x07\x00\x00"], "seq 7, where 1 was due"),
    ],
)
def test_bad_input_ends_that_connection_alone(limited, chat_cluster, key, client, sent, words):
    with (
        nplt_port(limited) as port,
        Peer(port, key) as peer,
        Peer(port, chat_cluster.new_key()) as other,
    ):
        for frame in sent:
            peer.tcp.sendall(frame) if isinstance(frame, bytes) else peer.send(*frame)
        peer.tcp.shutdown(socket.SHUT_WR)
        assert words in peer.last_error()["message"]
        assert other.ask(Kind.SESSION_LIST)["conversations"] == []
        assert files_in(limited) == list(client.jobs()) == []


def test_a_reset_connection_leaves_no_partial_file(limited, key):
    with nplt_port(limited) as port:
        with Peer(port, key) as peer:
            peer.send(*METADATA)
            until(lambda: files_in(limited))
            peer.tcp.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        until(lambda: not files_in(limited))


def test_a_stopping_service_says_so_and_leaves_no_partial_file(limited, key):
    with nplt_port(limited) as port:
        peer = Peer(port, key)
        peer.send(*METADATA)
        until(lambda: files_in(limited))
    with peer:
        assert peer.last_error()["code"] == 503
    assert files_in(limited) == []


def test_silence_ends_a_connection(limited, key):
    with nplt_port(limited, sign_in=0.1) as port, Peer(port) as peer:
        assert peer.last_error() == {"code": 408, "message": "no AUTH came for 0.1 s"}
    with nplt_port(limited, silence=1) as port, Peer(port, key) as peer:
        peer.send(*METADATA)
        assert peer.last_error()["code"] == 408
        assert files_in(limited) == []


def test_echoed_heartbeats_keep_a_connection_until_its_key_is_revoked(chat_cluster, key):
    with (
        nplt_port(chat_cluster.service, heartbeat=0.1, silence=1.5) as port,
        Peer(port, key) as peer,
    ):
        for _ in range(16):
            assert peer.text() == "HEARTBEAT"
            peer.send(Kind.CHAT_TEXT, b"HEARTBEAT")
        revoke(chat_cluster, key)
        assert peer.last_error()["code"] == 401


def revoke(cluster, key):
    cluster.sql(
        "UPDATE api_keys SET revoked_at = now() WHERE id = :id", id=cluster.caller(key).key_id
    )


def test_a_revoked_key_gets_no_further_request(chat_cluster, peer, key):
    revoke(chat_cluster, key)
    peer.send(Kind.SESSION_LIST)
    assert peer.last_error()["code"] == 401


def test_the_rate_limit_counts_each_request(limited, key):
    errors = []
    with nplt_port(limited) as port, Peer(port, key) as peer:
        for _ in range(8):  # Enough even if a minute ends among them.
            peer.send(Kind.DOWNLOAD_REQUEST, {"download_token": "none"})
            errors.append(peer.error())
    assert errors[0]["code"] == 404
    assert any(error["code"] == 429 and error["retry_after"] > 0 for error in errors)


def test_scopes_hold(chat_cluster, ports):
    with Peer(ports["nplt"], chat_cluster.new_key(None, "read")) as peer:
        peer.send(*METADATA)
        assert peer.last_error()["code"] == 403
    with Peer(ports["nplt"], chat_cluster.new_key(None, "write")) as peer:
        peer.send(Kind.SESSION_LIST)
        assert peer.error()["code"] == 403


def test_connections_are_limited_for_a_key_and_in_all(chat_cluster, key):
    with (
        nplt_port(chat_cluster.service, most_connections=3) as port,
        Peer(port, key),
        Peer(port) as second,
    ):
        second.send(Kind.AUTH, {"api_key": key, "client": "cli"})
        assert "this key has 1" in second.last_error()["message"]
    with (
        nplt_port(chat_cluster.service, most_connections=1) as port,
        Peer(port, key),
        Peer(port) as second,
    ):
        assert second.last_error()["code"] == 429


def test_fuzzed_connections_end_without_a_fault_of_the_service(chat_cluster, key):
    chance, codes = random.Random(9), set()
    values = ["", "\0", "a" * 300, "../x", 0, 1, -1, 1e99, None, True, [], "0" * 32]
    names = ["path", "batch_id", "encoding", "student", "judge", "idempotency_key", "webhook_url"]
    with nplt_port(chat_cluster.service, most_connections=400) as port:
        for _ in range(60):
            with Peer(port, key) as peer:
                value = chance.choice(values)
                upload = {"filename": "f", "size": 0, chance.choice([*names, "filename"]): value}
                other = dict.fromkeys(["download_token", "model", "session_id", "id"], value)
                kind = chance.choice([*frames.TO_SERVER, *[Kind.FILE_METADATA] * 9])
                peer.send(kind, upload if kind == Kind.FILE_METADATA else other)
                peer.tcp.sendall(chance.randbytes(chance.randrange(9)))
                peer.tcp.shutdown(socket.SHUT_WR)
                came = list(iter(peer.receive, None))
            codes |= {json.loads(body)["code"] for kind, body in came if kind == Kind.ERROR}
    assert {400, 404, 413, 422} <= codes
    assert max(codes) < 500

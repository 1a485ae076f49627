import json
import random
import re
import subprocess
from types import SimpleNamespace

import httpx
import pytest

from purify import ServiceError, SettingsError
from purify.client import addresses, fetching, rdt
from purify.workers.transports import packets
from purify.workers.transports.settings import TransportSettings
from tests.support.command import run_purify
from tests.support.servers import server_programs
from tests.support.service import until
from tests.transports.listeners import nplt_port
from tests.transports.relay import Relay


def fetched(client, token, path, transport):
    offer = fetching.Offer(token.token, token.size, token.sha256)
    return fetching.fetch(client._connection, offer, path, transport), path.read_bytes()


@pytest.mark.parametrize("size", [0, 1, 1024, 65_536, 2**20 + 1])
@pytest.mark.parametrize("up", ["http", "nplt"])
def test_files_arrive_intact_on_every_transport(client, tmp_path, size, up):
    (sent := tmp_path / "噪声.bin").write_bytes(content := random.Random(1).randbytes(size))
    upload = client.upload_file(sent, transport=up, index=False, judge="local")
    assert upload.filename == "噪声.bin"
    token = client.token(upload.file_id, "original")
    for down in ("http", "nplt", "rdt"):
        assert fetched(client, token, tmp_path / down, down) == (down, content)


def test_an_nplt_upload_carries_its_settings_and_is_indexed(chat_cluster, client, tmp_path):
    (sent := tmp_path / "app.log").write_text("DEBUG one\nThe walrus woke.\n")
    settings = {"transport": "nplt", "budget": 2.5, "idempotency_key": "once"}
    upload = client.upload_file(sent, "drop the debug lines", **settings)
    assert client.upload_file(sent, "drop the debug lines", **settings) == upload
    assert client.wait(upload.job_id).status == "done"
    ((request,),) = chat_cluster.sql("SELECT request FROM jobs WHERE id = :id", id=upload.job_id)
    assert (request["criteria"], request["budget"]) == ("drop the debug lines", 2.5)
    seen = []
    saved = client.download(
        upload.file_id, tmp_path / "out", transport="rdt", progress=lambda *n: seen.append(n)
    )
    assert (saved.read_text(), seen[-1]) == ("The walrus woke.\n", (17, 17))
    hits = until(lambda: client.search("walrus"))
    assert hits[0].file_id == upload.file_id
    assert "keyword" in hits.notice


def test_the_commands_take_a_transport(chat_cluster, key, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/a.txt").write_text("keep\nJUNK\n")
    env = chat_cluster.env | {"PURIFY_API_KEY": key}
    sent = run_purify("upload", tmp_path / "in", "--transport=nplt", "--wait", "--json", env=env)
    batch = json.loads(sent.stdout)["batch_id"]
    done = run_purify("download", batch, "-o", tmp_path / "out", "--transport=rdt", env=env)
    assert (done.returncode, "failed" in done.stderr) == (0, False), done.stderr
    assert (tmp_path / "out/deep/a.txt").read_text() == "keep\n"
    until(lambda: "RDT download" in chat_cluster.logs())
    logs = chat_cluster.logs()
    assert key not in logs
    assert not re.search(r"dl_[\w-]{40}", logs)


def test_a_refusal_reaches_a_client_that_is_still_sending(client, tmp_path):
    with (sent := tmp_path / "big.txt").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(ServiceError, match=r"big\.txt: FILE_METADATA: threshold") as refused:
        client.upload_file(sent, transport="nplt", threshold=7)
    assert refused.value.status == 422


def test_a_wrong_transport_is_named(client):
    with pytest.raises(SettingsError, match="an upload is http or nplt, not 'rdt'"):
        client.upload_file("a.txt", transport="rdt")
    with pytest.raises(SettingsError, match="not 'ftp'"):
        client.download("id", "a.txt", transport="ftp")


def test_with_udp_dropped_nplt_completes(client, stored, ports, reroute, tmp_path, monkeypatch):
    monkeypatch.setattr(rdt, "HELLO_SECONDS", 0.3)
    file_id, content = stored(300_000)
    with Relay(ports["rdt"], loss=1) as relay:
        reroute("rdt", relay.port)
        token = client.token(file_id, "original")
        assert fetched(client, token, tmp_path / "f", "rdt") == ("nplt", content)
        until(lambda: relay.dropped)
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


def test_damage_that_passes_the_check_falls_to_the_digest(client, stored, ports, reroute, tmp_path):
    class Damaging(Relay):
        def _take(self, datagram, to_client):
            if isinstance(packet := packets.parse(datagram), packets.Data) and packet.seq == 2:
                datagram = packets.data(2, bytes(1024))
            super()._take(datagram, to_client)

    file_id, content = stored(9000)
    with Damaging(ports["rdt"]) as relay:
        reroute("rdt", relay.port)
        token = client.token(file_id, "original")
        assert fetched(client, token, tmp_path / "f", "rdt") == ("nplt", content)


def test_a_single_use_token_survives_rdt_and_serves_once(client, stored, tmp_path, caplog):
    file_id, content = stored(3000)
    token = client.token(file_id, "original", single_use=True)
    assert fetched(client, token, tmp_path / "first", "rdt") == ("nplt", content)
    assert "still unspent" in caplog.text
    with pytest.raises(ServiceError, match="used"):
        fetched(client, token, tmp_path / "second", "rdt")
    assert [path.name for path in tmp_path.iterdir()] == ["first"]


def test_tls_is_verified(chat_cluster, client, reroute, tmp_path, monkeypatch):
    pem, private = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", private]
    subprocess.run(
        [server_programs() / "openssl", *request.split(), *names], check=True, capture_output=True
    )
    tls = TransportSettings(nplt_certificate=pem, nplt_private_key=private).tls()
    (sent := tmp_path / "f.bin").write_bytes(content := random.Random(1).randbytes(500_000))
    with nplt_port(chat_cluster.service, tls=tls) as port:
        reroute("nplt", port, tls=True)
        with pytest.raises(ServiceError, match="not trusted"):
            client.upload_file(sent, transport="nplt")
        monkeypatch.setenv("SSL_CERT_FILE", pem)
        upload = client.upload_file(sent, transport="nplt", judge="local")
        token = client.token(upload.file_id, "original")
        assert fetched(client, token, tmp_path / "back", "nplt") == ("nplt", content)
    with pytest.raises(SettingsError, match="not a PEM chain"):
        TransportSettings(nplt_certificate=pem).tls()


@pytest.mark.parametrize(
    ("url", "told", "outcome"),
    [
        ("http://purify.test", {"host": None, "tls": False}, "purify.test"),
        ("https://purify.test", {"host": None, "tls": True}, "purify.test"),
        ("http://localhost", {"host": "127.0.0.1", "tls": False}, "127.0.0.1"),
        ("http://purify.test", {"host": "127.0.0.1", "tls": False}, "only on that machine's"),
        ("https://purify.test", {"host": None, "tls": False}, "would show the API key"),
        ("http://localhost", None, "turned off"),
    ],
)
def test_where_the_key_may_go(url, told, outcome):
    """No socket is opened."""
    reply = {"nplt": told and told | {"port": 1}}
    http = SimpleNamespace(base_url=httpx.URL(url))
    connection = SimpleNamespace(url=url, http=http, json=lambda *_: reply)
    if " " in outcome:
        with pytest.raises(addresses.Unavailable, match=outcome):
            addresses.find(connection, "nplt")
    else:
        assert addresses.find(connection, "nplt").host == outcome

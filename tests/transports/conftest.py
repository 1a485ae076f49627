import random

import pytest

from purify.client import addresses


@pytest.fixture
def key(chat_cluster):
    return chat_cluster.new_key()


@pytest.fixture
def client(chat_cluster, key):
    return chat_cluster.client(key)


@pytest.fixture(scope="session")
def ports(chat_cluster):
    told = chat_cluster.http().get("/api/transports").json()
    return {name: endpoint["port"] for name, endpoint in told.items()}


@pytest.fixture
def stored(client, tmp_path_factory):
    """Uploads so many random bytes, and gives the file's id and the bytes."""

    def store(size):
        path = tmp_path_factory.mktemp("sent") / "noise.bin"
        path.write_bytes(content := random.Random(size).randbytes(size))
        return client.upload_file(path, index=False, judge="local").file_id, content

    return store


@pytest.fixture
def reroute(monkeypatch):
    """Has the client reach a transport at another port of loopback, as through a relay."""

    def to(name, port, tls=False):
        real, other = addresses.find, addresses.Address("127.0.0.1", port, tls)
        monkeypatch.setattr(
            addresses, "find", lambda connection, n: other if n == name else real(connection, n)
        )

    return to

import random

import pytest

from purify import ServiceError
from purify.client import rdt
from purify.workers.transports import packets
from purify.workers.transports.packets import Control, Data, Signal
from tests.support.service import until
from tests.transports.listeners import rdt_port
from tests.transports.relay import Relay, udp_socket


class Asker:
    """A client that takes each step of the handshake only when told to."""

    def __init__(self, port, token):
        self.udp = udp_socket()
        self.udp.connect(("127.0.0.1", port))
        self.udp.settimeout(60)
        self.hello = bytes(16) + token.encode()

    def cookie(self):
        self.udp.send(packets.control(Signal.HELLO, self.hello))
        signal, cookie = self.receive()
        assert signal is Signal.CHALLENGE
        return cookie

    def answer(self, cookie):
        self.udp.send(packets.control(Signal.ANSWER, cookie + self.hello))

    def receive(self):
        return packets.parse(self.udp.recv(2048))

    def waiting(self):
        """What has come, up to the reply to a hello that is sent now."""
        self.udp.send(packets.control(Signal.HELLO, self.hello))
        came = []
        while not isinstance(packet := self.receive(), Control) or packet[0] != Signal.CHALLENGE:
            came.append(packet)
        return came

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.udp.close()


def received(port, token, **options):
    blocks = []
    rdt.receive("127.0.0.1", port, token.token, token.size, blocks.append, **options)
    return b"".join(blocks)


def test_five_megabytes_cross_a_rough_path(client, stored, ports):
    file_id, content = stored(5_000_000)
    with Relay(ports["rdt"], loss=0.1, repeats=0.1, reorders=0.1, delay=0.02) as relay:
        assert received(relay.port, client.token(file_id, "original")) == content
    assert relay.dropped > 400


def test_no_byte_goes_to_an_address_that_has_not_answered(client, stored, ports):
    file_id, content = stored(5000)
    token = client.token(file_id, "original")
    with Asker(ports["rdt"], token.token) as asker, Asker(ports["rdt"], token.token) as other:
        cookie = asker.cookie()
        assert len(cookie) <= len(asker.hello)
        asker.udp.send(packets.ack(0))
        asker.answer(bytes(16))
        asker.answer(b"")
        other.answer(cookie)
        # A whole transfer takes longer than it would have taken to start theirs.
        assert received(ports["rdt"], token) == content
        assert asker.waiting() == other.waiting() == []
        asker.answer(cookie)
        assert asker.receive() == (Signal.START, (5000).to_bytes(8) + bytes.fromhex(token.sha256))
        assert asker.receive() == Data(0, content[:1024])
        asker.udp.send(packets.ack(4))


def test_only_the_answering_address_can_acknowledge_or_close(client, stored, ports):
    token = client.token(stored(100)[0], "original").token
    with Asker(ports["rdt"], token) as asker, Asker(ports["rdt"], token) as other:
        asker.answer(cookie := asker.cookie())
        assert asker.receive().signal is Signal.START
        first = asker.receive()
        other.udp.send(packets.ack(0))
        other.udp.send(packets.control(Signal.CLOSE, cookie))
        assert other.waiting() == []
        asker.waiting()
        assert asker.receive() == first
        asker.udp.send(packets.ack(0))


@pytest.mark.parametrize("fault", ["wrong", "expired", "revoked"])
def test_no_byte_goes_out_for_a_bad_token(chat_cluster, client, stored, ports, fault):
    token = client.token(stored(5000)[0], "original")
    change = {
        "wrong": "UPDATE tokens SET hash = sha256(hash) WHERE id = :id",
        "expired": "UPDATE tokens SET expires_at = now() WHERE id = :id",
        "revoked": "UPDATE api_keys SET revoked_at = now() FROM tokens t "
        "WHERE t.id = :id AND t.key_id = api_keys.id",
    }
    chat_cluster.sql(change[fault], id=token.token_id)
    with Asker(ports["rdt"], token.token) as asker:
        asker.answer(asker.cookie())
        signal, body = asker.receive()
        assert (signal, int.from_bytes(body[:2])) == (Signal.REFUSED, 404)
        assert asker.waiting() == []
    assert token.token not in chat_cluster.logs()


def test_a_silent_receiver_loses_its_place(chat_cluster, client, stored):
    file_id, content = stored(5000)
    token = client.token(file_id, "original")

    def served():
        try:
            return received(port, token, stall_seconds=2)
        except ServiceError:
            return None

    with (
        rdt_port(chat_cluster.service, most_transfers=1, stall_seconds=0.5) as port,
        Asker(port, token.token) as silent,
    ):
        silent.answer(silent.cookie())
        assert silent.receive().signal is Signal.START
        assert until(served) == content


def test_transfers_are_limited(chat_cluster, client, stored):
    token = client.token(stored(5000)[0], "original")
    with (
        rdt_port(chat_cluster.service, most_transfers=1, stall_seconds=100) as port,
        Asker(port, token.token) as first,
    ):
        first.answer(first.cookie())
        with pytest.raises(ServiceError, match="PURIFY_MAX_RDT_TRANSFERS"):
            received(port, token)


def test_a_receiver_gives_up_when_nothing_more_comes(client, stored, ports):
    def lets(datagram, to_client):
        packet = packets.parse(datagram)
        return not (isinstance(packet, Data) and packet.seq == 3)

    token = client.token(stored(9000)[0], "original")
    with Relay(ports["rdt"], lets=lets) as relay, pytest.raises(ServiceError, match="no progress"):
        received(relay.port, token, stall_seconds=0.5)


def test_the_server_outlives_fuzzed_packets(client, stored, ports):
    file_id, content = stored(3000)
    token, chance = client.token(file_id, "original"), random.Random(9)
    with Asker(ports["rdt"], token.token) as asker:
        for _ in range(50):
            for _ in range(20):
                body = chance.randbytes(chance.choice([0, 1, 3, 16, 40, 1024, 1400]))
                wrapped = [packets.control(chance.randrange(2, 9), body), packets.data(1, body)]
                asker.udp.send(chance.choice([body, *wrapped]))
            assert asker.waiting() == []
    assert received(ports["rdt"], token) == content

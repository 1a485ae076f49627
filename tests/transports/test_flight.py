"""RDT's sender and receiver on a simulated path, where time is exact."""

import heapq
import itertools
import random
from dataclasses import dataclass

import pytest

from purify.client.rdt import Reassembly
from purify.workers.transports import packets
from purify.workers.transports.flight import Flight
from purify.workers.transports.packets import Ack
from purify.workers.transports.window import SendWindow


@dataclass
class Trip:
    seconds: float
    resent: float
    """As a share of the file's packets."""


def simulate(size, *, rough=0.0, rate=1e6, buffer=10_000, gaps=True, delay=0.02, seed=3):
    """The path carries `rate` packets a second, and queues `buffer` of them."""
    chance, order = random.Random(seed), itertools.count()
    content = chance.randbytes(size)
    now = free_at = 1.0
    flight, receiver, on_the_way, arrived = Flight(size, SendWindow(), now), Reassembly(), [], []
    flight.feed(content)

    def carry(datagram, leaves):
        for _ in range((chance.random() >= rough) * (1 + (chance.random() < rough))):
            late = delay * chance.random() * (chance.random() < rough)
            heapq.heappush(on_the_way, (leaves + delay + late, next(order), datagram))

    while not flight.done:
        assert now - flight.progressed_at < packets.STALL_SECONDS
        for datagram in flight.due(now, 10_000):
            if (free_at - now) * rate < buffer:
                free_at = max(free_at, now) + 1 / rate
                carry(datagram, free_at)
        if not on_the_way or on_the_way[0][0] > flight.deadline():
            now = max(now, flight.deadline()) + 1e-6
            continue
        at, _, datagram = heapq.heappop(on_the_way)
        now, packet = max(now, at), packets.parse(datagram)
        if isinstance(packet, Ack):
            flight.acknowledge(packet if gaps else Ack(packet.seq), now)
        else:
            receiver.add(packet)
            arrived.append(receiver.take())
            carry(receiver.ack(), now)
    assert b"".join(arrived) == content
    return Trip(now - 1, flight.resent / (size / 1024))


def test_seq_wraps_while_packets_are_lost_and_reordered():
    assert simulate(66_000 * 1024 + 1, rough=0.001).resent > 0


def test_it_is_ten_times_as_fast_as_five_packets_a_round_trip():
    trip = simulate(5_000_000)
    assert trip.resent == 0
    assert trip.seconds < 5_000_000 / (5 * 1024) * 0.04 / 10


@pytest.mark.parametrize("seed", range(4))
def test_light_loss_costs_little_more_than_the_lost_packets(seed):
    trip = simulate(5_000_000, rough=0.1, seed=seed)
    assert trip.resent < 0.25
    assert trip.seconds < 6


@pytest.mark.parametrize(("buffer", "most_resent"), [(5, 0.25), (50, 0.05), (500, 0.05)])
def test_it_fills_a_narrow_path_without_flooding_it(buffer, most_resent):
    trip = simulate(5000 * 1024, rate=1000, buffer=buffer)
    assert trip.resent < most_resent
    assert trip.seconds < 5 * 1.5


def test_plain_acks_are_enough():
    assert simulate(200_000, rough=0.05, gaps=False).resent > 0


def test_the_timer_and_the_window_back_off_in_silence():
    flight, now, rounds = Flight(10**6, SendWindow(), 1.0), 1.0, []
    flight.feed(bytes(10**6))
    for _ in range(6):
        rounds.append((now - 1, len(flight.due(now, 100))))
        now = flight.deadline()
    assert rounds == [(0, 16), (0.5, 4), (1.5, 4), (3.5, 4), (7.5, 4), (11.5, 4)]


def test_the_timer_follows_the_round_trip():
    near, far = SendWindow(), SendWindow()
    for _ in range(50):
        near.measured(0.001)
        far.measured(0.8)
    assert (near.timeout, far.timeout) == pytest.approx((0.051, 0.85))


def test_an_ack_for_what_was_never_sent_counts_for_nothing():
    flight = Flight(20 * 1024, SendWindow(), 1.0)
    flight.feed(bytes(20 * 1024))
    assert len(flight.due(1.0, 100)) == 16
    for ack in (Ack(16), Ack(19), Ack(40_000), Ack(3, 1 << 12)):
        flight.acknowledge(ack, 1.1)
    assert (flight.progressed_at, flight.due(1.1, 100)) == (1.0, [])


def test_fuzzed_acks_never_break_the_sender():
    chance = random.Random(9)
    for _ in range(100):
        flight, now = Flight(40 * 1024, SendWindow(), 1.0), 1.0
        flight.feed(bytes(40 * 1024))
        for _ in range(60):
            now += chance.choice([0, 0.01, 1])
            assert all(packets.parse(packet).seq < 40 for packet in flight.due(now, 32))
            beyond = chance.getrandbits(chance.choice([0, 3, 20, 8000]))
            flight.acknowledge(Ack(chance.randrange(-2, 30) % 65_536, beyond), now)

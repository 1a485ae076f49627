"""Which packets of an RDT transfer to send, and which to send again. It does no I/O."""

from collections import OrderedDict, deque

from purify.workers.transports import packets
from purify.workers.transports.packets import PAYLOAD, SPAN, Ack
from purify.workers.transports.window import SendWindow


class Flight:
    """Packets are numbered from 0 without end; only the wire wraps."""

    def __init__(self, size: int, window: SendWindow, now: float) -> None:
        self.progressed_at = now
        self.resent = 0
        self._window = window
        self._total = -(-size // PAYLOAD)
        self._unsent: deque[bytes] = deque()
        self._next = 0
        self._missing = 0
        """The first packet that is not known to have arrived."""
        self._beyond = 0
        """Bit i is set if packet `_missing + i` has."""
        self._kept: dict[int, bytes] = {}
        self._flying: OrderedDict[int, float] = OrderedDict()
        """When each left, oldest first."""
        self._lost: deque[int] = deque()
        self._repeated: set[int] = set()
        self._newest_arrived = 0.0
        """When it left."""
        self._timer_from = now

    @property
    def done(self) -> bool:
        return self._missing == self._total

    @property
    def hungry(self) -> bool:
        return not self._unsent and self._next < self._total

    def feed(self, block: bytes) -> None:
        """The next bytes of the file: whole packets, unless they are its last."""
        self._unsent.extend(block[at : at + PAYLOAD] for at in range(0, len(block), PAYLOAD))

    def due(self, now: float, most: int) -> list[bytes]:
        """The packets to send now."""
        self._find_losses(now)
        if not self._flying:
            self._timer_from = now
        room = min(most, int(self._window.size) - len(self._flying))
        due: list[bytes] = []
        while len(due) < room:
            if self._lost:
                if (number := self._lost.popleft()) not in self._kept:
                    continue
                self._repeated.add(number)
                self.resent += 1
            elif self._unsent and self._next < self._missing + SPAN:
                number = self._next
                self._kept[number] = packets.data(number, self._unsent.popleft())
                self._next += 1
            else:
                break
            self._flying[number] = now
            due.append(self._kept[number])
        return due

    def deadline(self) -> float:
        """When `due` may have more, even if no ACK comes."""
        timeout = self._timer_from + self._window.timeout
        oldest = next(iter(self._flying.values()), self._newest_arrived)
        return min(timeout, oldest + self._grace()) if oldest < self._newest_arrived else timeout

    def acknowledge(self, ack: Ack, now: float) -> None:
        advance = (ack.seq + 1 - self._missing) & 0xFFFF
        if self._missing + advance + ack.beyond.bit_length() > self._next:
            return  # It is stale, or tells of packets that were never sent.
        arrived = list(range(self._missing, self._missing + advance))
        self._missing += advance
        self._beyond >>= advance
        news = ack.beyond & ~self._beyond & ~1
        self._beyond |= news
        while news:
            lowest = news & -news
            arrived.append(self._missing + lowest.bit_length() - 1)
            news ^= lowest
        self._settle(arrived, now)

    def _settle(self, arrived: list[int], now: float) -> None:
        count, newest, newest_sent_once = 0, 0.0, 0.0
        for number in arrived:
            if self._kept.pop(number, None) is None:
                continue
            count += 1
            sent_at = self._flying.pop(number, 0.0)
            if number not in self._repeated:
                newest_sent_once = sent_at
                continue
            self._repeated.remove(number)
            # An ACK that comes sooner than any round trip is for an earlier copy of the packet.
            if now - sent_at >= self._window.shortest:
                newest = max(newest, sent_at)
        if not count:
            return
        if newest_sent_once:
            self._window.measured(now - newest_sent_once)
        newest = max(newest, newest_sent_once)
        self._window.delivered(count, newest, now)
        self._newest_arrived = max(self._newest_arrived, newest)
        self.progressed_at = self._timer_from = now

    def _find_losses(self, now: float) -> None:
        if self._flying and now >= self._timer_from + self._window.timeout:
            self._window.timed_out(now)
            self._lost = deque(self._kept)
            self._flying.clear()
        overtaken_before = min(self._newest_arrived, now - self._grace())
        while self._flying and next(iter(self._flying.values())) < overtaken_before:
            number, sent_at = self._flying.popitem(last=False)
            self._lost.append(number)
            self._window.lost(sent_at)

    def _grace(self) -> float:
        """How long an overtaken packet may take before it counts as lost rather than late."""
        window = self._window
        return window.round_trip + max(window.round_trip / 4, 2 * window.spread)

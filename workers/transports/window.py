"""How many RDT packets may be on their way, and how long to wait for them."""

import math

SMALLEST, FIRST, LARGEST = 4, 16, 1024
_HEAVY_LOSS = 0.2
_LONGEST_TIMEOUT = 4.0


class SendWindow:
    """Grows fast while the round trip stays short, and as TCP Reno does once a queue builds.

    Loss shrinks it if it comes with a queue or is heavy. Light loss on an idle path is taken for
    noise: Reno would fall to four packets at a loss of 10%.
    """

    def __init__(self) -> None:
        self.size: float = FIRST
        self.timeout = 0.5
        self.round_trip = 0.0
        self.spread = 0.0
        self.shortest = math.inf
        self._doubles_until: float = LARGEST
        self._queueing = False
        self._calm_from = 0.0
        self._round_began = 0.0
        self._round_shortest = math.inf
        self._delivered = self._lost = 0

    def measured(self, seconds: float) -> None:
        """A round trip, smoothed as in RFC 6298."""
        if self.shortest == math.inf:
            self.round_trip, self.spread = seconds, seconds / 2
        self.spread += (abs(seconds - self.round_trip) - self.spread) / 4
        self.round_trip += (seconds - self.round_trip) / 8
        self.timeout = min(self.round_trip + max(4 * self.spread, 0.05), _LONGEST_TIMEOUT)
        self.shortest = min(self.shortest, seconds)
        self._round_shortest = min(self._round_shortest, seconds)

    def delivered(self, count: int, sent_at: float, now: float) -> None:
        """`sent_at` is when the newest of them left."""
        self._delivered += count
        if self._queueing:
            self._resize(self.size + count / self.size)
        elif self.size < self._doubles_until:
            self._resize(self.size + count)
        else:
            self._resize(self.size + count / min(self.size, 16))
        if sent_at >= self._round_began:
            self._end_round(now)

    def lost(self, sent_at: float) -> None:
        # Ignore losses among packets sent before the window last shrank: they are already paid for.
        if sent_at >= self._calm_from:
            self._lost += 1
            self._doubles_until = min(self._doubles_until, self.size)

    def timed_out(self, now: float) -> None:
        if self.size > SMALLEST:
            self._doubles_until = max(self.size / 2, FIRST)
        self._resize(SMALLEST)
        self.timeout = min(self.timeout * 2, _LONGEST_TIMEOUT)
        self._calm_from = now
        self._begin_round(now)

    def _end_round(self, now: float) -> None:
        if self._round_shortest < math.inf:
            self._queueing = self._round_shortest > self.shortest * 1.15 + 0.003
        # Allow two more losses, or light loss would often look heavy in a round of few packets.
        heavy = self._lost > _HEAVY_LOSS * (self._lost + self._delivered) + 2
        if heavy or (self._lost and self._queueing):
            self._resize(self.size * (0.5 if heavy else 0.7))
            self._doubles_until = self.size
            self._calm_from = now
        self._begin_round(now)

    def _begin_round(self, now: float) -> None:
        self._round_began = now
        self._round_shortest = math.inf
        self._delivered = self._lost = 0

    def _resize(self, size: float) -> None:
        self.size = min(max(size, SMALLEST), LARGEST)

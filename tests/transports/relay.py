"""A UDP relay on loopback, for one client, that loses, repeats, reorders and delays packets."""

import contextlib
import heapq
import itertools
import random
import select
import socket
import threading
import time


class Relay:
    """`delay` is each way. `lets(datagram, to_client)` may drop more. It ends after `seconds`."""

    def __init__(
        self, port, *, loss=0.0, repeats=0.0, reorders=0.0, delay=0.0, lets=None, seconds=200
    ):
        self._loss, self._repeats, self._reorders, self._delay = loss, repeats, reorders, delay
        self._lets = lets or (lambda datagram, to_client: True)
        self._ends_at = time.monotonic() + seconds
        self._random = random.Random(1)
        self._front, self._back = (udp_socket(), udp_socket())
        self._server, self._client = ("127.0.0.1", port), None
        self._held, self._order = [], itertools.count()
        self._thread = threading.Thread(target=self._run)
        self.port = self._front.getsockname()[1]
        self.dropped = self.passed = 0

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._ends_at = 0
        self._thread.join()
        self._front.close()
        self._back.close()

    def _run(self):
        while (now := time.monotonic()) < self._ends_at:
            while self._held and self._held[0][0] <= now:
                *_, datagram, to_client = heapq.heappop(self._held)
                if to_client:
                    self._front.sendto(datagram, self._client)
                else:
                    self._back.sendto(datagram, self._server)
            wait = min(self._held[0][0] - now, 0.02) if self._held else 0.02
            for side in select.select([self._front, self._back], [], [], wait)[0]:
                with contextlib.suppress(BlockingIOError):
                    for _ in range(64):
                        datagram, sender = side.recvfrom(2048, socket.MSG_DONTWAIT)
                        self._client = sender if side is self._front else self._client
                        self._take(datagram, side is self._back)

    def _take(self, datagram, to_client):
        chance = self._random.random
        if not self._lets(datagram, to_client) or chance() < self._loss:
            self.dropped += 1
            return
        self.passed += 1
        for _ in range(1 + (chance() < self._repeats)):
            late = self._delay * chance() if chance() < self._reorders else 0
            due = time.monotonic() + self._delay + late
            heapq.heappush(self._held, (due, next(self._order), datagram, to_client))


def udp_socket():
    udp = socket.socket(type=socket.SOCK_DGRAM)
    with contextlib.suppress(OSError):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    udp.bind(("127.0.0.1", 0))
    return udp

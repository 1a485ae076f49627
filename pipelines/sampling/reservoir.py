"""Priority sampling (Duffield, Lund and Thorup): the larger an item, the likelier it is drawn."""

import heapq
import math
from collections.abc import Iterable
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")

_GOLDEN = (math.sqrt(5) - 1) / 2
"""Multiples of the golden ratio, modulo 1, serve as the items' random numbers.

They are evenly spread, so the sample is too, even if the stream is sorted.
"""


class Reservoir(Generic[T]):
    """Holds `least` items of a stream, and more for as long as their weights fit in `room`."""

    def __init__(self, least: int, random: Random, room: float = 0) -> None:
        self._least, self._room, self._start = least, room, random.random()
        self._held: list[tuple[float, int, float, T]] = []
        self._weight = self._in_all = self._bar = 0.0
        self._count = 0

    def add(self, item: T, weight: float) -> None:
        self._count += 1
        self._in_all += weight
        priority = weight / (1 - (self._start + self._count * _GOLDEN) % 1)
        if priority <= self._bar:
            return
        heapq.heappush(self._held, (priority, self._count, weight, item))
        self._weight += weight
        while len(self._held) > self._least and self._weight > self._room:
            self._bar, _, gone, _ = heapq.heappop(self._held)
            self._weight -= gone

    def drawn(self) -> list[tuple[T, float]]:
        """In the stream's order, each with its chance. Weights over chances add up to the whole."""
        left, rest, each = len(self._held), self._in_all, 0.0
        if left < self._count:
            # The largest items are certain to be drawn. The others share the remaining weight
            # equally.
            for weight in sorted((entry[2] for entry in self._held), reverse=True):
                if weight < (each := rest / left):
                    break
                left, rest = left - 1, rest - weight
        in_order = sorted(self._held, key=lambda entry: entry[1])
        return [(item, weight / each if weight < each else 1.0) for _, _, weight, item in in_order]


def by_size(sizes: Iterable[float], number: int, random: Random) -> dict[int, float]:
    """The indexes of `number` of these, with their chances. A larger one draws these and more."""
    reservoir = Reservoir[int](number, random)
    for index, size in enumerate(sizes):
        reservoir.add(index, size + 1)
    return dict(reservoir.drawn())

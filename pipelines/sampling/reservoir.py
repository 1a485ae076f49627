"""Priority sampling (Duffield, Lund and Thorup): the larger an item, the likelier it is drawn."""

import heapq
import math
from collections.abc import Iterable
from itertools import count
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")


class Reservoir(Generic[T]):
    """Holds `least` items of a stream, and more for as long as their weights fit in `room`."""

    def __init__(self, least: int, random: Random, room: float = 0) -> None:
        self._least, self._random, self._room = least, random, room
        self._held: list[tuple[float, int, float, T]] = []
        self._weight = self._bar = 0.0
        self._numbers = count()

    def add(self, item: T, weight: float) -> None:
        priority = weight / (1 - self._random.random())
        if priority <= self._bar:
            return
        heapq.heappush(self._held, (priority, next(self._numbers), weight, item))
        self._weight += weight
        while len(self._held) > self._least and self._weight > self._room:
            self._bar, _, gone, _ = heapq.heappop(self._held)
            self._weight -= gone

    def drawn(self) -> list[tuple[T, float]]:
        """In the stream's order, each with the chance that it had."""
        bar = self._bar or -math.inf
        in_order = sorted(self._held, key=lambda entry: entry[1])
        return [(item, weight / bar if weight < bar else 1.0) for _, _, weight, item in in_order]


def by_size(sizes: Iterable[float], number: int, random: Random) -> dict[int, float]:
    """The indexes of `number` of these, with their chances. A larger one draws these and more."""
    reservoir = Reservoir[int](number, random)
    for index, size in enumerate(sizes):
        reservoir.add(index, size + 1)
    return dict(reservoir.drawn())

"""A label for some of a long text's lines, at a byte a line."""

from collections.abc import Iterator, Mapping
from itertools import compress, count


class LineLabels(Mapping[int, str]):
    """By line number, in order. A dictionary would take over 70 bytes for each."""

    def __init__(self) -> None:
        self._codes = bytearray()
        self._labels = [""]

    def add(self, labels: Mapping[int, str], offset: int) -> None:
        codes, known = self._codes, self._labels
        known += set(labels.values()).difference(known)
        codes += bytes(max(max(labels, default=0) + offset + 1 - len(codes), 0))
        for number, label in labels.items():
            codes[number + offset] = known.index(label)

    def __getitem__(self, number: int) -> str:
        if number not in self:
            raise KeyError(number)
        return self._labels[self._codes[number]]

    def __contains__(self, number: object) -> bool:
        codes = self._codes
        return isinstance(number, int) and 0 <= number < len(codes) and codes[number] != 0

    def __iter__(self) -> Iterator[int]:
        return compress(count(), self._codes)

    def __len__(self) -> int:
        return len(self._codes) - self._codes.count(0)
